summary: Low-priority work uses the idle CPU. It harms nobody.
signature: High CPU with normal latency and errors.
forms:
  - kinds: [gateway, service, job, consumer, database, cache, broker, registry]
    seats: [process]
    levers: {idle_work: [0.7, 0.8]}
    ramp_s: [15, 45]
