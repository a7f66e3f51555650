summary: A client sends statements that scan whole tables.
signature: A database's CPU is at its limit, and one client's requests to it are far larger than usual. The cause is that client.
forms:
  - kinds: [service, job, consumer]
    seats: [revision, config]
    peer: {kinds: [database], levers: {cpu_work: [35, 55]}, request_size: [6, 20]}
    ramp_s: [15, 45]
    comes_and_goes: may
