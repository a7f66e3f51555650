summary: A pipeline's canary analysis never reaches a verdict.
signature: Runs of one pipeline hang at the canary gate.
forms:
  - kinds: [pipeline]
    seats: [process, config]
    levers: {lock_wait: [60, 120]}
