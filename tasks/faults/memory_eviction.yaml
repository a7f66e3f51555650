summary: A cache's memory is wasted, so it evicts the entries that are in use.
signature: Cache memory full and hit rate low; the database behind it takes the misses and slows. No client's requests have changed.
forms:
  - kinds: [cache]
    seats: [process, revision, config]
    levers: {cache_loss: [0.88, 0.96], memory_held: [0.95, 0.99]}
    ramp_s: [30, 90]
    plan: [{do: remedy}, {do: wait}]  # for the cache to fill
changes:
  revision:
    - Ship a cache image with coarser allocation size classes
    - Preload the full reference data set into the cache at start
    - Build the cache server with a different memory allocator
  config:
    - Reserve most of the cache's memory for client buffers
    - Raise the cache's smallest allocation size to 16 kB
    - Turn off background reclaiming of expired entries
runbook:
  signs: [cache_misses, memory_growth]
  kinds: [cache]
  words: [cache, memory, allocat, expir, evict]
  remedies: [restart_service, rollback_deployment, revert_config]
