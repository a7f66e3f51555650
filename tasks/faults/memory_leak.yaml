summary: Memory is allocated and never freed.
signature: Memory climbs with traffic; then long collection pauses, and at last an out-of-memory kill.
forms:
  - kinds: [service, job, consumer]
    seats: [process, revision, config]
    levers: {memory_leak: [0.16, 0.22]}
changes:
  revision:
    - Keep rendered responses in an in-process map
    - Register a listener for each request to track its progress
    - Remember the ids of handled requests in memory to drop duplicates
    - Collect timing samples in a process-wide list
  config:
    - Remove the size limit of the in-process cache
    - Keep finished traces in memory for debugging
    - Never expire entries of the in-memory session map
runbook:
  signs: [heap_growth]
  words: [memory, heap, cache, map, list, keep, retain]
  remedies: [restart_service, rollback_deployment, revert_config]
