# After GoCardless.
summary: A quick migration waits behind a long read, and every statement waits behind the migration.
signature: Statements wait for locks in a database whose CPU is calm, behind a session that is no client's.
forms:
  - kinds: [database]
    seats: [queries]
    levers: {lock_wait: [0.15, 0.35]}
    peer: {kinds: [service], side: caller, given: {pool: 200}}
    tempting: {do: restart}
runbook:
  signs: [lock_waits]
  kinds: [database]
  remedies: [kill_queries]
