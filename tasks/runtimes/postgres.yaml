line: "{date} {time} UTC [{id}] {level}: {message}"
levels: {INFO: LOG, WARN: WARNING}
wordings:
  request:
    - "INFO duration: {ms} ms  execute <unnamed>: {operation}"
  request_slow:
    - "WARN duration: {ms} ms  statement: {operation}"
  chronic:
    - "INFO checkpoint starting: time"
    - INFO incomplete startup packet
    - WARN there is no transaction in progress
    - WARN database "app" has a collation version mismatch
    - WARN nonstandard use of escape in a string literal
  started:
    - INFO starting {service}, image and schema {version}
  stopped:
    - INFO received smart shutdown request
    - INFO database system is shut down
  crashed:
    - FATAL configuration file "postgresql.conf" contains errors near "{setting}"
    - 'FATAL could not access file "pg_audit": No such file or directory'
    - FATAL could not load pg_hba.conf
  crashed_on_request:
    - |-
      FATAL server process (PID {id}) was terminated by signal 11: Segmentation fault
      DETAIL:  Failed process was running: {operation}
  out_of_memory:
    - "FATAL server process (PID {id}) was terminated by signal 9: Killed"
  memory_pressure:
    - 'INFO temporary file: path "base/pgsql_tmp/pgsql_tmp{id}.0", spilled with memory at {pct}%'
    - WARN memory context "ExecutorState" took {ms} ms to grow, memory is at {pct}%
  busy_thread:
    - |-
      INFO duration: {ms} ms  plan:
        Query Text: {operation}
        Seq Scan
          Filter: (owner_id = $1)
  stuck_threads:
    - WARN {used} sessions have been idle in transaction for over 60s
  queue_full:
    - FATAL sorry, too many clients already
    - FATAL remaining connection slots are reserved for roles with the SUPERUSER attribute
  shedding:
    - WARN connection rejected by the operator's admission rule, for {operation}
  handshake:
    - "INFO could not accept SSL connection: sslv3 alert certificate expired"
  background_work:
    - INFO automatic vacuum of table "public.events" is {pct}% done
  cpu_contention:
    - WARN autovacuum worker took too long to start; canceled
  retransmits:
    - "INFO could not send data to client: Connection timed out"
  lock_wait:
    - |-
      INFO process {id} still waiting for ShareLock after {ms} ms
      STATEMENT:  {operation}
  deadlock:
    - |-
      ERROR deadlock detected
      DETAIL:  Process {id} waits for ShareLock on a transaction that waits for it in turn.
      STATEMENT:  {operation}
  disk_full:
    - 'ERROR could not extend file "base/16384/{id}": No space left on device'
    - 'ERROR could not write to file "pg_wal/xlogtemp.{id}": No space left on device'
held_out:
  request:
    - "INFO duration: {ms} ms  execute S_1: {operation}"
  request_slow:
    - "WARN duration: {ms} ms  execute S_2: {operation}"
  chronic:
    - WARN there is already a transaction in progress
    - WARN SET LOCAL can only be used in transaction blocks
    - INFO invalid length of startup packet
    - INFO automatic analyze of table "app.public.events"
  started:
    - 'INFO {service} {version}: listening on IPv4 address "0.0.0.0"'
  stopped:
    - "INFO checkpoint starting: shutdown immediate"
  crashed:
    - FATAL invalid value for parameter "{setting}"
  crashed_on_request:
    - "FATAL server process (PID {id}) was terminated by signal 6: Aborted, running {operation}"
  out_of_memory:
    - "FATAL checkpointer process (PID {id}) was terminated by signal 9: Killed"
  memory_pressure:
    - WARN could not resize a shared memory segment at first try, {pct}% is resident
  busy_thread:
    - "INFO duration: {ms} ms  plan: Gather over a Parallel Seq Scan for {operation}"
  stuck_threads:
    - WARN {used} of {limit} backends have waited on ClientRead for a minute
  queue_full:
    - FATAL too many connections for database "app"
  shedding:
    - WARN pg_hba.conf rejects a connection, by the line for shedding
  handshake:
    - "INFO SSL error: the client sent alert number 45"
  background_work:
    - "INFO pg_stat_progress_analyze: {pct}% of the sample blocks scanned"
  cpu_contention:
    - INFO using stale statistics, the collector was not scheduled in time
  retransmits:
    - "INFO could not receive data from client: Connection timed out"
  lock_wait:
    - INFO process {id} acquired RowExclusiveLock after {ms} ms, in {operation}
  deadlock:
    - ERROR process {id} detected deadlock while waiting for ExclusiveLock, in {operation}
  disk_full:
    - "ERROR could not write block {id} of a relation: ENOSPC"
replies:
  deadlock:
    - "ERROR: deadlock detected (SQLSTATE 40P01)"
  disk_full:
    - "ERROR: could not extend file: No space left on device (SQLSTATE 53100)"
  queue_full:
    - "FATAL: sorry, too many clients already (SQLSTATE 53300)"
  call_denied:
    - 'FATAL: password authentication failed for user "app" (SQLSTATE 28P01)'
changes:
  revision:
    - Add COMMENT ON text for the audit columns
    - Document the schema in the README
    - Reformat the migration files
    - Fix a typo in a table's comment
    - Update the code owners file
    - Add the source label to the image
    - Regenerate the schema diagram
    - Add a psqlrc with a clearer prompt
  config:
    - Set the team label for cost reports
    - Point the runbook annotation at the new wiki
    - Fix a comment in postgresql.conf
    - Set cluster_name for clearer process titles
    - Rename the database's dashboard folder
    - Update the owner's contact address
    - Group the settings in postgresql.conf by topic
    - Add a description for the service catalogue
