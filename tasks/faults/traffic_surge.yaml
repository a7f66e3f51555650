summary: More requests reach a service than it has capacity for.
signature: Request rate several times the usual though its callers send no more, with CPU at its limit.
forms:
  - kinds: [service]
    seats: [demand]
    levers: {direct_load: [0.78, 0.86]}
    ramp_s: [30, 90]
runbook:
  signs: [more_traffic]
  sometimes: [cpu_full]
  remedies: [scale_service]
