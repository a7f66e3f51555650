summary: A service presents a credential that its store does not know.
group: access
target: {calls: {kinds: [database], runtimes: [postgres, mysql, mongodb]}}
variants:
  password_variable:
    steps:
      - container: {env: [{name: <password_variable>, value: changeme, valueFrom: null}]}
        redeploy: true
    causes: [{field: container.env.<password_variable>}]
    symptom: &denied
      run: kubectl -n <namespace> logs -l <selector>=<selected> --tail 100
      shows: (?i)authentication failed|access denied
    repairs:
      - kubectl -n <namespace> rollout undo <workload>
      - kubectl -n <namespace> set env <workload> <password_variable>=<peer_password>
  secret:
    steps:
      - {patch: secret/<peer_secret>, to: {stringData: {password: "<peer_password>\n"}}}
      - {pods: delete}
    causes: [{object: secret/<peer_secret>, field: [data.password, data]}]
    symptom: *denied
    repairs:
      - kubectl -n <namespace> patch secret <peer_secret> -p '{"stringData":{"password":"<peer_password>"}}' && kubectl -n <namespace> rollout restart deployment
