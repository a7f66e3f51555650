line: "{date} {time}+00:00 [{level}] <0.{id}.0> {message}"
levels: {INFO: info, WARN: warning, ERROR: error, FATAL: critical}
like: generic
wordings:
  request:
    - INFO {operation} confirmed in {ms}ms
  request_failed:
    - ERROR operation {operation} caused a channel exception
  request_slow:
    - WARN {operation} confirmed in {ms}ms
  chronic:
    - INFO closing AMQP connection, the client asked to close it
    - INFO accepting AMQP connection
    - WARN deprecated feature transient_nonexcl_queues is in use
    - WARN deprecated feature management_metrics_collection is in use
    - INFO user 'app' authenticated and granted access to vhost '/'
  started:
    - INFO Starting {service} {version}
  stopped:
    - INFO SIGTERM received - shutting down
    - INFO Stopped message store for directory 'msg_store_persistent'
  crashed:
    - FATAL BOOT FAILED, error preparing configuration near {setting}
    - |-
      FATAL BOOT FAILED
      Error during startup: incompatible_feature_flags
  crashed_on_message:
    - FATAL queue process terminated with reason badarg in {code} at offset {id}, reached_max_intensity
  crashed_on_request:
    - FATAL reader terminated with reason badmatch in {code} on a frame of {operation}, the node is stopping
  out_of_memory:
    - 'FATAL eheap_alloc: Cannot allocate {id} bytes of memory (of type "heap").'
    - FATAL container killed, reason=OOMKilled exit_code=137
  memory_pressure:
    - WARN rabbit_sysmon_handler long_gc of {ms}ms, {pct}% of memory is used
    - WARN paging messages to disk, {pct}% of memory is used
  busy_thread:
    - WARN rabbit_sysmon_handler long_schedule of {ms}ms in {code}
  stuck_threads:
    - WARN {used} of {limit} channels have not answered for over 60s
  queue_full:
    - ERROR connection refused, node connection limit ({limit}) is reached
  shedding:
    - WARN {operation} was nacked by the operator's reject-publish policy
  exception:
    - ERROR channel terminated with reason function_clause in {code}
  handshake:
    - "ERROR TLS server: received CLIENT ALERT: Fatal - Certificate Expired"
  background_work:
    - INFO message store compaction is {pct}% done
  disk_full:
    - WARN disk resource limit alarm set, publishers are blocked
  cpu_contention:
    - "WARN rabbit_sysmon_handler: a scheduler woke late"
  retransmits:
    - ERROR closing AMQP connection, missed heartbeats from client
  no_threads:
    - ERROR spawn failed with system_limit in {code}
held_out:
  chronic:
    - INFO connection has a client-provided name
    - WARN global QoS is a deprecated feature
    - "INFO Feature flags: nothing to enable"
    - WARN Overriding the Erlang cookie with the value from the environment
  crashed:
    - FATAL Kernel pid terminated (application_controller), bad value of {setting}
  exception:
    - ERROR gen_server terminating, badmatch in {code}
  no_threads:
    - ERROR Too many processes, in {code}
replies:
  disk_full:
    - "connection.blocked: low on disk"
  queue_full:
    - 530 NOT_ALLOWED - connection limit is reached
  call_denied:
    - 403 ACCESS_REFUSED - Login was refused using authentication mechanism PLAIN
  throttled:
    - "basic.nack: the queue rejected the publish"
changes:
  revision:
    - Document the exchange naming scheme
    - Add the source label to the image
    - Update the code owners file
    - Fix a typo in an admin script's help text
    - Reformat the definitions file
    - Describe the local setup in the README
    - Add the licence file to the image
    - Correct the chart's description
  config:
    - Set the team label for cost reports
    - Point the runbook annotation at the new wiki
    - Fix a comment in rabbitmq.conf
    - Add a description to the default virtual host
    - Rename the broker's dashboard folder
    - Update the owner's contact address
    - Set the message of the day in the management UI
    - Group rabbitmq.conf by topic
