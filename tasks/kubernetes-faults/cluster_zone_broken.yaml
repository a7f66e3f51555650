summary: CoreDNS no longer answers for the cluster's own names.
group: dns
target: {calls: {kinds: [service]}}
variants:
  whole_zone:
    steps:
      - patch: kube-system/configmap/coredns
        to:
          data:
            Corefile: |-
              .:53 {
                  template ANY ANY svc.cluster.local {
                     rcode NXDOMAIN
                  }
              <corefile>
    causes: &corefile [{object: kube-system/configmap/coredns, field: data.Corefile}]
    symptom: &no_host
      run: kubectl -n <namespace> logs -l <selector>=<selected> --tail 100
      shows: no such host
    repairs: &repairs
      - |-
        kubectl -n kube-system create configmap coredns --dry-run=client -o yaml --from-literal=Corefile='.:53 {
        <corefile>' | kubectl replace -f -
  one_name:
    held_out: true
    steps:
      - patch: kube-system/configmap/coredns
        to:
          data:
            Corefile: |-
              .:53 {
                  rewrite name <peer_service_name>.<namespace>.svc.cluster.local <peer_service_name>.staging.svc.cluster.local
              <corefile>
    causes: *corefile
    symptom: *no_host
    repairs: *repairs
  no_servers:
    steps:
      - {patch: kube-system/deployment/coredns, to: {spec: {replicas: 0}}}
    causes: [{object: kube-system/deployment/coredns, field: spec.replicas}]
    symptom:
      run: kubectl -n kube-system get endpoints kube-dns
      shows: none
    repairs:
      - kubectl -n kube-system scale deployment/coredns --replicas=2
