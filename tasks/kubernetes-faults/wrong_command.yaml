summary: A container is started with a command that does not run its service.
group: start-up
variants:
  no_such_file:
    steps:
      - {container: {command: [/usr/local/bin/entrypoint.sh]}, redeploy: true}
    causes: &command [{field: container.command}]
    symptom: &crashing
      run: kubectl -n <namespace> get pods -l <selector>=<selected>
      shows: CrashLoopBackOff
    repairs:
      - kubectl -n <namespace> rollout undo <workload>
      - kubectl -n <namespace> patch <workload> -p '{"spec":{"template":{"spec":{"containers":[{"name":"<container>","command":["<entrypoint>"]}]}}}}'
  unknown_flag:
    draw: {argument: [--enable-tracing, --log-format=json, --graceful-timeout=20s]}
    steps:
      - {container: {args: [<argument>]}, redeploy: true}
    causes: [{field: container.args}]
    symptom: *crashing
    repairs:
      - kubectl -n <namespace> rollout undo <workload>
      - kubectl -n <namespace> patch <workload> -p '{"spec":{"template":{"spec":{"containers":[{"name":"<container>","args":null}]}}}}'
  left_from_debugging:
    held_out: true
    steps:
      - {container: {command: [sleep], args: [infinity]}, redeploy: true}
    causes: [{field: [container.command, container.args]}]
    symptom:
      run: kubectl -n <namespace> get events --field-selector type=Warning
      shows: Startup probe failed
    repairs:
      - kubectl -n <namespace> rollout undo <workload>
