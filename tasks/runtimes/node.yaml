line: "{date}T{time}Z [{level}] {message}"
like: generic
wordings:
  out_of_memory:
    - FATAL Allocation failed - JavaScript heap out of memory
  memory_pressure:
    - WARN Mark-Compact took {ms}ms and left the heap {pct}% full
    - WARN event loop stalled {ms}ms in garbage collection, heap at {pct}%
  exception:
    - "ERROR TypeError: Cannot read properties of undefined, at {code}"
    - ERROR unhandled rejection at {code} while serving {operation}
  call_timeout:
    - "ERROR Error: ETIMEDOUT after {ms}ms, {operation} on {peer}"
    - "ERROR AbortError: {peer} did not answer in {ms}ms"
  call_refused:
    - "ERROR Error: connect ECONNREFUSED {peer}"
