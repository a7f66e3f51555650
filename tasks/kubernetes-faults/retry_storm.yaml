summary: A short timeout and many retries keep a service overloaded.
group: metastable
target: {calls: {kinds: [service, database]}}
variants:
  policy:
    steps:
      - {settings: {<timeout_variable>: <usual_ms*1.1>, <retries_variable>: 30}, redeploy: true}
    causes: [{setting: <timeout_variable>}, {setting: <retries_variable>}]
    symptom:
      run: kubectl -n <namespace> logs -l <selector>=<selected> --tail 100
      shows: (?i)time|deadline|no answer
    repairs:
      - kubectl -n <namespace> apply -f - <<< '<settings_manifest>' && kubectl -n <namespace> rollout restart <workload>
      - kubectl -n <namespace> set env <workload> <timeout_variable>=<timeout_ms> <retries_variable>=0
