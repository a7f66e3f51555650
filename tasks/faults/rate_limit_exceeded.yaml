summary: A rate limit is set below the normal traffic.
signature: Requests refused at once with 429 while the service has capacity to spare.
forms:
  - kinds: [service]
    seats: [revision, config]
    levers: {rate_cut: [0.55, 0.75]}
    lead_s: [15, 60]
    partial: {rate_cut: [0.3, 0.4]}
