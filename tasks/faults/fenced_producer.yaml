summary: Another instance has taken a producer's transactional id.
signature: One producer's writes are refused at once, while the broker is healthy and serves others.
forms:
  - kinds: [service, job]
    seats: [process, config]
    levers: {fenced: 1}
changes:
  config:
    - Use one fixed transactional id instead of one for each instance
    - Share the producer's transactional id with the standby deployment
    - Drop the environment prefix from the transactional id
runbook:
  signs: [calls_refused]
  peer_kinds: [broker]
  words: [transactional, producer]
  remedies: [restart_service, revert_config]
