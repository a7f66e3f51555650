line: "{date} {time} [{level}] {message}"
like: generic
wordings:
  request:
    - INFO "{operation} HTTP/1.1" {status} {ms}ms req={id}
  request_failed:
    - ERROR "{operation} HTTP/1.1" {status} {ms}ms req={id}
  request_slow:
    - WARN "{operation} HTTP/1.1" {status} {ms}ms req={id}
  chronic:
    - WARN *{id} an upstream response is buffered to a temporary file
    - 'ERROR *{id} open() "/srv/static/favicon.ico" failed (2: No such file or directory)'
    - INFO *{id} client closed a keepalive connection
  queue_full:
    - ERROR {limit} worker_connections are not enough
  call_timeout:
    - 'ERROR *{id} upstream timed out (110) after {ms}ms, upstream: {peer} "{operation}"'
  call_refused:
    - "ERROR *{id} connect() failed (111: Connection refused), upstream: {peer}"
    - "ERROR *{id} no live upstreams, upstream: {peer}"
  call_handshake:
    - "ERROR *{id} upstream SSL certificate verify error (10: certificate has expired), upstream: {peer}"
  call_throttled:
    - 'WARN *{id} upstream answered 429, upstream: {peer} "{operation}"'
  call_failed:
    - 'ERROR *{id} upstream answered with an error, upstream: {peer} "{operation}"'
  call_slow:
    - 'WARN *{id} upstream_response_time {ms}ms, upstream: {peer} "{operation}"'
