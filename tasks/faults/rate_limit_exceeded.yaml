summary: A rate limit is set below the normal traffic.
signature: Requests refused at once with 429 while the service has capacity to spare.
forms:
  - kinds: [service]
    seats: [revision, config]
    levers: {rate_cut: [0.55, 0.75]}
    lead_s: [15, 60]
    partial: {rate_cut: [0.3, 0.4]}
changes:
  revision:
    - Add rate limiting middleware with a cautious default
    - Count the rate limit across callers instead of for each one
    - Charge the rate limiter for each item instead of each request
  config:
    - Lower the request quota to match last quarter's traffic
    - Switch the rate limiter from dry run to enforcing
    - Apply the staging tier's rate limits
runbook:
  signs: [throttling]
  words: [rate, limit, quota, throttl]
  remedies: [rollback_deployment, revert_config]
