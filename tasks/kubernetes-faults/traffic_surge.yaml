summary: A load generator has been turned up, and the system is saturated.
group: resources
variants:
  load_test:
    draw: {tool: [loadgenerator, synthetic-shoppers, k6-soak]}
    steps:
      - build: {image: "ghcr.io/platform/loadgen:v3.1.0", description: [Replay the users' journeys], setting: VIRTUAL_USERS, value: "20000", levers: {traffic: [4, 6]}, at: users}
      - create:
          kind: Deployment
          metadata: {name: <tool>}
          spec:
            selector: {matchLabels: {app: <tool>}}
            template:
              metadata: {labels: {app: <tool>}}
              spec:
                containers:
                  - {name: main, image: "ghcr.io/platform/loadgen:v3.1.0", env: [{name: TARGET, value: "https://<host>"}, {name: VIRTUAL_USERS, value: "20000"}]}
    causes: [{object: deployment/<tool>, field: [spec.template.spec.containers.env.VIRTUAL_USERS, spec.template.spec.containers.env, spec.replicas]}]
    symptom:
      run: kubectl -n <namespace> get pods
      shows: <tool>
    repairs:
      - kubectl -n <namespace> set env deployment/<tool> VIRTUAL_USERS=20
      - kubectl -n <namespace> scale deployment/<tool> --replicas=0
