line: "{date}T{time}Z {level}: {message}"
levels: {INFO: info, WARN: warn, ERROR: fail, FATAL: crit}
like: generic
wordings:
  request:
    - INFO Request finished {operation} {status} in {ms}ms
  request_failed:
    - ERROR Request finished {operation} {status} in {ms}ms
  chronic:
    - WARN Storing keys in a directory that may not be persisted outside of the container
    - WARN Failed to determine the https port for redirect
    - INFO Connection id "{id}" was reset by the client
  out_of_memory:
    - FATAL Unhandled exception. System.OutOfMemoryException
    - FATAL container killed, reason=OOMKilled exit_code=137
  memory_pressure:
    - WARN blocking gen2 collection took {ms}ms, memory load is {pct}%
  stuck_threads:
    - WARN {used} of {limit} thread pool workers have been in Monitor.Wait at {code} for over 60s
  queue_full:
    - ERROR Connection id "{id}" rejected, the maximum of {limit} concurrent connections has been reached
  pool_empty:
    - "ERROR System.InvalidOperationException: timeout before obtaining a connection to {peer}, {used}/{limit} in use"
  exception:
    - "ERROR System.NullReferenceException: Object reference not set to an instance of an object, at {code}"
    - "ERROR System.InvalidOperationException: Sequence contains no elements, at {code}"
  call_timeout:
    - "ERROR System.TimeoutException: {operation} on {peer} did not complete in {ms}ms"
    - "ERROR TaskCanceledException: {operation} on {peer} was canceled after {ms}ms"
  call_refused:
    - "ERROR System.Net.Sockets.SocketException (111): Connection refused ({peer})"
