summary: A pod looks names up somewhere that does not know the cluster's.
group: dns
target: {calls: {kinds: [service, database]}}
variants:
  outside_servers:
    steps:
      - {pod: {dnsPolicy: None, dnsConfig: {nameservers: [8.8.8.8]}}, redeploy: true}
    causes: [{field: [pod.dnsPolicy, pod.dnsConfig]}]
    symptom: &no_host
      run: kubectl -n <namespace> logs -l <selector>=<selected> --tail 100
      shows: no such host
    repairs: &repairs
      - kubectl -n <namespace> rollout undo <workload>
      - kubectl -n <namespace> patch <workload> -p '{"spec":{"template":{"spec":{"dnsPolicy":"ClusterFirst","dnsConfig":null}}}}'
  node_resolver:
    held_out: true
    steps:
      - {pod: {dnsPolicy: Default}, redeploy: true}
    causes: [{field: pod.dnsPolicy}]
    symptom: *no_host
    repairs: *repairs
