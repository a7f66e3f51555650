summary: A store has more clients or more messages than it can take.
group: data
variants:
  connection_limit:
    target: {kinds: [database], runtimes: [mysql], called_by: {}}
    steps:
      - {behaviour: {levers: {stall: [0.01, 0.02]}}}  # Its statements have always been a little slow.
      - {store: {settings: {max_connections: 1}}}
    causes: [{}]
    symptom:
      run: kubectl -n <namespace> exec <pod> -- mysql -e "SHOW VARIABLES LIKE 'max_connections'"
      shows: "\\b1\\b"
    repairs:
      - kubectl -n <namespace> exec <pod> -- mysql -e "SET GLOBAL max_connections = <threads>"
  producing_sidecar:
    target: {kinds: [service], replicas: [1, 3], calls: {kinds: [broker, database]}}
    steps:
      - build: {image: "ghcr.io/platform/event-mirror:v0.4.0", description: [Write a copy of every event], levers: {direct_load: [1.4, 2]}, at: peer}
      - redeploy: true
        pod: {containers: [{name: mirror, image: "ghcr.io/platform/event-mirror:v0.4.0", env: [{name: TARGET, value: "<peer_service_name>:<peer_service_port>"}]}]}
    causes: [{field: [pod.containers.mirror, pod.containers]}]
    symptom:
      run: kubectl -n <namespace> top pods -l <selector>=<peer_selected>
      shows: " \\d{3,}m "
    repairs:
      - kubectl -n <namespace> rollout undo <workload>
      - kubectl -n <namespace> patch <workload> -p '{"spec":{"template":{"spec":{"containers":[{"name":"mirror","$patch":"delete"}]}}}}'
