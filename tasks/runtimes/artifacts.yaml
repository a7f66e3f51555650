line: "{date}T{time}Z [{level}] {message}"
like: generic
wordings:
  request:
    - INFO {operation} {service}@{id} {status} {ms}ms
  chronic:
    - WARN a client sent a media type that is deprecated
    - INFO removed unused blobs
    - INFO an upload was skipped, the blob exists already
    - WARN a manifest has no creation date
held_out:
  chronic:
    - INFO purged the uploads that were never finished
    - WARN a client sent no user agent
    - INFO refreshed the usage figures
    - INFO mounted a blob from another repository
replies:
  disk_full:
    - 507 Insufficient Storage
  call_denied:
    - "401 UNAUTHORIZED: authentication required"
  throttled:
    - 429 TOOMANYREQUESTS
changes:
  revision:
    - Fix typos in the README
    - Add a usage example to the docs
    - Update the code owners file
    - Update the year in the licence
    - Add an issue template
    - Reword a log line
    - Correct the description in the metadata
    - Apply the formatter
  config:
    - Set the team label for cost reports
    - Point the runbook link at the new wiki
    - Update the repository's description
    - Rename the dashboard folder
    - Update the owner's contact address
    - Update the chat channel annotation
    - Fix a comment in the settings file
    - Sort the keys of the settings file
