summary: One client's statements have become expensive, and the database that it shares is saturated.
group: data
target: {kinds: [service, consumer, job], calls: {kinds: [database]}, needed: false}
rivals: [costly_queries, long_transactions, heavy_tool]
flaw:
  behaviour: {at: peer, levers: {cpu_work: [12, 40]}}
  waits_for: [peak]
  rises: 'sum(rate(container_cpu_usage_seconds_total{container="<peer_container>"}[4m]))'
  releases: [Match names without regard to case, Sort results by their last change, Show the total count beside each page]
  settings: {SEARCH_MODE: [prefix, contains], HISTORY_DAYS: ["30", "400"], STATEMENT_CACHE: ["256", "0"], SORT_KEY: [id, updated_at]}
  flags: [exact_counts, include_archived, fuzzy_match]
  held_out: [sort_key, fuzzy_match]
