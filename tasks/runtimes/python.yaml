line: "{date} {time} {level} {message}"
levels: {WARN: WARNING, FATAL: CRITICAL}
like: generic
wordings:
  chronic:
    - "WARN DeprecationWarning: datetime.datetime.utcnow() is deprecated"
    - WARN Transient error StatusCode.UNAVAILABLE while exporting traces
    - "WARN InsecureRequestWarning: unverified HTTPS request is being made"
  crashed:
    - "FATAL KeyError: '{setting}', raised in os.environ while loading the settings"
    - "FATAL worker failed to boot: {setting} is not set"
  out_of_memory:
    - FATAL Worker (pid:{id}) was sent SIGKILL! Perhaps out of memory?
    - FATAL container killed, reason=OOMKilled exit_code=137
  memory_pressure:
    - WARN generation 2 collection took {ms}ms, resident memory is {pct}% of the limit
  pool_empty:
    - "ERROR TimeoutError: QueuePool limit of size {limit} reached for {peer}, connection timed out"
  exception:
    - "ERROR AttributeError: 'NoneType' object has no attribute 'id', in {code}"
    - "ERROR Exception calling application in {code}: list index out of range"
  call_timeout:
    - "ERROR ReadTimeout: {operation} on {peer} timed out after {ms}ms"
    - ERROR {operation} on {peer} ended with StatusCode.DEADLINE_EXCEEDED after {ms}ms
  call_refused:
    - "ERROR ConnectionRefusedError: [Errno 111] Connection refused, by {peer}"
  call_handshake:
    - "ERROR SSLCertVerificationError for {peer}: certificate has expired"
