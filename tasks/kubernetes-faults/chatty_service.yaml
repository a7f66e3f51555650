summary: A service makes many calls where it used to make one, and overloads what it calls.
group: config
target: {kinds: [service], calls: {kinds: [service, database]}}
rivals: [chatty_service, costly_queries, slow_code]
flaw:
  behaviour: {levers: {call_volume: [3, 7]}}
  waits_for: [peak]
  rises: >-
    sum(rate(client_request_duration_seconds_count{<job_label>="<job>"}[4m]))
    / sum(rate(<histogram>_count{<job_label>="<job>"}[4m]))
  releases: [Load related records lazily, Move the lookups into the serializer, Check each item's permissions separately]
  settings: {LOOKUP_BATCH_SIZE: ["100", "8"], PAGE_SIZE: ["200", "25"], COALESCE_WINDOW_MS: ["20", "2"], PREFETCH_DEPTH: ["1", "3"]}
  flags: [per_item_checks, speculative_reads, eager_refresh]
  held_out: [prefetch_depth, eager_refresh]
