summary: A new release exits as it starts, or soon after.
group: start-up
variants:
  at_start:
    draw:
      words:
        - "cannot load shared library libssl.so.3: no such file"
        - "migration 0042 is listed twice, refusing to start"
        - "nil map while registering the routes"
    steps:
      - build: {exits: <words>, description: [Move to a slimmer base image, Register routes from a table, Add the pending migrations]}
        redeploy: true
    causes: &image [{field: container.image}]
    symptom: &crashing
      run: kubectl -n <namespace> describe pods -l <selector>=<selected>
      shows: "Exit Code: +1\\b"
    repairs: &repairs
      - kubectl -n <namespace> rollout undo <workload>
      - kubectl -n <namespace> set image <workload> <container>=<image>
  under_traffic:
    target: {replicas: [1, 3]}
    steps:
      - build: {levers: {crash: 0.9}, description: [Validate the settings on first use, Warm the cache in the background]}
        redeploy: true
    causes: *image
    symptom: *crashing
    repairs: *repairs
