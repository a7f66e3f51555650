line: "{date}T{time}Z [{level}] {message}"
like: generic
wordings:
  out_of_memory:
    - "FATAL runtime: out of memory"
    - FATAL container killed, reason=OOMKilled exit_code=137
  memory_pressure:
    - WARN gc assist stalled requests for {ms}ms, live heap is {pct}% of GOMEMLIMIT
    - WARN heap is {pct}% of the limit after gc, pause={ms}ms
  exception:
    - "ERROR recovered from panic in {code}: invalid memory address or nil pointer dereference"
    - "ERROR recovered from panic in {code}: index out of range, serving {operation}"
  handshake:
    - "ERROR http: TLS handshake error: remote error: tls: expired certificate"
    - "ERROR accept failed: remote error: tls: expired certificate"
  call_timeout:
    - "ERROR {operation} on {peer}: context deadline exceeded after {ms}ms"
    - "ERROR read tcp {peer}: i/o timeout after {ms}ms"
  call_refused:
    - "ERROR dial tcp {peer}: connect: connection refused"
