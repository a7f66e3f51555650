summary: Memory is allocated and never freed.
signature: Memory climbs with traffic; then long collection pauses, and at last an out-of-memory kill.
forms:
  - kinds: [service, job, consumer]
    seats: [process, revision, config]
    levers: {memory_leak: [0.16, 0.22]}
