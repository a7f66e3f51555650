summary: A pod asks for more than any node has.
group: scheduling
variants:
  cpu:
    steps:
      - &room {patch: resourcequota/compute, to: {spec: {hard: {requests.cpu: "2000", requests.memory: 4Ti}}}, long_ago: true}
      - redeploy: true
        container: {resources: {requests: {cpu: <node_millicores*2>m}, limits: {cpu: <node_millicores*2>m}}}
    causes: [{field: [container.resources.requests.cpu, container.resources.requests]}]
    symptom:
      run: kubectl -n <namespace> get events --field-selector type=Warning
      shows: Insufficient cpu
    repairs:
      - kubectl -n <namespace> rollout undo <workload>
      - kubectl -n <namespace> set resources <workload> --requests=cpu=<requested_millicores>m
  memory:
    steps:
      - *room
      - redeploy: true
        container: {resources: {requests: {memory: <node_memory_mb*1.5>Mi}, limits: {memory: <node_memory_mb*1.5>Mi}}}
    causes: [{field: [container.resources.requests.memory, container.resources.requests]}]
    symptom:
      run: kubectl -n <namespace> get events --field-selector type=Warning
      shows: Insufficient memory
    repairs:
      - kubectl -n <namespace> rollout undo <workload>
      - kubectl -n <namespace> set resources <workload> --requests=memory=<requested_memory_mb>Mi
