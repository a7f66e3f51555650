summary: Statements scan whole tables, for want of an index or a good plan.
signature: Database CPU at its limit with no more statements than usual; each reads far more rows, though no client's requests have changed.
forms:
  - kinds: [database]
    seats: [revision, process, config]
    levers: {cpu_work: [35, 55]}
    ramp_s: [15, 45]
