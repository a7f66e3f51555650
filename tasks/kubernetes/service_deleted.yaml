summary: A Service is gone, so its name no longer resolves.
group: routing
target: {kinds: [service, database], called_by: {}}
variants:
  deleted:
    steps:
      - {delete: service/<service>}
    causes: [{object: service/<service>}]
    symptom:
      run: kubectl -n <namespace> logs -l <selector>=<peer_service> --tail 100
      shows: no such host
    repairs:
      - kubectl -n <namespace> apply -f - <<< '<service_manifest>'
      - kubectl -n <namespace> create service clusterip <service> --tcp=<port> && kubectl -n <namespace> set selector service <service> <selector>=<service>
