summary: A node's kubelet has stopped, and a database's pod is stranded there.
group: node
target: {kinds: [database], runtimes: [postgres, mysql, mongodb], replicas: [1, 1]}
variants:
  stopped:
    steps: [{node: {stop: [kubelet]}}]
    causes: [{object: node/<node>}]
    symptom:
      run: kubectl get nodes
      shows: NotReady
    repairs:
      - ssh <node> sudo systemctl start kubelet
      - kubectl cordon <node> && kubectl delete pods -A --field-selector spec.nodeName=<node> --force --grace-period=0
