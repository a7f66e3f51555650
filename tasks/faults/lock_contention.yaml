summary: A database's own maintenance holds a lock that all statements wait for.
signature: Every statement waits for a lock in a database whose CPU is calm; none is aborted as a deadlock, and no client is blocking them.
forms:
  - kinds: [database]
    seats: [queries]
    levers: {lock_wait: [1.0, 2.5]}
    ramp_s: [15, 60]
runbook:
  signs: [lock_waits]
  remedies: [kill_queries]
