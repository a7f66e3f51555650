summary: A proxy that was added for an experiment aborts or garbles a service's answers.
group: code
target: {kinds: [service]}
variants:
  aborted:
    steps:
      - build: {image: "ghcr.io/platform/traffic-shaper:v0.9.2", description: [Abort a share of responses when asked to], levers: {exception: [0.4, 0.7]}}
      - &sidecar
        redeploy: true
        pod: {containers: [{name: shaper, image: "ghcr.io/platform/traffic-shaper:v0.9.2"}]}
    causes: &causes [{field: [pod.containers.shaper, pod.containers]}]
    symptom: &two
      run: kubectl -n <namespace> get pods -l <selector>=<selected>
      shows: 2/2
    repairs: &repairs
      - kubectl -n <namespace> rollout undo <workload>
      - kubectl -n <namespace> patch <workload> -p '{"spec":{"template":{"spec":{"containers":[{"name":"shaper","$patch":"delete"}]}}}}'
  garbled:
    held_out: true
    steps:
      - build: {image: "ghcr.io/platform/traffic-shaper:v0.9.2", description: [Rewrite response bodies when asked to], levers: {bad_payload: [0.4, 0.7]}}
      - *sidecar
    causes: *causes
    symptom: *two
    repairs: *repairs
