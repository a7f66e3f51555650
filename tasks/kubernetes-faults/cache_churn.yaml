summary: A service has stopped getting much out of its cache, so the database behind it is overloaded.
group: storage
target: {kinds: [service, consumer], calls: {kinds: [cache]}}
rivals: [cache_churn, costly_queries, chatty_service]
flaw:
  behaviour: {at: peer, levers: {cache_loss: [0.6, 0.9]}}
  waits_for: [peak]
  rises: 'sum(rate({__name__=~".*_misses_total", <job_label>="<peer_job>"}[4m]))'
  releases: [Keep a separate entry for each locale, Store the rendered answer and not the row, Add the client's version to each key]
  settings: {ENTRY_TTL_S: ["900", "45"], KEY_SCOPE: [global, session], VALUE_ENCODING: [msgpack, json]}
  flags: [personalised_results, write_through, vary_by_device]
  held_out: [value_encoding, vary_by_device]
