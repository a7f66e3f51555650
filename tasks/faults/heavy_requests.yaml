summary: A client sends a service requests that are far more work than usual.
signature: A service's CPU per request is far up, and one client's requests to it are far larger than usual. The cause is that client.
forms:
  - kinds: [service, job, consumer]
    seats: [revision, config]
    peer: {kinds: [service], levers: {cpu_work: [75, 110]}, request_size: [30, 120]}
    ramp_s: [15, 45]
    comes_and_goes: may
changes:
  revision:
    - Send the whole history with each downstream request
    - Merge small downstream requests into one bulk request
    - Ask the downstream service to expand nested records
  config:
    - Raise the page size of downstream requests from 50 to 5000
    - Request the full detail level from the downstream service
    - Attach the raw documents to downstream requests
runbook:
  signs: [costly_requests, larger_requests]
  peer_kinds: [service]
  words: [downstream, request, bulk, page]
  remedies: [rollback_deployment, revert_config]
