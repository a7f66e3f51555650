summary: A container is throttled, because its CPU limit is below what its traffic needs.
group: resources
variants:
  throttled:
    steps:
      - container: {resources: {limits: {cpu: <used_millicores*0.55>m}, requests: {cpu: <used_millicores*0.55>m}}}
        redeploy: true
    causes: [{field: [container.resources.limits.cpu, container.resources.limits]}]
    symptom:
      run: curl -sG $PROMETHEUS_URL/api/v1/query --data-urlencode 'query=rate(container_cpu_cfs_throttled_periods_total{container="<service>"}[1m]) > 3'
      shows: <service>
    repairs:
      - kubectl -n <namespace> rollout undo <workload>
      - kubectl -n <namespace> set resources <workload> --limits=cpu=<millicores*1.5>m
