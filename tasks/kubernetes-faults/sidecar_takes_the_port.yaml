summary: Two containers of one pod listen on the same port.
group: start-up
variants:
  sidecar:
    draw: {sidecar: [proxy, telemetry, auth-gateway]}
    steps:
      - redeploy: true
        pod:
          containers:
            - {name: <sidecar>, image: "envoyproxy/envoy:v1.35.1", env: [{name: PORT, value: "<port>"}], ports: [{containerPort: <port>}]}
    causes: [{field: [pod.containers.<sidecar>, pod.containers.ports, pod.containers.env.PORT, pod.containers]}]
    symptom:
      run: kubectl -n <namespace> logs -l <selector>=<selected> -c <sidecar>
      shows: address already in use
    repairs:
      - kubectl -n <namespace> rollout undo <workload>
      - kubectl -n <namespace> set env <workload> -c <sidecar> PORT=15001
