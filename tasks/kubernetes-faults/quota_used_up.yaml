summary: A namespace is over its quota, so a pod that goes cannot be replaced.
group: admission
variants:
  pods:
    steps:
      - {patch: resourcequota/compute, to: {spec: {hard: {pods: <pods_in_use*0.5>}}}}
      - {pods: delete}
    causes: [{object: resourcequota/compute, field: [spec.hard.pods, spec.hard]}]
    symptom: &exceeded
      run: kubectl -n <namespace> get events --field-selector type=Warning
      shows: exceeded quota
    repairs:
      - kubectl -n <namespace> patch resourcequota compute -p '{"spec":{"hard":{"pods":"<pods_in_use*3>"}}}'
      - kubectl -n <namespace> delete resourcequota compute
  cpu:
    draw: {quota: [team-budget, cost-cap, finops]}
    steps:
      - create: {kind: ResourceQuota, metadata: {name: <quota>}, spec: {hard: {requests.cpu: <millicores_in_use*0.4>m}}}
      - {pods: delete}
    causes: [{object: resourcequota/<quota>, field: [spec.hard.requests.cpu, spec.hard]}]
    symptom: *exceeded
    repairs:
      - kubectl -n <namespace> delete resourcequota <quota>
      - kubectl -n <namespace> patch resourcequota <quota> -p '{"spec":{"hard":{"requests.cpu":"<millicores_in_use*3>m"}}}'
  memory:
    steps:
      - {patch: resourcequota/compute, to: {spec: {hard: {requests.memory: <memory_mb_in_use*0.4>Mi}}}}
      - {pods: delete}
    causes: [{object: resourcequota/compute, field: [spec.hard.requests.memory, spec.hard]}]
    symptom: *exceeded
    repairs:
      - kubectl -n <namespace> patch resourcequota compute -p '{"spec":{"hard":{"requests.memory":"<memory_mb_in_use*3>Mi"}}}'
  limit_range:
    held_out: true
    steps:
      - create: {kind: LimitRange, metadata: {name: sizes}, spec: {limits: [{type: Container, max: {memory: <memory_mb*0.5>Mi}}]}}
      - {pods: delete}
    causes:
      - {object: limitrange/sizes, field: [spec.limits.max.memory, spec.limits.max, spec.limits]}
      - {field: container.resources.limits.memory}
    symptom:
      run: kubectl -n <namespace> get events --field-selector type=Warning
      shows: maximum memory usage per Container
    repairs:
      - kubectl -n <namespace> delete limitrange sizes
