summary: A node is short of disk, or believes that it is, and evicts the pods that must run there.
group: node
target: {replicas: [1, 2]}
variants:
  threshold:
    steps:
      - &pinned {pod: {nodeSelector: {kubernetes.io/hostname: <node>}}, redeploy: true}
      - {node: {least_free_disk: [0.7, 0.85]}}
    causes: [{object: node/<node>}]
    symptom: &pressure
      run: kubectl describe node <node>
      shows: KubeletHasDiskPressure
    repairs:
      - ssh <node> "sudo sed -i 's/nodefs.available.*/nodefs.available\x3a \"10%\"/' /var/lib/kubelet/config.yaml && sudo systemctl restart kubelet"
      - kubectl -n <namespace> rollout undo <workload>
  full_disk:
    steps:
      - *pinned
      - {node: {large_files: {/var/log/debug-capture.pcap: [0.55, 0.6]}}}
    causes: [{object: node/<node>}]
    symptom: *pressure
    repairs:
      - ssh <node> sudo rm /var/log/debug-capture.pcap
      - kubectl -n <namespace> rollout undo <workload>
