summary: A NetworkPolicy drops the connections of a service's pods.
group: network
variants:
  ingress:
    target: {kinds: [service], called_by: {}}
    draw: &name {policy: [<service>-lockdown, restrict-<service>, <service>-access]}
    steps:
      - create:
          kind: NetworkPolicy
          metadata: {name: <policy>}
          spec:
            podSelector: &own {matchLabels: {<selector>: <selected>}}
            ingress: [{from: [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: monitoring}}}]}]
    causes: &ingress [{object: networkpolicy/<policy>, field: [spec.ingress, spec.podSelector, spec.policyTypes]}]
    symptom: &timeouts
      run: kubectl -n <namespace> logs -l <selector>=<peer_selected> --tail 100
      shows: (?i)time|deadline|no answer
    repairs: &open
      - kubectl -n <namespace> delete networkpolicy <policy>
      - kubectl -n <namespace> patch networkpolicy <policy> --type json -p '[{"op":"add","path":"/spec/ingress/-","value":{"from":[{"podSelector":{}}]}}]'
  egress:
    target: {calls: {kinds: [service, database]}}
    draw: *name
    steps:
      - create:
          kind: NetworkPolicy
          metadata: {name: <policy>}
          spec: {podSelector: *own, policyTypes: [Egress], egress: [{to: [{podSelector: {}}]}]}
    causes: [{object: networkpolicy/<policy>, field: [spec.egress, spec.podSelector, spec.policyTypes]}]
    symptom:
      run: kubectl -n <namespace> logs -l <selector>=<selected> --tail 100
      shows: no answer from 10.96.0.10
    repairs:
      - kubectl -n <namespace> patch networkpolicy <policy> --type json -p '[{"op":"add","path":"/spec/egress/-","value":{"ports":[{"port":53,"protocol":"UDP"}]}}]'
      - kubectl -n <namespace> delete networkpolicy <policy>
  wrong_port:
    held_out: true
    target: {kinds: [service], called_by: {}}
    draw: *name
    steps:
      - create:
          kind: NetworkPolicy
          metadata: {name: <policy>}
          spec: {podSelector: *own, ingress: [{from: [{podSelector: {}}], ports: [{port: <port+1>}]}]}
    causes: *ingress
    symptom: *timeouts
    repairs: *open
