summary: A cluster's brokers run out of heap, and go down one after another.
signature: Heap climbs on a broker; then long pauses and out-of-memory kills, and producers time out.
forms:
  - kinds: [broker]
    seats: [process, config]
    levers: {memory_leak: [0.16, 0.22]}
