# Any application, in no particular language. A line says what the process could know, and never names a remedy.
# Healthy services log the same lines now and then, so a line claims no size that its placeholders do not carry.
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
    - WARN trace exporter shortened an attribute that was over its length limit
    - WARN could not refresh feature flags, keeping the cached set
    - WARN request_id={id} has no locale, assuming en
    - WARN the option legacy_ids is deprecated and has no effect
  started:
    - INFO starting {service} {version}
    - INFO {service} {version} is starting up
  stopped:
    - INFO received SIGTERM, finishing the requests in flight and shutting down
    - INFO {service} {version} shut down cleanly on SIGTERM
  crashed:
    - FATAL required environment variable {setting} is not set, exiting with code 1
    - "FATAL cannot start: the settings file does not parse near {setting}"
    - "FATAL cannot start: uncaught error in {code} during initialization"
  crashed_on_message:
    - FATAL uncaught error in {code} while handling the message at offset {id}, exiting with code 1
    - FATAL {code} hit a null field in the message at offset {id}, the process is exiting
  crashed_on_request:
    - FATAL uncaught error in {code} while decoding the body of {operation}, exiting with code 1
    - FATAL {code} hit a blank field that a caller sent in request_id={id}, the process is exiting
  out_of_memory:
    - FATAL container killed, reason=OOMKilled exit_code=137
  memory_pressure:
    - WARN an allocation stalled for {ms}ms with {pct}% of memory in use
    - WARN memory at {pct}% of the limit after releasing spare buffers
  busy_thread:
    - WARN worker has been on the CPU for {ms}ms in {code}, possible hot loop
    - WARN watchdog saw {code} running for {ms}ms without yielding
  stuck_threads:
    - WARN {used} workers have been blocked for over 60s in {code}
    - WARN watchdog counts {used} of {limit} workers waiting on one lock in {code}
  queue_full:
    - ERROR worker pool saturated, {used}/{limit} threads active, dropping a connection
    - ERROR accept queue is full with {used}/{limit} threads busy
  shedding:
    - WARN load shedding is switched on, {operation} answered 503
    - WARN admission control turned away request_id={id}, as the operator's drop rule says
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
    - INFO reindex job is {pct}% done, using idle CPU
  lock_wait:
    - WARN {operation} waited {ms}ms for a lock
  deadlock:
    - ERROR deadlock between two transactions, aborting {operation}
  disk_full:
    - "ERROR write failed: no space left on device"
  evicting:
    - WARN memory is at {pct}% of the limit, evicting keys
  cache_misses:
    - WARN {pct}% of lookups in {peer} missed in the last minute
    - INFO cache miss in {peer}, loading from the source
  cpu_contention:
    - WARN timer fired late, the process was runnable but not scheduled
    - WARN heartbeat was starved of CPU and missed a beat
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
    - "ERROR {operation} on {peer} failed: {reply}"
    - "ERROR {peer} refused {operation}: {reply}"
  call_heavy:
    - WARN {operation} to {peer} is over the advised request size
    - INFO sent a large batch to {peer} ({operation})
  call_timeout:
    - ERROR call to {peer} ({operation}) timed out after {ms}ms
    - ERROR no answer from {peer}:{port} within {ms}ms for {operation}
  call_no_host:
    - "ERROR cannot resolve {peer}: {reply}"
  call_unreached:
    - "ERROR cannot reach {peer}:{port}: {reply}"
  call_refused:
    - "ERROR cannot reach {peer}:{port}: connection refused"
    - ERROR connection to {peer}:{port} was refused, {operation} not sent
  call_handshake:
    - "ERROR TLS handshake with {peer}:{port} failed: certificate has expired"
  call_throttled:
    - "WARN {peer} turned {operation} away: {reply}"
  call_deadlock:
    - "ERROR {operation} on {peer} was aborted: {reply}"
  call_disk_full:
    - "ERROR {operation} on {peer} failed: {reply}"
  call_denied:
    - "ERROR {peer} denied {operation}: {reply}"
    - "ERROR {operation} on {peer} was rejected: {reply}"
  call_garbled:
    - ERROR could not parse the answer of {peer} to {operation}, a required field is missing
    - ERROR {peer} answered {operation} with a body that does not match the schema
  call_failed:
    - "ERROR {peer} answered {operation} with an error: {reply}"
    - "ERROR call to {peer} ({operation}) failed, request_id={id}: {reply}"
  call_empty:
    - WARN {operation} gave no result, returning an empty response
    - WARN nothing came back from {operation}, skipping the remaining steps
  step_begun:
    - INFO handling {operation}
  step_called:
    - INFO {operation} answered
  step_finished:
    - INFO prepared the result of {operation}
  step_found_nothing:
    - WARN no matching record for {operation}, the response has no content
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
    - WARN update check failed, will try again in an hour
    - WARN no translation for the key footer.legal, showing the default
    - WARN a log field was given twice, keeping the last
  started:
    - INFO booting {service}, build {version}
  stopped:
    - INFO got signal 15, listeners closed, goodbye
  crashed:
    - FATAL boot aborted, no value was given for {setting}
    - FATAL boot aborted, {code} gave up before the listener was open
  crashed_on_message:
    - FATAL going down, the record at offset {id} took {code} with it
  crashed_on_request:
    - FATAL going down, {code} could not cope with the input of {operation}
  out_of_memory:
    - FATAL container ended by signal 9, reason=OOMKilled
  memory_pressure:
    - WARN held up for {ms}ms while reclaiming pages, {pct}% is resident
  busy_thread:
    - WARN profiler caught {code} spinning for {ms}ms
  stuck_threads:
    - WARN {used}/{limit} handlers have made no progress for a minute inside {code}
  queue_full:
    - ERROR no handler is free ({used} of {limit}), turning a client away
  shedding:
    - WARN {operation} fell in the share of traffic that we are set to drop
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
  background_work:
    - INFO housekeeping pass at {pct}%, niced
  lock_wait:
    - WARN {operation} stood {ms}ms in line behind another holder
  deadlock:
    - ERROR {operation} was given up to break a cycle of waiters
  disk_full:
    - ERROR append to the data file returned ENOSPC
  evicting:
    - WARN dropped live entries to make room, {pct}% is taken
  cache_misses:
    - INFO {peer} had nothing for {pct}% of our keys
  cpu_contention:
    - WARN the 100ms tick came late after a wait in the run queue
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
  call_fenced:
    - ERROR {peer} would not take {operation} from us ({reply})
  call_heavy:
    - WARN {operation} for {peer} had to be sent in many frames
  call_timeout:
    - ERROR stopped waiting for {peer} after {ms}ms ({operation})
  call_no_host:
    - ERROR no address for {peer} ({reply})
  call_unreached:
    - ERROR no way through to {peer}:{port} ({reply})
  call_refused:
    - ERROR nobody is listening at {peer}:{port}
  call_handshake:
    - "ERROR will not trust {peer}: notAfter lies in the past"
  call_throttled:
    - WARN {peer} asks us to slow down on {operation} ({reply})
  call_deadlock:
    - ERROR lost the transaction of {operation} at {peer} ({reply})
  call_disk_full:
    - ERROR {peer} did not store {operation} ({reply})
  call_denied:
    - ERROR {peer} does not accept who we say we are on {operation} ({reply})
  call_garbled:
    - ERROR what {peer} returned for {operation} makes no sense to the decoder
  call_failed:
    - ERROR {operation} came back from {peer} unsuccessful ({reply})
  call_slow:
    - WARN waited {ms}ms on {peer} for {operation}
# What it answers a client with. The caller logs this as {reply}.
replies:
  deadlock:
    - the transaction was aborted in a deadlock
  disk_full:
    - no space left on device
  queue_full:
    - the server is too busy to take another request
    - service unavailable
  call_denied:
    - unauthenticated
    - the credentials were not accepted
  throttled:
    - too many requests (429)
    - rate limit exceeded (429)
  under_replicated:
    - too few replicas are in sync to take the write
  call_fenced:
    - a newer writer holds this id
  call_failed:
    - internal error
    - the request could not be completed
# Changes that harm nothing.
changes:
  revision:
    - Fix typos in the README
    - Reword the startup log line
    - Document the local development setup
    - Update the code owners file
    - Rename a private helper for clarity
    - Add unit tests for date formatting
    - Remove commented-out code
    - Sort imports and apply the formatter
    - Update the year in the licence headers
    - Add examples to the API reference
    - Correct the help text of a metric
    - Link the design notes from the contributing guide
  config:
    - Set the team label for cost reports
    - Point the runbook annotation at the new wiki
    - Update the owner's contact address
    - Rename the service's dashboard folder
    - Add a description for the service catalogue
    - Sort the keys of the settings file
    - Fix a comment in the settings file
    - Update the chat channel annotation
    - Add the repository link to the annotations
    - Correct the display name on the status page
