summary: Transactions take locks in opposite orders and block each other.
signature: Lock waits and aborted writes in a database whose CPU is calm.
forms:
  - kinds: [database]
    seats: [process, revision]
    levers: {lock_wait: [0.4, 0.7], lock_abort: [0.35, 0.6]}
    ramp_s: [15, 60]
changes:
  revision:
    - Add a trigger that updates the parent record after its child
    - Reorder the updates in the transfer transaction
    - Update the summary record in the same transaction as its details
runbook:
  signs: [lock_waits, deadlocks]
  words: [transaction, trigger, lock, update]
  remedies: [restart_service, rollback_deployment]
