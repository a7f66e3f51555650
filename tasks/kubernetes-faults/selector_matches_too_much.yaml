summary: A stranger is among a Service's endpoints, and fails its share of the calls.
group: routing
target: {kinds: [service], replicas: [1, 3]}
variants:
  shared_label:
    steps:
      - create:
          kind: Deployment
          metadata: {name: <service>-docs}
          spec:
            replicas: 2
            selector: {matchLabels: {site: <service>-docs}}
            template:
              metadata: {labels: {site: <service>-docs, team: <service>}}
              spec: {containers: [{name: nginx, image: "nginx:1.29", env: [{name: PORT, value: "8099"}]}]}
      - {workload: {spec: {template: {metadata: {labels: {team: <service>}}}}}, redeploy: true}
      - {patch: service/<service_name>, to: [{op: replace, path: /spec/selector, value: {team: <service>}}]}
    causes:
      - {object: service/<service_name>, field: spec.selector}
      - {object: deployment/<service>-docs, field: spec.template.metadata.labels}
    symptom:
      run: kubectl -n <namespace> get endpoints <service_name> -o yaml
      shows: <service>-docs
    repairs:
      - kubectl -n <namespace> set selector service <service_name> <selector>=<selected>
      - kubectl -n <namespace> patch deployment <service>-docs -p '{"spec":{"template":{"metadata":{"labels":{"team":null}}}}}'
