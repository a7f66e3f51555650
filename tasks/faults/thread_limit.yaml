# After Kinesis, 2020.
summary: Each pod keeps threads for every other, and a fleet that has grown needs more than a process may have.
signature: Since it was scaled up, a service's threads are nearly all taken and a share of its requests fail, with CPU to spare.
forms:
  - kinds: [service]
    seats: [state]
    levers: {mesh_threads: [0.65, 0.85]}
    begins_with: scale
    plan: [{do: rescale}, {do: restart}]
    tempting: {do: scale}
runbook:
  signs: [threads_full, more_pods]
  remedies: [{action: scale_service, usual_replicas: true}]
  afterwards: [restart_service]
