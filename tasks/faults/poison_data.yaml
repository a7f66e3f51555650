# After Google, 2025.
summary: A flag makes a client send data that old code in another service cannot handle.
signature: A service crash-loops with no fresh release to blame, and one client's requests to it have changed. The cause is that client.
forms:
  - kinds: [service, job]
    seats: [config]
    peer: {kinds: [service], levers: {crash: 1}, request_size: [4, 9]}
    lead_s: [600, 3000]
    plan: [{do: remedy}, {do: restart, to: peer}]
changes:
  config:
    - Turn on the new nested policy field in outgoing requests
    - Send blank values instead of leaving fields out of requests
    - Enable the extended request format for downstream calls
runbook:
  signs: [crashing, larger_requests]
  peer_kinds: [service]
  words: [request, field, format]
  remedies: [revert_config]
  afterwards: [{action: restart_service, to: peer}]
