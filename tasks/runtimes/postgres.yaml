line: "{date} {time} UTC [{id}] {level}: {message}"
levels: {INFO: LOG, WARN: WARNING}
wordings:
  request:
    - "INFO duration: {ms} ms  execute: {operation}"
  request_slow:
    - "WARN duration: {ms} ms  slow statement: {operation}"
  chronic:
    - "INFO checkpoint starting: time"
    - "INFO could not receive data from client: Connection reset by peer"
    - WARN there is no transaction in progress
  started:
    - INFO starting {service}, image and schema {version}
  crashed:
    - FATAL configuration file contains errors near "{setting}"
  out_of_memory:
    - "FATAL server process was terminated by signal 9: Killed"
  memory_pressure:
    - ERROR out of memory, failed on a request in memory context "ExecutorState"
  busy_thread:
    - "INFO duration: {ms} ms  plan: Seq Scan for {operation}"
  stuck_threads:
    - WARN {used} sessions have been idle in transaction for over 60s
  queue_full:
    - FATAL sorry, too many clients already
    - FATAL remaining connection slots are reserved for superusers
  handshake:
    - "INFO could not accept SSL connection: sslv3 alert certificate expired"
  background_work:
    - INFO automatic vacuum of table "public.events" is {pct}% done
  cpu_contention:
    - WARN autovacuum worker took too long to start, canceled
  retransmits:
    - "INFO could not send data to client: Connection timed out"
  lock_wait:
    - INFO process {id} still waiting for ShareLock after {ms} ms, in {operation}
  deadlock:
    - ERROR deadlock detected, process {id} waits for ShareLock in {operation}
  disk_full:
    - 'ERROR could not extend file "base/16384/{id}": No space left on device'
    - 'ERROR could not write to file "pg_wal/xlogtemp.{id}": No space left on device'
