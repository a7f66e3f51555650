summary: A service runs, but is never ready, so it gets no traffic.
group: probes
variants:
  path:
    draw: {wrong: [/healthcheck, /api/ready, /_status]}
    steps:
      - {container: {readinessProbe: {httpGet: {path: <wrong>}}}, redeploy: true}
    causes: [{field: [container.readinessProbe.httpGet.path, container.readinessProbe.httpGet, container.readinessProbe]}]
    symptom:
      run: kubectl -n <namespace> get events --field-selector type=Warning
      shows: "Readiness probe failed.* 404"
    repairs:
      - kubectl -n <namespace> rollout undo <workload>
      - kubectl -n <namespace> patch <workload> -p '{"spec":{"template":{"spec":{"containers":[{"name":"<container>","readinessProbe":{"httpGet":{"path":"<live_path>"}}}]}}}}'
  port:
    steps:
      - {container: {readinessProbe: {httpGet: {port: <port+1>}}}, redeploy: true}
    causes: [{field: [container.readinessProbe.httpGet.port, container.readinessProbe.httpGet, container.readinessProbe]}]
    symptom:
      run: kubectl -n <namespace> get events --field-selector type=Warning
      shows: "Readiness probe failed.* refused"
    repairs:
      - kubectl -n <namespace> rollout undo <workload>
      - kubectl -n <namespace> patch <workload> -p '{"spec":{"template":{"spec":{"containers":[{"name":"<container>","readinessProbe":{"httpGet":{"port":"http"}}}]}}}}'
  flag:
    held_out: true
    steps:
      - {behaviour: {setting: <flag>, unready: true, says: "WARN readiness check failed: a feature's warm-up has not finished"}}
      - {patch: configmap/<flags>, to: {data: {<flag>: "on"}}}
    causes: [{object: configmap/<flags>, field: data.<flag>}]
    symptom:
      run: kubectl -n <namespace> get events --field-selector type=Warning
      shows: "Readiness probe failed.* 503"
    repairs:
      - kubectl -n <namespace> patch configmap <flags> -p '{"data":{"<flag>":"off"}}'
