summary: A Service answers only callers on the nodes of its own pods.
group: routing
target: {kinds: [service, database], replicas: [1, 2], called_by: {replicas: [2, 1000]}}
variants:
  local:
    steps:
      - {patch: service/<service_name>, to: {spec: {internalTrafficPolicy: Local}}}
    causes: [{object: service/<service_name>, field: spec.internalTrafficPolicy}]
    symptom:
      run: kubectl -n <namespace> describe service <service_name>
      shows: "Internal Traffic Policy: +Local"
    repairs:
      - kubectl -n <namespace> patch service <service_name> -p '{"spec":{"internalTrafficPolicy":"Cluster"}}'
      - kubectl -n <namespace> delete service <service_name> && kubectl -n <namespace> apply -f - <<< '<service_manifest>'
