line: "{date}T{time}+00:00 {level} [conn{id}] {message}"
levels: {INFO: I, WARN: W, ERROR: E, FATAL: F}
wordings:
  request:
    - INFO COMMAND {operation} durationMillis={ms}
  request_slow:
    - WARN COMMAND Slow query {operation} durationMillis={ms}
  chronic:
    - INFO NETWORK Connection ended
    - INFO STORAGE WiredTiger saving checkpoint snapshot
    - WARN CONTROL vm.max_map_count is too low
  started:
    - INFO CONTROL {service} starting, image and schema {version}
  crashed:
    - "FATAL CONTROL Unrecognized option: {setting}"
  out_of_memory:
    - FATAL CONTROL out of memory
  memory_pressure:
    - WARN STORAGE WiredTiger cache is {pct}% full, application threads are evicting pages
  busy_thread:
    - INFO COMMAND {operation} planSummary=COLLSCAN durationMillis={ms}
  stuck_threads:
    - WARN NETWORK {used} of {limit} connections have held an idle session for over 60s
  queue_full:
    - WARN NETWORK Connection refused because there are too many open connections, connectionCount={used}
  handshake:
    - "ERROR NETWORK SSLHandshakeFailed: sslv3 alert certificate expired"
  background_work:
    - "INFO INDEX Index Build: scanning collection, {pct}% done"
  cpu_contention:
    - INFO COMMAND serverStatus was very slow
  retransmits:
    - "INFO NETWORK Error sending response to client: Connection timed out"
  lock_wait:
    - INFO COMMAND {operation} waited {ms}ms acquiring a collection lock
  deadlock:
    - "ERROR WRITE WriteConflict: {operation} conflicted with another transaction, which was aborted"
  disk_full:
    - "ERROR STORAGE WiredTiger error (28) pwrite: No space left on device"
