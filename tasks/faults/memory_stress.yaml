summary: Another process holds the memory that a service needs.
signature: Memory is close to its limit though the heap is as usual; the service stalls to reclaim it, and CPU rises too.
forms:
  - kinds: [service, job, database]
    seats: [node, revision]
    levers: {memory_held: [0.85, 0.92], cpu_burn: [0.2, 0.4]}
    ramp_s: [15, 45]
changes:
  revision:
    - Add a sidecar that buffers logs in memory
    - Unpack reference files into a RAM-backed volume
    - Bundle a scanning agent that keeps its index in memory
runbook:
  signs: [memory_growth]
  words: [sidecar, agent, memory, ram]
  remedies: [failover, rollback_deployment]
