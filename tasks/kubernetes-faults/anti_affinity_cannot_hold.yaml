summary: A pod's rules about its neighbours leave it no node.
group: scheduling
variants:
  from_everyone:
    steps:
      - redeploy: true
        pod:
          affinity:
            podAntiAffinity:
              requiredDuringSchedulingIgnoredDuringExecution:
                - topologyKey: topology.kubernetes.io/zone
                  labelSelector: {matchExpressions: [{key: <selector>, operator: Exists}]}
    causes: [{field: [pod.affinity.podAntiAffinity, pod.affinity]}]
    symptom:
      run: kubectl -n <namespace> get events --field-selector type=Warning
      shows: didn't match pod anti-affinity rules
    repairs:
      - kubectl -n <namespace> rollout undo <workload>
      - kubectl -n <namespace> patch <workload> -p '{"spec":{"template":{"spec":{"affinity":{"podAntiAffinity":null}}}}}'
  beside_nobody:
    held_out: true
    steps:
      - redeploy: true
        pod:
          affinity:
            podAffinity:
              requiredDuringSchedulingIgnoredDuringExecution:
                - {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {<selector>: <selected>-cache-v2}}}
    causes: [{field: [pod.affinity.podAffinity, pod.affinity]}]
    symptom:
      run: kubectl -n <namespace> get events --field-selector type=Warning
      shows: didn't match pod affinity rules
    repairs:
      - kubectl -n <namespace> rollout undo <workload>
