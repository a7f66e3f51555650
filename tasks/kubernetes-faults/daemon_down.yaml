summary: The container runtime or a part of the control plane has stopped, so new pods never start.
group: node
variants:
  runtime:
    target: {replicas: [1, 3]}
    steps:
      - {node: {stop: [containerd]}}
      - {pod: {nodeSelector: {kubernetes.io/hostname: <node>}}, redeploy: true}
    causes: [{object: node/<node>}]
    symptom:
      run: kubectl -n <namespace> get events --field-selector type=Warning
      shows: FailedCreatePodSandBox
    repairs:
      - ssh <node> sudo systemctl start containerd
      - kubectl cordon <node> && kubectl -n <namespace> rollout undo <workload>
  scheduler:
    steps:
      - {node: {name: <control_plane>, stop: [kube-scheduler]}}
      - {pods: delete}
    causes: &control [{object: node/<control_plane>}]
    symptom:
      run: kubectl -n <namespace> get pods -l <selector>=<selected>
      shows: Pending
    repairs:
      - ssh <control_plane> sudo systemctl start kube-scheduler
  controller_manager:
    held_out: true
    steps:
      - {node: {name: <control_plane>, stop: [kube-controller-manager]}}
      - {pods: delete}
    causes: *control
    symptom:
      run: kubectl -n <namespace> get pods -l <selector>=<selected>
      shows: No resources found
    repairs:
      - ssh <control_plane> sudo systemctl start kube-controller-manager
