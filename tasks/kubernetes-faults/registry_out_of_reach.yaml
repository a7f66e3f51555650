summary: An image cannot be pulled, because its registry is unknown or will not let the node in.
group: start-up
variants:
  host:
    draw: {mirror: [mirror.internal.example, registry-eu.corp.example, cache.images.example]}
    steps:
      - {container: {image: "<mirror>/<service>:v1.0.0"}, redeploy: true}
    causes: [{field: container.image}]
    symptom:
      run: kubectl -n <namespace> get events --field-selector type=Warning
      shows: no such host
    repairs:
      - kubectl -n <namespace> rollout undo <workload>
      - kubectl -n <namespace> set image <workload> <container>=<image>
  no_secret:
    steps:
      - {pod: {imagePullSecrets: null}, redeploy: true}
    causes: [{field: pod.imagePullSecrets}]
    symptom: &unauthorized
      run: kubectl -n <namespace> get events --field-selector type=Warning
      shows: 401 Unauthorized
    repairs:
      - kubectl -n <namespace> rollout undo <workload>
      - >-
        kubectl -n <namespace> patch serviceaccount default -p '{"imagePullSecrets":[{"name":"<pull_secret>"}]}'
        && kubectl -n <namespace> delete pods -l <selector>=<selected>
  misnamed_secret:
    held_out: true
    steps:
      - {pod: {imagePullSecrets: [{$patch: replace}, {name: <pull_secret>-v2}]}, redeploy: true}
    causes: [{field: pod.imagePullSecrets}, {object: secret/<pull_secret>-v2}]
    symptom: *unauthorized
    repairs:
      - kubectl -n <namespace> rollout undo <workload>
      - kubectl -n <namespace> create secret docker-registry <pull_secret>-v2 --docker-server=<registry> --docker-username=<registry_user> --docker-password=<registry_password>
