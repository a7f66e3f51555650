summary: A Service is gone, so its name no longer resolves.
group: routing
target: {kinds: [service, database], called_by: {}}
variants:
  deleted:
    steps:
      - {delete: service/<service_name>}
    causes: [{object: service/<service_name>}]
    symptom:
      run: kubectl -n <namespace> logs -l <selector>=<peer_selected> --tail 100
      shows: no such host
    repairs:
      - kubectl -n <namespace> apply -f - <<< '<service_manifest>'
      - kubectl -n <namespace> create service clusterip <service_name> --tcp=<service_port>:<port> && kubectl -n <namespace> set selector service <service_name> <selector>=<selected>
