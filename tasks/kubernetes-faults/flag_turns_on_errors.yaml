summary: A feature flag has switched on code that fails.
group: code
variants:
  exceptions:
    steps:
      - {behaviour: {setting: <flag>, levers: {exception: [0.3, 0.7]}}}
      - &switch {patch: configmap/<flags>, to: {data: {<flag>: "on"}}}
    causes: &flag [{object: configmap/<flags>, field: data.<flag>}]
    symptom: &told
      run: kubectl -n <namespace> logs -l <selector>=<selected> --since 20m --tail 2000 | grep flag
      shows: is now on
    repairs: &repairs
      - kubectl -n <namespace> patch configmap <flags> -p '{"data":{"<flag>":"off"}}'
      - kubectl -n <namespace> patch configmap <flags> -p '{"data":{"<flag>":null}}'
  bad_answers:
    held_out: true
    target: {kinds: [service]}
    steps:
      - {behaviour: {setting: <flag>, levers: {bad_payload: [0.3, 0.7]}}}
      - *switch
    causes: *flag
    symptom: *told
    repairs: *repairs
  empty_answers:
    target: {kinds: [service]}
    steps:
      - {behaviour: {setting: <flag>, levers: {early_return: [0.5, 1]}}}
      - *switch
    causes: *flag
    symptom: *told
    repairs: *repairs
  release:
    steps:
      - build:
          levers: {exception: [0.3, 0.7]}
          description: [Treat a missing field as an error, Replace the hand-written parser, Read the currency from the request]
        redeploy: true
    causes: [{field: container.image}]
    symptom:
      run: kubectl -n <namespace> logs -l <selector>=<selected> --tail 100
      shows: (?i)error|exception|fail
    repairs:
      - kubectl -n <namespace> rollout undo <workload>
      - kubectl -n <namespace> set image <workload> <container>=<image>
