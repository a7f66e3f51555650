summary: Connections are taken and never given back.
signature: Active connections at their maximum and mostly idle; callers time out waiting for one. If a client holds them, the cause is that client.
forms:
  - kinds: [service, consumer]
    seats: [process, revision, config]
    levers: {connection_leak: [0.35, 0.6]}
  - kinds: [database, cache]
    seats: [process, revision, config]
    levers: {thread_leak: [0.35, 0.6]}
  - kinds: [service, job, consumer]
    seats: [process, revision, config]
    peer: {kinds: [database, cache], levers: {thread_leak: [0.35, 0.6]}}
