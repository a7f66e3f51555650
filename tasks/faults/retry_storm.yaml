# After DynamoDB, 2015.
summary: A client's retries keep up an overload whose trigger has long passed.
signature: A service is at its limit, and most of what it gets is one client's retries. The cause is that client.
forms:
  - kinds: [service]
    seats: [state]
    given: {retries: 8, patience: 10, pool: 200}
    peer: {kinds: [service, database], levers: {network_delay: [0.8, 1.2]}}
    lasts_s: 60
    plan: [{do: shed}, {do: shed}, {do: shed}, {do: restore}]
    tempting: {do: shed, to: gateway}  # it looks like a flood of traffic
runbook:
  signs: [retries]
  sometimes: [more_traffic, cpu_full, connections_full, threads_full]
  remedies: [shed_load]
