line: "[{date} {time}] {level} {message}"
like: generic
wordings:
  request:
    - INFO [KafkaApi] {operation} acknowledged in {ms}ms
  request_slow:
    - WARN [KafkaApi] {operation} acknowledged in {ms}ms
  request_failed:
    - ERROR [ReplicaManager] {operation} was not appended, correlation id {id}
  chronic:
    - INFO [UnifiedLog] Rolled a new log segment at offset {id}
    - WARN [SocketServer] Unexpected error from an idle client, closing the connection
  started:
    - INFO [BrokerServer] {service} {version} is starting
  out_of_memory:
    - "FATAL java.lang.OutOfMemoryError: Java heap space"
  memory_pressure:
    - WARN Pause Full (G1 Compaction Pause) {ms}ms, heap still {pct}% full
  under_replicated:
    - INFO [Partition] Shrinking ISR from 1,2,3 to 1, followers are out of sync
    - "ERROR NotEnoughReplicasException: the ISR of {operation} is below min.insync.replicas"
  many_topics:
    - WARN [MetadataCache] Publishing metadata for {used} topics was slow
    - INFO [AutoTopicCreationManager] Created a topic on first use, there are now {used}
  background_work:
    - INFO [LogCleaner] Compaction is {pct}% done
