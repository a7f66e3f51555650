line: "{date}T{time}Z {id} [{level}] {message}"
levels: {INFO: Note, WARN: Warning, FATAL: ERROR}
wordings:
  request:
    - "INFO Query_time: {ms}ms  {operation}"
  request_slow:
    - "WARN Slow query, Query_time: {ms}ms  {operation}"
  chronic:
    - "INFO [Server] Aborted connection {id} (Got an error reading communication packets)"
    - "WARN [Server] 'mysql_native_password' is deprecated and will be removed in a future release"
    - "WARN [Server] IP address could not be resolved: Name or service not known"
  started:
    - "INFO [Server] {service} starting, image and schema {version}"
  crashed:
    - "FATAL [Server] unknown variable '{setting}', aborting"
  out_of_memory:
    - "FATAL [InnoDB] Cannot allocate memory, OS error 12"
  memory_pressure:
    - "WARN [InnoDB] Difficult to find free blocks in the buffer pool"
  busy_thread:
    - "INFO Query_time: {ms}ms  Full_scan: Yes  {operation}"
  stuck_threads:
    - "WARN [Server] {used} connections have been in Sleep with an open transaction for over 60s"
  queue_full:
    - "WARN [Server] Too many connections"
  handshake:
    - "INFO [Server] Bad handshake: sslv3 alert certificate expired"
  background_work:
    - "INFO [InnoDB] Buffer pool dump is {pct}% done"
  cpu_contention:
    - "INFO [InnoDB] page_cleaner: the 1000ms intended loop took far longer"
  retransmits:
    - "INFO [Server] Aborted connection {id} (Got timeout writing communication packets)"
  lock_wait:
    - "INFO Lock_time: {ms}ms  {operation}"
  deadlock:
    - "ERROR [InnoDB] Deadlock found when trying to get lock, in {operation}"
  disk_full:
    - "ERROR [Server] Disk is full writing './binlog.0{id}' (OS errno 28 - No space left on device)"
    - "ERROR [InnoDB] Write to file ./ibdata1 failed, error 28: No space left on device"
