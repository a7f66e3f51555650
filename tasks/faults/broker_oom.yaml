summary: A cluster's brokers run out of heap, and go down one after another.
signature: Heap climbs on a broker; then long pauses and out-of-memory kills, and producers time out.
forms:
  - kinds: [broker]
    seats: [process, config]
    levers: {memory_leak: [0.16, 0.22]}
changes:
  config:
    - Raise the largest fetch that the broker buffers for a client
    - Keep idle producers' state in memory for 30 days
    - Remove the cap on the bytes of queued requests
runbook:
  signs: [heap_growth]
  kinds: [broker]
  words: [memory, heap, buffer, bytes, queued]
  remedies: [restart_service, revert_config]
