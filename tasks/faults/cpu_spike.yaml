summary: Code spins, so each request costs far more CPU than it should.
signature: CPU at its limit with no more traffic and no larger requests than usual; threads fill and requests are dropped.
forms:
  - kinds: [service, job, consumer]
    seats: [process, revision, config]
    levers: {cpu_work: [75, 110]}
    ramp_s: [15, 45]
