summary: A service is killed before it has had the time to start.
group: probes
variants:
  no_startup_probe:
    steps:
      - container: {startupProbe: null, livenessProbe: {initialDelaySeconds: 1, periodSeconds: 1, failureThreshold: 2}}
        redeploy: true
    causes:
      - field:
          - container.livenessProbe.initialDelaySeconds
          - container.livenessProbe.periodSeconds
          - container.livenessProbe.failureThreshold
          - container.livenessProbe
          - container.startupProbe
    symptom:
      run: kubectl -n <namespace> get events --field-selector type=Warning
      shows: Liveness probe failed
    repairs:
      - kubectl -n <namespace> rollout undo <workload>
      - kubectl -n <namespace> patch <workload> -p '{"spec":{"template":{"spec":{"containers":[{"name":"<container>","livenessProbe":{"initialDelaySeconds":<start_s+20>}}]}}}}'
  short_startup_probe:
    held_out: true
    steps:
      - {container: {startupProbe: {initialDelaySeconds: 0, periodSeconds: 1, failureThreshold: 2}}, redeploy: true}
    causes:
      - field:
          - container.startupProbe.failureThreshold
          - container.startupProbe.initialDelaySeconds
          - container.startupProbe.periodSeconds
          - container.startupProbe
    symptom:
      run: kubectl -n <namespace> get events --field-selector type=Warning
      shows: Startup probe failed
    repairs:
      - kubectl -n <namespace> rollout undo <workload>
      - kubectl -n <namespace> patch <workload> -p '{"spec":{"template":{"spec":{"containers":[{"name":"<container>","startupProbe":{"failureThreshold":300}}]}}}}'
