# After Slack, February 2022.
summary: A cache has lost entries, and the database behind it is too swamped by the misses to refill it.
signature: A cache with room to spare misses far more than usual, and stays so; its database is at its limit. The cause is the cache.
forms:
  - kinds: [cache]
    seats: [state]
    levers: {flush: [0.5, 0.7]}
    lasts_s: 45
    peer: {kinds: [service], side: caller, given: {patience: 8, pool: 200}}
    plan: [{do: shed, to: peer}, {do: shed, to: peer}, {do: shed, to: peer}, {do: restore, to: peer}]
    tempting: {do: restart}
runbook:
  signs: [cache_misses]
  kinds: [cache]
  remedies: [{action: shed_load, to: peer}]
