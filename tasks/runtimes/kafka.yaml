line: "[{date} {time}] {level} {message}"
like: generic
wordings:
  request:
    - INFO [KafkaApi] {operation} acknowledged in {ms}ms
  request_failed:
    - ERROR [ReplicaManager] {operation} was not appended, correlation id {id}
  request_slow:
    - WARN [KafkaApi] {operation} acknowledged in {ms}ms
  chronic:
    - INFO [UnifiedLog] Rolled a new log segment at offset {id}
    - INFO [ProducerStateManager] Wrote a producer snapshot at offset {id}
    - INFO [UnifiedLog] Deleting a segment that is past its retention time
    - WARN [KafkaConfig] The configuration 'log.message.format.version' is deprecated
    - INFO [GroupMetadataManager] Removed 0 expired offsets
  started:
    - INFO [BrokerServer] {service} {version} is starting
  stopped:
    - INFO [LoggingSignalHandler] Terminating process due to signal SIGTERM
    - INFO [BrokerServer] shut down completed
  crashed:
    - |-
      FATAL Exiting Kafka due to fatal exception
      org.apache.kafka.common.config.ConfigException: Invalid value for configuration {setting}
          at kafka.Kafka$.main(Kafka.scala:90)
    - |-
      FATAL Exiting Kafka due to fatal exception during startup
      java.lang.ClassNotFoundException: the metrics reporter is not on the class path
          at kafka.Kafka$.main(Kafka.scala:112)
  crashed_on_request:
    - FATAL [KafkaRequestHandler] FatalExitError while parsing {operation}, correlation id {id}
  out_of_memory:
    - "FATAL java.lang.OutOfMemoryError: Java heap space"
  memory_pressure:
    - WARN Pause Full (G1 Compaction Pause) {ms}ms, heap {pct}% full afterwards
  stuck_threads:
    - WARN [KafkaRequestHandlerPool] {used} of {limit} handlers have been blocked for over 60s
  queue_full:
    - WARN [RequestChannel] The request queue is full, {used}/{limit} handlers busy
  shedding:
    - WARN [SocketServer] Closing a connection by the operator's admission rule, for {operation}
  handshake:
    - "INFO [SocketServer] Failed authentication (SSL handshake failed: Received fatal alert: certificate_expired)"
  cpu_contention:
    - WARN [BrokerLifecycleManager] A heartbeat was sent late, its thread was not scheduled
  retransmits:
    - "WARN [SocketServer] Closing a connection: java.io.IOException: Connection timed out"
  disk_full:
    - "ERROR [LogDirFailureChannel] Error while appending records: java.io.IOException: No space left on device"
  under_replicated:
    - INFO [Partition] Shrinking ISR from 1,2,3 to 1, followers are out of sync
    - |-
      ERROR [ReplicaManager] Error processing {operation}
      org.apache.kafka.common.errors.NotEnoughReplicasException: the ISR Set(1) is below the min.isr requirement of 2
  many_topics:
    - WARN [MetadataCache] Publishing metadata for {used} topics was slow
    - INFO [AutoTopicCreationManager] Created a topic on first use, there are now {used}
  background_work:
    - INFO [LogCleaner] Compaction is {pct}% done
held_out:
  request_failed:
    - ERROR [KafkaApi] Error when handling {operation}, correlationId={id}
  chronic:
    - INFO [UnifiedLog] Incremented the log start offset to {id}
    - INFO [SnapshotGenerator] Creating a new KRaft snapshot file
    - INFO [NodeToControllerChannelManager] An idle connection was closed
    - WARN [AdminClientConfig] A property was supplied but is not used yet
  stopped:
    - INFO [BrokerLifecycleManager] Beginning controlled shutdown
  crashed:
    - "FATAL [BrokerServer] Fatal error during broker startup, requirement failed: {setting}"
  out_of_memory:
    - "FATAL Uncaught exception in a network thread: java.lang.OutOfMemoryError"
  memory_pressure:
    - WARN Pause Young (G1 Evacuation Pause) (Evacuation Failure) {ms}ms, {pct}% occupied
  under_replicated:
    - WARN [ReplicaManager] A follower passed replica.lag.time.max.ms and left the in-sync set
  many_topics:
    - "INFO [QuorumController] CreateTopics result: SUCCESS, the image holds {used}"
replies:
  disk_full:
    - "KAFKA_STORAGE_ERROR: disk error on the log directory"
  queue_full:
    - REQUEST_TIMED_OUT
  call_denied:
    - "SASL_AUTHENTICATION_FAILED: invalid credentials"
  throttled:
    - THROTTLING_QUOTA_EXCEEDED
  under_replicated:
    - "NOT_ENOUGH_REPLICAS: fewer in-sync replicas than required"
  call_fenced:
    - "PRODUCER_FENCED: a newer producer has the same transactional id"
    - "INVALID_PRODUCER_EPOCH: the producer's epoch is old"
changes:
  revision:
    - Document the topic naming scheme
    - Add the source label to the image
    - Update the code owners file
    - Fix a typo in an admin script's help text
    - Reformat the Dockerfile
    - Describe the local setup in the README
    - Add the licence file to the image
    - Correct the chart's description
  config:
    - Set the team label for cost reports
    - Point the runbook annotation at the new wiki
    - Fix a comment in server.properties
    - Group server.properties by subject
    - Rename the cluster's dashboard folder
    - Update the owner's contact address
    - Correct the help text of an exported metric
    - Add a description for the service catalogue
