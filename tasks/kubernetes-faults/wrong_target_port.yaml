summary: A Service sends its traffic to a port on which nothing listens.
group: routing
target: {kinds: [service, gateway, database]}
variants:
  number:
    steps:
      - {patch: service/<service_name>, to: [{op: replace, path: /spec/ports/0/targetPort, value: <port+1>}]}
    causes: &causes [{object: service/<service_name>, field: [spec.ports.targetPort, spec.ports]}]
    symptom:
      run: kubectl -n <namespace> get endpoints <service_name>
      shows: ":<port+1>"
    repairs: &repairs
      - kubectl -n <namespace> patch service <service_name> --type json -p '[{"op":"replace","path":"/spec/ports/0/targetPort","value":<port>}]'
      - kubectl -n <namespace> delete service <service_name> && kubectl -n <namespace> apply -f - <<< '<service_manifest>'
  name:
    held_out: true
    steps:
      - {patch: service/<service_name>, to: [{op: replace, path: /spec/ports/0/targetPort, value: web}]}
    causes: *causes
    symptom:
      run: kubectl -n <namespace> get endpoints <service_name>
      shows: none
    repairs: *repairs
  service_port:
    held_out: true
    target: {kinds: [service]}
    steps:
      - {patch: service/<service_name>, to: [{op: replace, path: /spec/ports/0/port, value: <service_port+2>}]}
    causes: [{object: service/<service_name>, field: [spec.ports.port, spec.ports]}]
    symptom:
      run: kubectl -n <namespace> get service <service_name>
      shows: <port+2>/TCP
    repairs:
      - kubectl -n <namespace> patch service <service_name> --type json -p '[{"op":"replace","path":"/spec/ports/0/port","value":<service_port>}]'
