summary: An old NetworkPolicy keeps out pods with some label, and now a caller has been given that label.
group: network
target: {kinds: [service], called_by: {kinds: [service]}}
rivals: [pauses]
variants:
  ingress:
    hardness: [pair]
    draw: {label: [data-class, exposure, track], value: [restricted, partner, trial]}
    steps:
      - long_ago: true
        create:
          kind: NetworkPolicy
          metadata: {name: <service>-access}
          spec:
            podSelector: {matchLabels: {<selector>: <selected>}}
            ingress: [{from: [{namespaceSelector: {}, podSelector: {matchExpressions: [{key: <label>, operator: NotIn, values: [<value>]}]}}]}]
      - {workload: {spec: {template: {metadata: {labels: {<label>: <value>}}}}}, of: peer}
    causes:
      - {object: networkpolicy/<service>-access, field: [spec.ingress, spec.podSelector]}
      - {field: [spec.template.metadata.labels.<label>, spec.template.metadata.labels], of: peer}
    rises: 'sum(rate(client_request_duration_seconds_count{peer="<service>", outcome="timeout"}[4m]))'
    symptom: {run: "kubectl -n <namespace> get networkpolicy <service>-access -o yaml", shows: <value>}
    evidence: [{run: "kubectl -n <namespace> get pods -l <selector>=<peer_selected> --show-labels", shows: <label>=<value>}]
    repairs:
      - kubectl -n <namespace> patch <peer_workload> -p '{"spec":{"template":{"metadata":{"labels":{"<label>":null}}}}}'
      - kubectl -n <namespace> patch networkpolicy <service>-access --type json -p '[{"op":"remove","path":"/spec/ingress/0/from/0/podSelector"}]'
