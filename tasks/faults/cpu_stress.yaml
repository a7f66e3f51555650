summary: Another process takes the CPU that a service needs.
signature: CPU at its limit though each request costs what it always did; the service's threads wait to be scheduled.
forms:
  - kinds: [service, job, database]
    seats: [node, revision]
    # The scheduler leaves it a fair share, so it mostly waits its turn and drops little.
    levers: {cpu_burn: [0.35, 0.45], idle_work: [0.92, 0.97], stall: [0.13, 0.25]}
    ramp_s: [15, 45]
    comes_and_goes: may
changes:
  revision:
    - Add a sidecar that compresses archives on the same cores
    - Bundle a continuous profiling agent beside the main process
    - Run a checksum scanner as a second process in the container
runbook:
  signs: [cpu_full]
  words: [sidecar, agent, process, cores, profil]
  remedies: [failover, rollback_deployment]
