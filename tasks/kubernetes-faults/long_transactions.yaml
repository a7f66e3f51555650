summary: One client holds its locks for longer, and every client of the database waits for them.
group: data
target: {kinds: [service, consumer, job], calls: {kinds: [database]}, needed: false}
rivals: [long_transactions, costly_queries, heavy_tool]
flaw:
  behaviour: {at: peer, levers: {lock_wait: [0.1, 0.3]}}
  waits_for: [peak]
  rises: >-
    sum(rate(db_operation_duration_seconds_sum{<job_label>="<peer_job>"}[4m])) / sum(rate(db_operation_duration_seconds_count{<job_label>="<peer_job>"}[4m]))
  releases: [Write the audit record in the same transaction, Keep a running total in the parent row, Commit once for each batch]
  settings: {ISOLATION_LEVEL: [read_committed, repeatable_read], COMMIT_EVERY: ["10", "500"], ROW_LOCKING: [optimistic, pessimistic]}
  flags: [transactional_outbox, strict_ordering, live_totals]
  held_out: [row_locking, live_totals]
