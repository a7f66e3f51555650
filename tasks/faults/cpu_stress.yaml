summary: Another process takes the CPU that a service needs.
signature: CPU at its limit though each request costs what it always did; the service's threads wait to be scheduled.
forms:
  - kinds: [service, job, database]
    seats: [node, revision]
    levers: {cpu_burn: [0.93, 0.97]}
    ramp_s: [15, 45]
    comes_and_goes: may
