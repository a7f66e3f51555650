# After Knight Capital, 2012.
summary: A flag that was given a new meaning wakes old code on the one pod that missed the release.
signature: A share of one service's answers cannot be used, while one of its pods runs an older version.
forms:
  - kinds: [service]
    seats: [config]
    levers: {bad_payload: [0.85, 1]}
    pods: straggler
    lead_s: [90, 900]
    tempting: {do: rollback}
changes:
  config:
    - Turn on the old routing flag, which now selects the new response format
    - Reuse a retired feature flag to enable the new response builder
    - Enable the repurposed legacy-mode flag across the fleet
runbook:
  signs: [bad_answers, mixed_versions]
  words: [flag]
  remedies: [revert_config]
