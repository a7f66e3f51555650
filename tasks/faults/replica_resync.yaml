# After Twilio, 2013.
summary: All of a cache's replicas copy its data at once, and keep the primary busy.
signature: A cache is slow and busy, with far more requests than its clients send.
forms:
  - kinds: [cache]
    runtimes: [redis]
    seats: [node]
    levers: {direct_load: [0.4, 0.5], stall: [0.12, 0.2]}
    ramp_s: [15, 45]
    tempting: {do: restart}
runbook:
  signs: [more_traffic]
  sometimes: [cpu_full]
  kinds: [cache]
  remedies: [failover]
