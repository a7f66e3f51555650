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
    - WARN CONTROL transparent_hugepage/enabled is 'always'
    - WARN COMMAND The collStats command is deprecated
  started:
    - INFO CONTROL {service} starting, image and schema {version}
  stopped:
    - INFO CONTROL Received signal 15 (Terminated)
    - INFO CONTROL Shutting down, exitCode=0
  crashed:
    - "FATAL CONTROL Unrecognized option: {setting}"
    - FATAL CONTROL Invalid featureCompatibilityVersion document, exitCode=62
    - "FATAL CONTROL Error parsing YAML config file: end of map not found"
  crashed_on_request:
    - |-
      FATAL CONTROL Invariant failure while running {operation}
      Got signal: 6 (Aborted).
  out_of_memory:
    - FATAL container killed, reason=OOMKilled exit_code=137
  memory_pressure:
    - WARN STORAGE WiredTiger cache is {pct}% full, application threads are evicting pages
  busy_thread:
    - INFO COMMAND {operation} planSummary=COLLSCAN durationMillis={ms}
  stuck_threads:
    - WARN NETWORK {used} of {limit} connections have held an idle session for over 60s
  queue_full:
    - WARN NETWORK Connection refused because there are too many open connections, connectionCount={used}
  shedding:
    - WARN NETWORK Rejected {operation} by the operator's admission rule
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
held_out:
  request:
    - INFO COMMAND {operation} protocol:op_msg {ms}ms
  request_slow:
    - WARN COMMAND {operation} passed slowms, protocol:op_msg {ms}ms
  chronic:
    - INFO NETWORK client metadata received
    - INFO STORAGE The data directory is on ext4, not XFS
    - INFO ACCESS Connection not authenticating
    - WARN CONTROL The option net.ssl is deprecated
  started:
    - "INFO CONTROL Build Info: {service} {version}"
  stopped:
    - INFO CONTROL Now exiting
  crashed:
    - "FATAL CONTROL BadValue during global initialization: {setting}"
  crashed_on_request:
    - FATAL CONTROL Invalid access at address 0 in {operation}, signal 11
  out_of_memory:
    - FATAL container ended by signal 9, reason=OOMKilled
  memory_pressure:
    - WARN STORAGE timeWaitingMicros.cache came to {ms}ms, {pct}% is resident
  busy_thread:
    - INFO COMMAND {operation} keysExamined:0 hasSortStage:1 {ms}ms
  stuck_threads:
    - WARN NETWORK {used}/{limit} sessions have sent no command for a minute
  queue_full:
    - WARN NETWORK maxIncomingConnections of {limit} reached, closing a new connection
  shedding:
    - WARN COMMAND {operation} fell in the share that is set to be dropped
  handshake:
    - ERROR NETWORK Ending connection, the client sent TLS alert 45
  background_work:
    - INFO STORAGE Background validation at {pct}%
  cpu_contention:
    - INFO FTDC A sample was collected late
  retransmits:
    - "INFO NETWORK Error receiving request from client: NetworkTimeout"
  lock_wait:
    - INFO COMMAND {operation} acquireWaitCount:1, {ms}ms
  deadlock:
    - ERROR TXN {operation} aborted with code 112, TransientTransactionError
  disk_full:
    - "ERROR STORAGE journal/WiredTigerLog.00000{id}: handle-write returned ENOSPC"
replies:
  deadlock:
    - "(WriteConflict) code 112: this operation conflicted with another operation"
  disk_full:
    - "(OutOfDiskSpace) code 14031: No space left on device"
  queue_full:
    - connection closed by the server during the handshake
  call_denied:
    - "(AuthenticationFailed) code 18: Authentication failed."
  under_replicated:
    - "(WriteConcernFailed) code 64: waiting for replication timed out"
changes:
  revision:
    - Add descriptions to the collection validators
    - Document the collections in the README
    - Reformat the migration scripts
    - Fix a typo in a migration's comment
    - Update the code owners file
    - Add the source label to the image
    - Regenerate the data model diagram
    - Give mongosh a clearer prompt
  config:
    - Set the team label for cost reports
    - Point the runbook annotation at the new wiki
    - Fix a comment in mongod.conf
    - Sort the sections of mongod.conf
    - Rename the database's dashboard folder
    - Update the owner's contact address
    - Turn off the shell's greeting
    - Add a description for the service catalogue
