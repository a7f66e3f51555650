summary: A service makes many calls where it used to make one.
signature: Its calls outnumber its requests far more than usual, and what it calls is swamped.
forms:
  - kinds: [service]
    seats: [revision, config]
    levers: {call_volume: [30, 45]}
    comes_and_goes: may
changes:
  revision:
    - Fetch each item's details separately instead of in one batch call
    - Resolve related records lazily, one call for each
    - Remove the layer that merged identical outgoing calls
  config:
    - Set the batch size of downstream lookups to 1
    - Turn off coalescing of outgoing calls
    - Prefetch 40 related items with each request
runbook:
  signs: [more_requests]
  sometimes: [more_traffic, cpu_full, connections_full]
  kinds: [service]
  words: [call, batch, fetch, prefetch, lookup, lazily]
  remedies: [rollback_deployment, revert_config]
