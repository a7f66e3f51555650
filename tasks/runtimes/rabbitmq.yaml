line: "{date} {time}+00:00 [{level}] <0.{id}.0> {message}"
levels: {INFO: info, WARN: warning, ERROR: error, FATAL: critical}
like: generic
wordings:
  request:
    - INFO {operation} confirmed in {ms}ms
  request_slow:
    - WARN {operation} confirmed in {ms}ms
  request_failed:
    - ERROR operation {operation} caused a channel exception
  chronic:
    - WARN closing AMQP connection, client unexpectedly closed TCP connection
    - INFO accepting AMQP connection
    - WARN deprecated feature transient_nonexcl_queues is in use
  started:
    - INFO Starting {service} {version}
  crashed:
    - FATAL BOOT FAILED, error preparing configuration near {setting}
  memory_pressure:
    - WARN vm_memory_high_watermark set, {pct}% of memory is used and publishers are blocked
  busy_thread:
    - WARN rabbit_sysmon_handler long_schedule of {ms}ms in {code}
  stuck_threads:
    - WARN {used} of {limit} channels have not answered for over 60s
  queue_full:
    - ERROR connection refused, node connection limit ({limit}) is reached
  exception:
    - ERROR channel terminated with reason function_clause in {code}
  handshake:
    - "ERROR TLS server: received CLIENT ALERT: Fatal - Certificate Expired"
  background_work:
    - INFO message store compaction is {pct}% done
  disk_full:
    - WARN disk resource limit alarm set, publishers are blocked
  retransmits:
    - ERROR closing AMQP connection, missed heartbeats from client
