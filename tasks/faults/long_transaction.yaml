summary: A client keeps a transaction open, with a lock that all others wait for.
signature: Statements wait for locks in a database, and one client is blocking them. The cause is that client.
forms:
  - kinds: [service, job, consumer]
    seats: [process, revision, config]
    peer: {kinds: [database], levers: {lock_wait: [1.0, 2.5]}}
    ramp_s: [15, 60]
    comes_and_goes: may
