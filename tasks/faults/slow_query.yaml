summary: Statements scan whole tables, for want of an index or a good plan.
signature: Database CPU at its limit with no more statements than usual; each reads far more rows, though no client's requests have changed.
forms:
  - kinds: [database]
    seats: [revision, process, config]
    levers: {cpu_work: [35, 55]}
    ramp_s: [15, 45]
changes:
  revision:
    - Drop indexes that look unused
    - Replace the compound index with one in another field order
    - Change the collation of an indexed lookup field
  config:
    - Hide the secondary indexes from the query planner for a trial
    - Pin query plans to the ones captured in staging
    - Switch the query planner to its legacy mode
runbook:
  signs: [costly_requests]
  kinds: [database]
  words: [index, plan, quer, collation]
  remedies: [restart_service, rollback_deployment, revert_config]
