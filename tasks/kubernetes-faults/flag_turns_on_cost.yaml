summary: A feature flag has switched on code that is slow.
group: code
variants:
  cpu:
    steps:
      - {behaviour: {setting: <flag>, levers: {cpu_work: [25, 40]}}}
      - &switch {patch: configmap/<flags>, to: {data: {<flag>: "on"}}}
    causes: &flag [{object: configmap/<flags>, field: data.<flag>}]
    symptom: &told
      run: kubectl -n <namespace> logs -l <selector>=<selected> --since 20m --tail 2000 | grep flag
      shows: is now on
    repairs: &repairs
      - kubectl -n <namespace> patch configmap <flags> -p '{"data":{"<flag>":"off"}}'
      - kubectl -n <namespace> patch configmap <flags> -p '{"data":{"<flag>":null}}'
  pauses:
    steps:
      - {behaviour: {setting: <flag>, levers: {stall: [0.5, 0.9]}}}
      - *switch
    causes: *flag
    symptom: *told
    repairs: *repairs
