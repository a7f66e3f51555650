summary: A pattern in a service's settings backtracks on ordinary requests, and takes all its CPU.
group: code
variants:
  pattern:
    draw: {variable: [REQUEST_FILTER, WAF_RULE, BLOCK_PATTERN], pattern: ["(.*)*=(.*)*;", "^(\\w+\\s?)*$"]}
    steps:
      - {behaviour: {setting: <variable>, value: <pattern>, levers: {cpu_work: [25, 40]}}}
      - {settings: {<variable>: <pattern>}, redeploy: true}
    causes: [{setting: <variable>}]
    symptom:
      run: kubectl -n <namespace> top pods -l <selector>=<selected>
      shows: " \\d{3,}m "
    repairs:
      - kubectl -n <namespace> set env <workload> <variable>=^/admin
      - kubectl -n <namespace> replace -f - <<< '<settings_manifest>' && kubectl -n <namespace> rollout restart <workload>
