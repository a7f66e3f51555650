summary: A client keeps a transaction open, with a lock that all others wait for.
signature: Statements wait for locks in a database, and one client is blocking them. The cause is that client.
forms:
  - kinds: [service, job, consumer]
    seats: [process, revision, config]
    peer: {kinds: [database], levers: {lock_wait: [1.0, 2.5]}}
    ramp_s: [15, 60]
    comes_and_goes: may
changes:
  revision:
    - Wrap the whole batch in one database transaction
    - Call the notification hook before committing the transaction
    - Lock records on read and hold them until the work is done
  config:
    - Turn off autocommit in the database client
    - Commit every 100000 records instead of every 100
    - Remove the client's limit on how long a transaction stays open
runbook:
  signs: [lock_waits, blocked_sessions]
  words: [transaction, commit, autocommit, lock]
  remedies: [restart_service, rollback_deployment, revert_config]
