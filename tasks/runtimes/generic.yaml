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
  no_threads:
    - "ERROR cannot start a thread in {code}: resource temporarily unavailable"
    - ERROR no route to the shard for request_id={id}, the membership map is incomplete
  rebalancing:
    - WARN group is rebalancing, giving up the partitions that were assigned
    - WARN commit failed, this member is no longer part of the active generation
  unreadable:
    - ERROR cannot deserialize the record at offset {id}, a field has an unknown type
    - ERROR record at offset {id} does not fit the reader's schema
  call_fenced:
    - "ERROR {operation} on {peer} failed: producer fenced, a newer epoch holds this transactional id"
    - ERROR {peer} refused {operation} with INVALID_PRODUCER_EPOCH
  call_heavy:
    - WARN {operation} to {peer} is over the advised request size
    - INFO sent a large batch to {peer} ({operation})
  call_denied:
    - ERROR {peer} denied {operation}, authentication failed
    - "ERROR {operation} on {peer} was rejected: invalid credentials"
  call_garbled:
    - ERROR could not parse the answer of {peer} to {operation}, a required field is missing
    - ERROR {peer} answered {operation} with a body that does not match the schema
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
held_out:
  request:
    - INFO done op="{operation}" code={status} elapsed={ms}ms
  request_failed:
    - ERROR gave up op="{operation}" code={status} elapsed={ms}ms
  request_slow:
    - WARN op="{operation}" ran over its deadline hint, elapsed={ms}ms
  chronic:
    - WARN metrics label set was truncated to 30 entries
    - ERROR update check failed, will try again in an hour
  crashed:
    - FATAL boot aborted, no value was given for {setting}
  memory_pressure:
    - WARN the collector held everything up for {ms}ms and freed little, {pct}% is resident
  busy_thread:
    - WARN profiler caught {code} spinning for {ms}ms
  stuck_threads:
    - WARN {used}/{limit} handlers have made no progress for a minute, all inside {code}
  queue_full:
    - ERROR no handler is free ({used} of {limit}), turning a client away
  pool_empty:
    - ERROR checkout from the {peer} pool gave up, {used} of {limit} are lent out
  connection_held:
    - WARN {code} borrowed a session of {peer} a minute ago and has not returned it
  exception:
    - ERROR {code} blew up on {operation}, see trace {id}
  bad_setting:
    - ERROR build {version} cannot use what {setting} holds
  bad_timestamp:
    - ERROR claim is {seconds}s past its validity, caller turned away
  throttled:
    - WARN quota of {limit}/s is used up, {operation} turned away
  handshake:
    - "ERROR secure session aborted by the client: notAfter lies in the past"
  cpu_contention:
    - WARN the 100ms tick came late again, steal time is high
  retransmits:
    - WARN duplicate acks on the socket of request {id}
  stuck_message:
    - ERROR back at the same offset after another failed attempt in {code}
  no_threads:
    - ERROR clone() returned EAGAIN in {code}
  rebalancing:
    - WARN assignment revoked, joining the group once more
  unreadable:
    - ERROR payload at offset {id} has a writer schema that cannot be resolved
  call_denied:
    - ERROR {peer} does not accept who we say we are ({operation})
  call_garbled:
    - ERROR what {peer} returned for {operation} makes no sense to the decoder
  call_timeout:
    - ERROR stopped waiting for {peer} after {ms}ms ({operation})
  call_refused:
    - ERROR nobody is listening at {peer}
  call_handshake:
    - "ERROR will not trust {peer}: notAfter lies in the past"
  call_throttled:
    - WARN {peer} asks us to slow down ({operation})
  call_fenced:
    - ERROR {peer} says that another writer has replaced us ({operation})
  call_heavy:
    - WARN {operation} for {peer} had to be sent in many frames
  call_failed:
    - ERROR {operation} came back from {peer} unsuccessful
  call_slow:
    - WARN waited {ms}ms on {peer} for {operation}
