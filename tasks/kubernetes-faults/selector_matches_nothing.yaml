summary: A Service's selector matches none of its pods.
group: routing
target: {kinds: [service, gateway, database]}
variants:
  value:
    draw: {ending: [-v2, -api, -blue]}
    steps:
      - {patch: service/<service_name>, to: {spec: {selector: {<selector>: <selected><ending>}}}}
    causes: &causes [{object: service/<service_name>, field: spec.selector}, {field: spec.template.metadata.labels}]
    symptom: &empty
      run: kubectl -n <namespace> get endpoints <service_name>
      shows: none
    repairs:
      - kubectl -n <namespace> set selector service <service_name> <selector>=<selected>
      - kubectl -n <namespace> delete service <service_name> && kubectl -n <namespace> apply -f - <<< '<service_manifest>'
  extra_label:
    steps:
      - {patch: service/<service_name>, to: {spec: {selector: {track: stable}}}}
    causes: *causes
    symptom: *empty
    repairs:
      - kubectl -n <namespace> patch service <service_name> -p '{"spec":{"selector":{"track":null}}}'
      - kubectl -n <namespace> patch <workload> -p '{"spec":{"template":{"metadata":{"labels":{"track":"stable"}}}}}'
