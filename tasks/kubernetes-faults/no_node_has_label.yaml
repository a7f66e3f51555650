summary: A pod asks for a node that does not exist, so it stays Pending.
group: scheduling
variants:
  node_selector:
    draw: {label: [disktype, accelerator, platform.example/tenancy], value: [ssd, dedicated, nvme]}
    steps:
      - {pod: {nodeSelector: {<label>: <value>}}, redeploy: true}
    causes: [{field: pod.nodeSelector}]
    symptom:
      run: kubectl -n <namespace> get events --field-selector type=Warning
      shows: didn't match Pod's node affinity/selector
    repairs:
      - kubectl -n <namespace> rollout undo <workload>
      - kubectl label nodes -l platform.example/pool=general <label>=<value>
  node_affinity:
    draw: {wanted: [eu-west-1d, us-east-1a, eu-west-2a]}
    steps:
      - redeploy: true
        pod:
          affinity:
            nodeAffinity:
              requiredDuringSchedulingIgnoredDuringExecution:
                nodeSelectorTerms:
                  - matchExpressions: [{key: topology.kubernetes.io/zone, operator: In, values: [<wanted>]}]
    causes: [{field: [pod.affinity.nodeAffinity, pod.affinity]}]
    symptom:
      run: kubectl -n <namespace> get events --field-selector type=Warning
      shows: didn't match Pod's node affinity/selector
    repairs:
      - kubectl -n <namespace> rollout undo <workload>
      - kubectl -n <namespace> patch <workload> -p '{"spec":{"template":{"spec":{"affinity":null}}}}'
  wrong_scheduler:
    held_out: true
    steps:
      - {pod: {schedulerName: bin-packer}, redeploy: true}
    causes: [{field: pod.schedulerName}]
    symptom:
      run: kubectl -n <namespace> get pods -l <selector>=<selected>
      shows: Pending
    repairs:
      - kubectl -n <namespace> rollout undo <workload>
