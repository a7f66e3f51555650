summary: A pod needs a ConfigMap, a Secret or a key that is not there.
group: start-up
variants:
  config_map:
    steps:
      - {container: {env: [{name: REGION, valueFrom: {configMapKeyRef: {name: <service>-region, key: region}}}]}, redeploy: true}
    causes: [{object: configmap/<service>-region}, {field: container.env.REGION}]
    symptom: &config
      run: kubectl -n <namespace> get pods -l <selector>=<selected>
      shows: CreateContainerConfigError
    repairs:
      - kubectl -n <namespace> create configmap <service>-region --from-literal=region=eu-west-1
      - kubectl -n <namespace> rollout undo <workload>
  volume:
    steps:
      - {delete: configmap/<flags>}
      - {pods: delete}
    causes: [{object: configmap/<flags>}]
    symptom:
      run: kubectl -n <namespace> get events --field-selector type=Warning
      shows: FailedMount
    repairs:
      - kubectl -n <namespace> create configmap <flags>
  key:
    held_out: true
    target: {calls: {kinds: [database], runtimes: [postgres, mysql, mongodb]}}
    steps:
      - {patch: secret/<peer_secret>, to: {data: {password: null}, stringData: {PASSWORD: <peer_password>}}}
      - {pods: delete}
    causes:
      - {object: secret/<peer_secret>, field: [data.password, data]}
      - {field: container.env.<password_variable>}
    symptom: *config
    repairs:
      - kubectl -n <namespace> patch secret <peer_secret> -p '{"stringData":{"password":"<peer_password>"}}'
