summary: An init container never finishes, so the service never starts.
group: start-up
variants:
  hangs:
    draw: {awaited: [config-server, schema-migrator, vault-agent]}
    steps:
      - redeploy: true
        pod:
          initContainers:
            - name: wait-for-deps
              image: "busybox:1.37"
              command: [sh, -c, "until nslookup <awaited>; do echo waiting for <awaited>; sleep 10; done"]
    causes: &init [{field: [pod.initContainers.command, pod.initContainers]}]
    symptom:
      run: kubectl -n <namespace> get pods -l <selector>=<selected>
      shows: "Init:0/1"
    repairs: &repairs
      - kubectl -n <namespace> rollout undo <workload>
      - kubectl -n <namespace> patch <workload> -p '{"spec":{"template":{"spec":{"initContainers":null}}}}'
  crashes:
    steps:
      - redeploy: true
        pod:
          initContainers:
            - {name: prepare, image: "busybox:1.37", command: [cat, /etc/bootstrap/seed.json]}
    causes: *init
    symptom:
      run: kubectl -n <namespace> get pods -l <selector>=<selected>
      shows: "Init:(CrashLoopBackOff|Error)"
    repairs: *repairs
