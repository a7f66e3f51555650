summary: A service's clock is minutes off.
signature: Valid tokens and signatures are rejected as expired; its log times are off too.
forms:
  - kinds: [service, job]
    seats: [revision, node]
    levers: {clock_offset: [480, 840]}
    partial: {clock_offset: [170, 280]}
changes:
  revision:
    - Move to a slim base image without the time sync daemon
    - Add a shim that offsets the clock, for date tests
    - Derive the wall clock from uptime and a stored start time
runbook:
  signs: [clock_offset]
  words: [clock, time, ntp, sync]
  remedies: [failover, rollback_deployment]
