summary: Connections are taken and never given back.
signature: Active connections at their maximum and mostly idle; callers time out waiting for one.
forms:
  - kinds: [service, consumer]
    seats: [process, revision, config]
    levers: {connection_leak: [0.35, 0.6]}
  - kinds: [database, cache]
    seats: [process, revision, config]
    levers: {thread_leak: [0.35, 0.6]}
