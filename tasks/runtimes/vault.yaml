line: "{date}T{time}Z [{level}] audit: {message}"
like: generic
wordings:
  request:
    - INFO {operation} secret/{service} granted in {ms}ms, lease {id}
  chronic:
    - WARN a lease was not renewed before it ran out
    - INFO revoked the expired lease {id}
