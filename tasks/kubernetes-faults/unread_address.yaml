summary: An address was changed long ago and no pod read it, until one was replaced. Restarting the rest spreads the failure.
group: config
target: {kinds: [service], replicas: [3, 1000], calls: {kinds: [service]}}
rivals: [tenant_errors, zone_errors]
variants:
  one_pod:
    hardness: [latent, partial, hazard]
    steps:
      - {settings: {<address_variable>: "<peer_service_name>:<peer_service_port+1>"}, long_ago: true, unread: true}
      - {pods: delete one}
    causes: [{setting: <address_variable>}]
    rises: 'max(sum by (pod) (rate(<histogram>_count{<job_label>="<job>", <status_label>=~"5.."}[4m])))'
    symptom: {run: "kubectl -n <namespace> get <settings> -o yaml --show-managed-fields", shows: ":<peer_service_port+1>"}
    repairs:
      - >-
        kubectl -n <namespace> patch <settings> -p '{"data":{"<address_variable>":"<address>"}}'
        && kubectl -n <namespace> rollout restart <workload>
