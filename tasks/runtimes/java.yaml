line: "{date} {time} [{level}] {message}"
like: generic
wordings:
  out_of_memory:
    - "FATAL java.lang.OutOfMemoryError: Java heap space"
    - "FATAL java.lang.OutOfMemoryError: GC overhead limit exceeded"
  memory_pressure:
    - WARN Pause Full (G1 Compaction Pause) {ms}ms, heap still {pct}% full
    - WARN JVM paused for {ms}ms, old generation at {pct}%
  busy_thread:
    - WARN thread RUNNABLE for {ms}ms at {code}, possible hot loop
    - WARN watchdog sampled the same frame for {ms}ms, a hot loop at {code}
  stuck_threads:
    - WARN StuckThreadDetectionValve reports {used} threads BLOCKED on a monitor at {code}
    - WARN {used} of {limit} threads WAITING (parking) at {code} for over 60s
  queue_full:
    - "ERROR RejectedExecutionException: thread pool saturated, {used}/{limit} threads active"
    - ERROR maxThreads reached with {used}/{limit} threads active, connections are being dropped
  pool_empty:
    - "ERROR SQLTransientConnectionException: no connection to {peer} after 3000ms (active={used}, max={limit})"
  exception:
    - ERROR java.lang.NullPointerException at {code} while serving {operation}
    - "ERROR java.lang.IllegalStateException: unexpected claim layout, at {code}"
  call_timeout:
    - "ERROR java.net.SocketTimeoutException: {operation} on {peer} timed out after {ms}ms"
    - "ERROR TimeoutException: no reply from {peer} in {ms}ms"
  call_refused:
    - "ERROR java.net.ConnectException: Connection refused by {peer}"
