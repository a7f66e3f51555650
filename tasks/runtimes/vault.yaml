line: "{date}T{time}Z [{level}] audit: {message}"
like: generic
wordings:
  request:
    - INFO {operation} secret/{service} granted in {ms}ms, lease {id}
  chronic:
    - WARN a lease was not renewed before it ran out
    - INFO revoked the expired lease {id}
    - WARN a client asked for a TTL over the mount's maximum, the value was capped
    - WARN the endpoint ignored an unrecognized parameter
  stopped:
    - INFO shutdown triggered by SIGTERM, the vault is sealed
held_out:
  chronic:
    - "INFO expiration: tidy finished"
    - INFO a token looked itself up
    - WARN a client still uses the v1 path of the mount
    - INFO the audit file was reopened
replies:
  queue_full:
    - "Code: 503. the server is temporarily overloaded"
  call_denied:
    - "Code: 403. permission denied"
  throttled:
    - "Code: 429. rate limit quota exceeded"
changes:
  revision:
    - Document who owns the secret
    - Reformat the policy files
    - Update the code owners file
    - Fix a typo in a policy's comment
    - Describe the naming scheme in the README
    - Add an example of reading the secret
    - Sort the module's variables
    - Correct the module's description
  config:
    - Set the team label for cost reports
    - Point the runbook link at the new wiki
    - Update the mount's description
    - Add the owner to the secret's custom metadata
    - Rename the dashboard folder
    - Update the owner's contact address
    - Update the chat channel annotation
    - Fix a comment in the settings file
