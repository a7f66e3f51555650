summary: A container has less memory than it needs.
group: resources
variants:
  killed:
    steps:
      - container: {resources: {limits: {memory: <used_memory_mb*0.7>Mi}, requests: {memory: <used_memory_mb*0.7>Mi}}}
        redeploy: true
    causes: &limit [{field: [container.resources.limits.memory, container.resources.limits]}]
    symptom:
      run: kubectl -n <namespace> describe pods -l <selector>=<selected>
      shows: OOMKilled
    repairs: &repairs
      - kubectl -n <namespace> rollout undo <workload>
      - kubectl -n <namespace> set resources <workload> --limits=memory=<memory_mb*1.5>Mi
  wrong_unit:
    held_out: true
    steps:
      - {container: {resources: {limits: {memory: <memory_mb>Ki}, requests: {memory: <memory_mb>Ki}}}, redeploy: true}
    causes: *limit
    symptom:
      run: kubectl -n <namespace> get events --field-selector type=Warning
      shows: FailedCreatePodSandBox
    repairs: *repairs
