summary: Demand has grown, and the autoscaler that should meet it is blind or held back.
group: replicas
target: {kinds: [service], replicas: [1, 3], called_by: {}}
variants:
  blind:
    steps:
      - long_ago: true
        create:
          kind: HorizontalPodAutoscaler
          metadata: {name: <service>}
          spec:
            scaleTargetRef: &target {apiVersion: apps/v1, kind: Deployment, name: <service>}
            minReplicas: <replicas>
            maxReplicas: <replicas*4>
            metrics: &metrics [{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 60}}}]
      - {container: {resources: {requests: {cpu: "0"}}}, redeploy: true}
      - &demand {behaviour: {levers: {direct_load: [1.1, 1.3]}, at: service}, of: peer}
    causes:
      - {field: [container.resources.requests.cpu, container.resources.requests]}
      - {object: horizontalpodautoscaler/<service>, field: spec.metrics}
    symptom:
      run: kubectl -n <namespace> get events --field-selector type=Warning
      shows: FailedGetResourceMetric
    repairs:
      - kubectl -n <namespace> rollout undo <workload>
      - kubectl -n <namespace> patch hpa <service> -p '{"spec":{"minReplicas":<replicas*3>}}'
  capped:
    steps:
      - create:
          kind: HorizontalPodAutoscaler
          metadata: {name: <service>}
          spec: {scaleTargetRef: *target, minReplicas: 1, maxReplicas: <replicas>, metrics: *metrics}
      - *demand
    causes: [{object: horizontalpodautoscaler/<service>, field: spec.maxReplicas}]
    symptom:
      run: kubectl -n <namespace> describe hpa <service>
      shows: TooManyReplicas
    repairs:
      - kubectl -n <namespace> patch hpa <service> -p '{"spec":{"maxReplicas":<replicas*4>}}'
      - kubectl -n <namespace> delete hpa <service> && kubectl -n <namespace> scale <workload> --replicas=<replicas*3>
