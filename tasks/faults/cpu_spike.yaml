summary: Code spins, so each request costs far more CPU than it should.
signature: CPU at its limit with no more traffic and no larger requests than usual; threads fill and requests are dropped.
forms:
  - kinds: [service, job, consumer]
    seats: [process, revision, config]
    levers: {cpu_work: [75, 110]}
    ramp_s: [15, 45]
  - kinds: [service]
    seats: [process]
    pods: one
    levers: {cpu_work: [75, 110]}
    ramp_s: [15, 45]
changes:
  revision:
    - Validate input with one combined regular expression
    - Remove duplicates by comparing each pair of entries
    - Recompute the rule table on each request instead of once
    - Poll in a tight loop instead of sleeping between checks
  config:
    - Raise the hashing work factor from 10 to 16
    - Set the compression level to its maximum
    - Add a nested wildcard pattern to the input filter rules
runbook:
  signs: [costly_requests]
  kinds: [service, job, consumer]
  words: [loop, regular, pattern, hash, compress, comput, recompute, compar]
  remedies: [restart_service, rollback_deployment, revert_config]
