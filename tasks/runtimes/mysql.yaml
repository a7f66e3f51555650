line: "{date}T{time}Z {id} [{level}] {message}"
levels: {INFO: Note, WARN: Warning, FATAL: ERROR}
wordings:
  request:
    - "INFO Query_time: {ms}ms  {operation}"
  request_slow:
    - "WARN Slow query, Query_time: {ms}ms  {operation}"
  chronic:
    - WARN [MY-013360] [Server] 'mysql_native_password' is deprecated and will be removed in a future release
    - "WARN [MY-010055] [Server] IP address could not be resolved: Name or service not known"
    - WARN [MY-011810] [Server] Insecure configuration for --pid-file
    - WARN [MY-011068] [Server] The syntax '--skip-host-cache' is deprecated
    - WARN [MY-010068] [Server] CA certificate ca.pem is self signed
  started:
    - INFO [Server] {service} starting, image and schema {version}
  stopped:
    - INFO [MY-013172] [Server] Received SHUTDOWN from user <via user signal>
    - "INFO [MY-010910] [Server] /usr/sbin/mysqld: Shutdown complete"
  crashed:
    - FATAL [MY-000067] [Server] unknown variable '{setting}', aborting
    - FATAL [MY-010020] [Server] Data Dictionary initialization failed, aborting
    - FATAL [Server] Can't open shared library 'audit_log.so', aborting
  crashed_on_request:
    - |-
      FATAL mysqld got signal 11
      Query: {operation}
      Connection ID (thread ID): {id}
  out_of_memory:
    - FATAL container killed, reason=OOMKilled exit_code=137
  memory_pressure:
    - WARN [InnoDB] Difficult to find free blocks in the buffer pool, memory is at {pct}%
  busy_thread:
    - "INFO Query_time: {ms}ms  Full_scan: Yes  {operation}"
  stuck_threads:
    - WARN [Server] {used} connections have been in Sleep with an open transaction for over 60s
  queue_full:
    - WARN [Server] Too many connections
  shedding:
    - WARN [Server] Connection {id} refused by the operator's admission rule
  handshake:
    - "INFO [Server] Bad handshake: sslv3 alert certificate expired"
  background_work:
    - INFO [InnoDB] Buffer pool dump is {pct}% done
  cpu_contention:
    - "INFO [InnoDB] page_cleaner: the 1000ms intended loop took longer"
  retransmits:
    - INFO [Server] Aborted connection {id} (Got timeout writing communication packets)
  lock_wait:
    - "INFO Lock_time: {ms}ms  {operation}"
  deadlock:
    - ERROR [InnoDB] Deadlock found when trying to get lock, in {operation}
  disk_full:
    - ERROR [Server] Disk is full writing './binlog.0{id}' (OS errno 28 - No space left on device)
    - "ERROR [InnoDB] Write to file ./ibdata1 failed, error 28: No space left on device"
held_out:
  request:
    - INFO Execute {operation} ({ms}ms)
  request_slow:
    - WARN long_query_time passed by {operation} ({ms}ms)
  chronic:
    - WARN [Server] 'utf8' is currently an alias for the character set UTF8MB3
    - WARN [Server] A user entry is ignored in --skip-name-resolve mode
    - WARN [Server] Integer display width is deprecated
    - INFO [Server] Unable to load 'leapseconds' as a time zone, skipping it
  started:
    - INFO [InnoDB] initialization of {service} {version} has started
  stopped:
    - INFO [Server] Normal shutdown
  crashed:
    - FATAL [Server] Error while setting a value for '{setting}'
  crashed_on_request:
    - FATAL [InnoDB] Assertion failure in thread {id}, running {operation}
  out_of_memory:
    - FATAL container ended by signal 9, reason=OOMKilled
  memory_pressure:
    - WARN [InnoDB] waited {ms}ms for a free page, {pct}% is resident
  busy_thread:
    - INFO {operation} used no index ({ms}ms)
  stuck_threads:
    - WARN [Server] {used} of {limit} threads have had no command for a minute
  queue_full:
    - WARN [Server] ER_CON_COUNT_ERROR at max_connections={limit}
  shedding:
    - WARN [Server] Aborted connection {id} (it fell in the share that is set to be dropped)
  handshake:
    - INFO [Server] SSL_accept of connection {id} ended with alert number 45
  background_work:
    - INFO [InnoDB] Recalculating persistent statistics, {pct}%
  cpu_contention:
    - INFO [InnoDB] the master thread woke late
  retransmits:
    - INFO [Server] Aborted connection {id} (Got timeout reading communication packets)
  lock_wait:
    - "INFO [InnoDB] TRX HAS BEEN WAITING {ms}ms FOR THIS LOCK: {operation}"
  deadlock:
    - ERROR [InnoDB] Transactions deadlock detected, transaction {id} is the victim
  disk_full:
    - ERROR [InnoDB] posix_fallocate() could not preallocate data, error number 28
replies:
  deadlock:
    - "Error 1213 (40001): Deadlock found when trying to get lock"
  disk_full:
    - "Error 1021 (HY000): Disk full (errno: 28 - No space left on device)"
    - "Error 1030 (HY000): Got error 28 - 'No space left on device' from storage engine"
  queue_full:
    - "Error 1040 (08004): Too many connections"
  call_denied:
    - "Error 1045 (28000): Access denied for user 'app' (using password: YES)"
changes:
  revision:
    - Document the audit columns in the schema file
    - Document the schema in the README
    - Reformat the migration files
    - Fix a typo in a migration's comment
    - Update the code owners file
    - Add the source label to the image
    - Regenerate the schema diagram
    - Give the mysql client a clearer prompt
  config:
    - Set the team label for cost reports
    - Point the runbook annotation at the new wiki
    - Fix a comment in my.cnf
    - Group the settings in my.cnf by topic
    - Rename the database's dashboard folder
    - Update the owner's contact address
    - Spell option names with underscores throughout
    - Add a description for the service catalogue
