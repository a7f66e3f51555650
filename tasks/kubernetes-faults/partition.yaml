summary: Two services cannot reach each other, or a whole node's network is bad.
group: network
variants:
  between_services:
    restart_repairs: true
    target: {replicas: [1, 2], calls: {kinds: [service, database]}}
    steps:
      - {inside: {drops: [<peer_cluster_ip>]}}
    causes: [{}]
    symptom:
      run: kubectl -n <namespace> exec <pod> -- iptables -S
      shows: DROP
    repairs:
      - kubectl -n <namespace> exec <pod> -- iptables -F
      - kubectl -n <namespace> delete pod <pod>
  node:
    steps:
      - {node: {delay_s: [0.3, 0.8]}}
    causes: [{object: node/<node>}]
    symptom:
      run: ssh <node> tc qdisc show
      shows: delay
    repairs:
      - ssh <node> sudo tc qdisc del dev eth0 root
