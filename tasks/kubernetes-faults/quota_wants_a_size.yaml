summary: A quota counts a limit that a workload does not state, so its pods are refused.
group: admission
variants:
  cpu_limit:
    steps:
      - {create: {kind: ResourceQuota, metadata: {name: ceilings}, spec: {hard: {limits.cpu: "4000"}}}, long_ago: true}
      - {container: {resources: {limits: {cpu: null}}}, redeploy: true}
    causes:
      - {object: resourcequota/ceilings, field: [spec.hard.limits.cpu, spec.hard]}
      - {field: [container.resources.limits.cpu, container.resources.limits, container.resources]}
    symptom:
      run: kubectl -n <namespace> get events --field-selector type=Warning
      shows: must specify limits.cpu
    repairs:
      - kubectl -n <namespace> set resources <workload> --limits=cpu=<millicores>m
      - kubectl -n <namespace> delete resourcequota ceilings
