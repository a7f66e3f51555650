summary: A rollout takes all the old pods away first, and the new ones never become ready.
group: replicas
variants:
  all_unavailable:
    steps:
      - workload: {spec: {strategy: {rollingUpdate: {maxUnavailable: 100%, maxSurge: 0}}}}
        pod:
          initContainers: [{name: warm-up, image: "busybox:1.37", command: [sleep, infinity]}]
    causes: [{field: [spec.strategy.rollingUpdate.maxUnavailable, spec.strategy.rollingUpdate, spec.strategy, pod.initContainers]}]
    symptom:
      run: kubectl -n <namespace> get pods -l <selector>=<selected>
      shows: "Init:0/1"
    repairs:
      - kubectl -n <namespace> patch <workload> -p '{"spec":{"strategy":{"rollingUpdate":{"maxUnavailable":"25%","maxSurge":"25%"}}}}' && kubectl -n <namespace> rollout undo <workload>
      - kubectl -n <namespace> patch <workload> -p '{"spec":{"strategy":{"rollingUpdate":{"maxUnavailable":0,"maxSurge":1}},"template":{"spec":{"initContainers":null}}}}'
