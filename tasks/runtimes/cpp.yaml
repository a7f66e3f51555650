line: "[{date} {time}] <{level}>: {message}"
levels: {INFO: info, WARN: warning, ERROR: error, FATAL: fatal}
like: generic
wordings:
  chronic:
    - "WARN TConnectedClient died: No more data to read"
    - WARN span reporter queue is full, dropping a span
    - "ERROR TSocket::write_partial() send(): Broken pipe"
  crashed:
    - "FATAL terminate called after throwing std::out_of_range: key '{setting}' not found"
  out_of_memory:
    - FATAL terminate called after throwing an instance of 'std::bad_alloc'
    - FATAL container killed, reason=OOMKilled exit_code=137
  memory_pressure:
    - WARN allocator stalled for {ms}ms, resident memory is {pct}% of the limit
  pool_empty:
    - ERROR ClientPool pop timeout for {peer}, {used}/{limit} clients in use
  exception:
    - "ERROR std::out_of_range in {code}: map::at"
    - ERROR std::bad_optional_access in {code} while serving {operation}
  call_timeout:
    - "ERROR {operation} on {peer}: THRIFT_EAGAIN (timed out) after {ms}ms"
    - "ERROR {operation} on {peer}: recv() timed out after {ms}ms"
  call_refused:
    - "ERROR Failed to connect to {peer}: connect() failed: Connection refused"
