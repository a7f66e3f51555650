summary: One caller asks far more of one of a service's routes, and the service's other callers suffer too.
group: routing
target: {kinds: [service, consumer, job], calls: {kinds: [service]}, needed: false}
rivals: [heavy_requests_to_one_route, slow_code]
flaw:
  hardness: [partial]
  behaviour: {at: peer, levers: {cpu_work: [8, 25]}}
  waits_for: [peak]
  rises: 'sum(rate(container_cpu_usage_seconds_total{container="<peer_container>"}[4m]))'
  releases: [Ask for related records in the same call, Fetch the whole history for the summary, Stop sending the cache validator]
  settings: {EXPAND_FIELDS: [none, all], RESULT_LIMIT: ["50", "2000"], READ_CONSISTENCY: [cached, fresh]}
  flags: [rich_summaries, full_sync, wide_search]
  held_out: [read_consistency, wide_search]
