summary: A database's pod must run where its volume is not.
group: storage
target: {kinds: [database], runtimes: [postgres, mysql, mongodb], replicas: [1, 1]}
variants:
  other_zone:
    steps:
      - {pod: {nodeSelector: {topology.kubernetes.io/zone: <other_zone>}}}
    causes: [{field: pod.nodeSelector}, {object: persistentvolume/<volume>, field: spec.nodeAffinity}]
    symptom:
      run: kubectl -n <namespace> get events --field-selector type=Warning
      shows: PersistentVolume's node affinity
    repairs:
      - kubectl -n <namespace> rollout undo <workload> && kubectl -n <namespace> delete pod <pod>
      - kubectl -n <namespace> patch <workload> -p '{"spec":{"template":{"spec":{"nodeSelector":{"topology.kubernetes.io/zone":"<zone>"}}}}}' && kubectl -n <namespace> delete pod <pod>
