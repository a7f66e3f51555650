summary: A pipeline's canary analysis never reaches a verdict.
signature: Runs of one pipeline hang, waiting for the canary analysis.
forms:
  - kinds: [pipeline]
    seats: [process, config]
    levers: {lock_wait: [60, 120]}
changes:
  config:
    - Require more samples before the canary analysis gives a verdict
    - Point the canary analysis at the renamed metric
    - Keep the canary analysis waiting when a result is inconclusive
runbook:
  signs: [runs_stop]
  words: [canary, analysis, verdict]
  remedies: [restart_service, revert_config]
