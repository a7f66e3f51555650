summary: Another process holds the memory that a service needs.
signature: Memory jumps close to its limit and stays there; the service stalls to reclaim it, and CPU rises too.
forms:
  - kinds: [service, database]
    seats: [node, process]
    levers: {memory_held: [0.85, 0.92], cpu_burn: [0.2, 0.4]}
    ramp_s: [15, 45]
