line: "{date}T{time}Z [{level}] {message}"
like: generic
wordings:
  request:
    - INFO {operation} {service}@{id} {status} {ms}ms
  chronic:
    - WARN a client asked for a range beyond the end of a blob
    - INFO removed unused blobs
