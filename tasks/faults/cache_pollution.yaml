summary: A client fills a cache with large entries that nobody reads.
signature: A cache is full and evicting, and one client's requests to it are far larger than usual. The cause is that client.
forms:
  - kinds: [service, job, consumer]
    seats: [revision, config]
    peer: {kinds: [cache], levers: {cache_loss: [0.88, 0.96], memory_held: [0.95, 0.99]}, request_size: [40, 200]}
    ramp_s: [30, 90]
    plan: [{do: remedy}, {do: wait}]  # for the cache to fill
changes:
  revision:
    - Cache the whole rendered result under a key for each request
    - Write each intermediate result to the shared cache
    - Store full documents in the cache instead of their ids
  config:
    - Raise the largest value that we write to the cache to 8 MB
    - Add the request id to the cache key template
    - Turn on write-through caching of full exports
runbook:
  signs: [cache_misses, larger_requests]
  sometimes: [memory_growth]
  peer_kinds: [cache]
  words: [cach, key, ttl]
  remedies: [rollback_deployment, revert_config]
