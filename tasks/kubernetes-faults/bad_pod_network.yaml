summary: One pod's traffic is delayed or lost, so its callers are slow while it is quick itself.
group: network
target: {kinds: [service], replicas: [1, 3]}
variants:
  delay:
    restart_repairs: true
    steps:
      - {inside: {delay_s: [0.6, 1.2]}}
    causes: [{}]
    symptom:
      run: kubectl -n <namespace> exec <pod> -- tc qdisc show
      shows: delay
    repairs: &repairs
      - kubectl -n <namespace> exec <pod> -- tc qdisc del dev eth0 root
      - kubectl -n <namespace> delete pod <pod>
  loss:
    restart_repairs: true
    steps:
      - {inside: {loss: [0.25, 0.4]}}
    causes: [{}]
    symptom:
      run: kubectl -n <namespace> exec <pod> -- tc qdisc show
      shows: loss
    repairs: *repairs
