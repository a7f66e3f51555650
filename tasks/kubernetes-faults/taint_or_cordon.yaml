summary: The only node that a pod may go to has been closed to it.
group: scheduling
target: {replicas: [1, 3]}
variants:
  taint:
    draw: {key: [maintenance, dedicated, platform.example/draining]}
    steps:
      - {patch: node/<node>, to: {spec: {taints: [{key: <key>, value: "true", effect: NoSchedule}]}}}
      - {pod: {nodeSelector: {kubernetes.io/hostname: <node>}}, redeploy: true}
    causes:
      - {object: node/<node>, field: spec.taints}
      - {field: [pod.tolerations, pod.nodeSelector]}
    symptom:
      run: kubectl -n <namespace> get events --field-selector type=Warning
      shows: "untolerated taint {<key>"
    repairs:
      - kubectl taint node <node> <key>-
      - kubectl -n <namespace> patch <workload> -p '{"spec":{"template":{"spec":{"tolerations":[{"key":"<key>","operator":"Exists"}]}}}}'
  cordon:
    steps:
      - {patch: node/<node>, to: {spec: {unschedulable: true}}}
      - {pod: {nodeSelector: {kubernetes.io/hostname: <node>}}, redeploy: true}
    causes:
      - {object: node/<node>, field: [spec.unschedulable, spec.taints]}
      - {field: pod.nodeSelector}
    symptom:
      run: kubectl -n <namespace> get events --field-selector type=Warning
      shows: were unschedulable
    repairs:
      - kubectl uncordon <node>
      - kubectl -n <namespace> rollout undo <workload>
