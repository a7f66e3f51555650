summary: A healthy service is killed again and again by its liveness probe.
group: probes
variants:
  path:
    draw: {wrong: [/alive, /api/health, /livez/ping]}
    steps:
      - {container: {livenessProbe: {httpGet: {path: <wrong>}}}}
    causes: [{field: [container.livenessProbe.httpGet.path, container.livenessProbe.httpGet, container.livenessProbe]}]
    symptom: &killed
      run: kubectl -n <namespace> get events --field-selector type=Warning
      shows: Liveness probe failed
    repairs:
      - kubectl -n <namespace> rollout undo <workload>
      - kubectl -n <namespace> patch <workload> -p '{"spec":{"template":{"spec":{"containers":[{"name":"<container>","livenessProbe":{"httpGet":{"path":"<live_path>"}}}]}}}}'
  port:
    steps:
      - {container: {livenessProbe: {httpGet: {port: <port+1000>}}}, redeploy: true}
    causes: [{field: [container.livenessProbe.httpGet.port, container.livenessProbe.httpGet, container.livenessProbe]}]
    symptom: *killed
    repairs:
      - kubectl -n <namespace> rollout undo <workload>
      - kubectl -n <namespace> patch <workload> -p '{"spec":{"template":{"spec":{"containers":[{"name":"<container>","livenessProbe":{"httpGet":{"port":<port>}}}]}}}}'
