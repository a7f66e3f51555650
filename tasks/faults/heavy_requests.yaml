summary: A client sends a service requests that are far more work than usual.
signature: A service's CPU per request is far up, and one client's requests to it are far larger than usual. The cause is that client.
forms:
  - kinds: [service, job, consumer]
    seats: [revision, config]
    peer: {kinds: [service], levers: {cpu_work: [75, 110]}, request_size: [30, 120]}
    ramp_s: [15, 45]
    comes_and_goes: may
