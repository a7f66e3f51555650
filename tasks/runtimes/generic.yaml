# Any application. A line says what the process could know, and never names a remedy.
line: "{date}T{time}Z [{level}] {message}"
wordings:
  request:
    - INFO {operation} {status} {ms}ms request_id={id}
    - INFO handled {operation} status={status} duration_ms={ms}
  request_failed:
    - ERROR {operation} {status} {ms}ms request_id={id}
    - ERROR request failed {operation} status={status} duration_ms={ms}
  request_slow:
    - WARN slow request {operation} took {ms}ms
    - WARN {operation} passed its latency budget, duration_ms={ms}
  chronic:
    - WARN client sent the deprecated header X-Api-Version
    - WARN trace exporter dropped a batch, its buffer is full
    - ERROR could not refresh feature flags, keeping the cached set
    - WARN request_id={id} has no locale, assuming en
  started:
    - INFO starting {service} {version}
    - INFO {service} {version} is starting up
  crashed:
    - FATAL required environment variable {setting} is not set, exiting with code 1
    - "FATAL cannot start: missing environment variable {setting}"
  out_of_memory:
    - FATAL container killed, reason=OOMKilled exit_code=137
  memory_pressure:
    - WARN garbage collection paused for {ms}ms and left {pct}% of memory in use
    - WARN memory at {pct}% of the limit after a full collection
  busy_thread:
    - WARN worker has been on the CPU for {ms}ms in {code}, possible hot loop
    - WARN watchdog saw {code} running for {ms}ms without yielding
  stuck_threads:
    - WARN {used} workers have been blocked for over 60s in {code}
    - WARN watchdog counts {used} of {limit} workers waiting on one lock in {code}
  queue_full:
    - ERROR worker pool saturated, {used}/{limit} threads active, dropping connections
    - ERROR accept queue is full with {used}/{limit} threads busy
  pool_empty:
    - ERROR timed out after 3000ms waiting for a connection to {peer}, {used}/{limit} in use
    - ERROR connection pool for {peer} is exhausted (active={used} max={limit})
  connection_held:
    - WARN a connection to {peer} taken in {code} has been out of the pool for over 60s
  exception:
    - ERROR unhandled exception in {code} while serving {operation}
    - "ERROR {code} raised: unexpected null value, request_id={id}"
  bad_setting:
    - ERROR {operation} failed on {version}, setting {setting} is empty
    - ERROR invalid value for {setting} in {version}, request_id={id}
  bad_timestamp:
    - ERROR token rejected in {code}, it expired {seconds}s ago
    - ERROR signature timestamp is {seconds}s outside the allowed window
  throttled:
    - WARN rate limit of {limit} requests a second exceeded, {operation} answered 429
    - WARN token bucket is empty, refusing {operation} (limit {limit}/s)
  handshake:
    - "ERROR TLS handshake failed: peer sent alert certificate_expired"
    - ERROR client closed the TLS handshake with alert 45, certificate expired
  background_work:
    - INFO nightly export is {pct}% done, running at low priority
    - WARN CPU is above 75% while the reindex job runs
  lock_wait:
    - WARN {operation} waited {ms}ms for a lock
  deadlock:
    - ERROR deadlock detected, aborting {operation}
  disk_full:
    - "ERROR write failed: no space left on device"
  evicting:
    - WARN memory is at {pct}% of the limit, evicting keys
  cache_misses:
    - WARN {pct}% of lookups in {peer} missed in the last minute
    - INFO cache miss in {peer}, loading from the source
  cpu_contention:
    - WARN timer fired late, the process was runnable but not scheduled
    - WARN heartbeat thread was starved of CPU, load average is far above the core count
  retransmits:
    - WARN client connection reset in the middle of a response, request_id={id}
    - WARN slow client, the socket is still retransmitting request_id={id}
  stuck_message:
    - ERROR could not process the message at the head of the queue in {code}, it will be delivered again
    - WARN offset not committed, the same message failed again
  call_denied:
    - ERROR {peer} denied {operation}, authentication failed
    - "ERROR {operation} on {peer} was rejected: invalid credentials"
  call_garbled:
    - ERROR could not parse the answer of {peer} to {operation}, a required field is missing
    - ERROR {peer} answered {operation} with 200 and a body that does not match the schema
  call_timeout:
    - ERROR call to {peer} ({operation}) timed out after {ms}ms
    - ERROR no answer from {peer} within {ms}ms for {operation}
  call_refused:
    - "ERROR cannot reach {peer}: connection refused"
    - ERROR connection to {peer} was refused, {operation} not sent
  call_handshake:
    - "ERROR TLS handshake with {peer} failed: certificate has expired"
  call_throttled:
    - WARN {peer} answered 429 Too Many Requests to {operation}
  call_deadlock:
    - "ERROR {operation} on {peer} was rolled back: deadlock detected (SQLSTATE 40P01)"
  call_disk_full:
    - "ERROR {operation} on {peer} failed: No space left on device (SQLSTATE 53100)"
  call_failed:
    - ERROR {peer} answered {operation} with an error
    - ERROR call to {peer} ({operation}) failed, request_id={id}
  call_slow:
    - WARN call to {peer} ({operation}) took {ms}ms
    - WARN {peer} is slow, {operation} needed {ms}ms
