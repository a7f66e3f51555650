summary: A workload has been scaled to nothing.
group: replicas
target: {kinds: [service, gateway, database]}
variants:
  zero:
    steps:
      - {workload: {spec: {replicas: 0}}}
    causes: [{field: spec.replicas}]
    symptom:
      run: kubectl -n <namespace> get <workload>
      shows: 0/0
    repairs:
      - kubectl -n <namespace> scale <workload> --replicas=<replicas>
      - kubectl -n <namespace> scale <workload> --replicas=<replicas+1>
