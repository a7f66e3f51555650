summary: The Ingress sends one of the users' paths to a backend that cannot answer it.
group: routing
target: {kinds: [service]}
variants:
  other_service:
    steps:
      - patch: ingress/<ingress>
        to:
          - {op: add, path: /spec/rules/0/http/paths/0, value: {path: <path>, pathType: Exact, backend: {service: {name: <service_name>, port: {number: <service_port>}}}}}
    causes: &rules [{object: ingress/<ingress>, field: [spec.rules.http.paths.backend, spec.rules.http.paths, spec.rules]}]
    symptom:
      run: kubectl -n ingress-nginx logs deployment/ingress-nginx-controller --tail 100
      shows: 404 Not Found
    repairs: &repairs
      - kubectl -n <namespace> patch ingress <ingress> --type json -p '[{"op":"remove","path":"/spec/rules/0/http/paths/0"}]'
      - kubectl -n <namespace> patch ingress <ingress> --type json -p '[{"op":"replace","path":"/spec/rules/0/http/paths/0/backend/service","value":{"name":"<gateway>","port":{"number":<gateway_port>}}}]'
  no_such_service:
    held_out: true
    steps:
      - patch: ingress/<ingress>
        to:
          - {op: add, path: /spec/rules/0/http/paths/0, value: {path: <path>, pathType: Exact, backend: {service: {name: <gateway>-next, port: {number: <gateway_port>}}}}}
    causes: *rules
    symptom:
      run: kubectl -n ingress-nginx logs deployment/ingress-nginx-controller --tail 100
      shows: was not found
    repairs: *repairs
