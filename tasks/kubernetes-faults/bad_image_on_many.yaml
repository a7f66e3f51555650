summary: One bad base image has gone out to many services at once.
group: start-up
target: {kinds: [service]}
variants:
  base_image:
    steps:
      - build: {exits: "exec format error: built for another architecture", description: [Rebuild on the shared base image]}
        of: all
        redeploy: true
    causes: [{field: container.image, of: all}]
    symptom:
      run: kubectl -n <namespace> get pods -l <selector>=<selected>
      shows: CrashLoopBackOff
    repairs:
      - kubectl -n <namespace> rollout undo <alike>
