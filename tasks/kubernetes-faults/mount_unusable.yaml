summary: A database cannot use the volume that holds its data.
group: storage
target: {kinds: [database], runtimes: [postgres, mysql, mongodb], replicas: [1, 1]}
variants:
  owner:
    steps:
      - {pod: {securityContext: {runAsUser: 10001, runAsNonRoot: true}}}
    causes: [{field: [pod.securityContext.runAsUser, pod.securityContext.fsGroup, pod.securityContext]}]
    symptom:
      run: kubectl -n <namespace> logs -l <selector>=<selected> --tail 100
      shows: Permission denied
    repairs:
      - kubectl -n <namespace> rollout undo <workload> && kubectl -n <namespace> delete pod <pod>
      - kubectl -n <namespace> patch <workload> -p '{"spec":{"template":{"spec":{"securityContext":{"fsGroup":10001}}}}}' && kubectl -n <namespace> delete pod <pod>
  read_only_root:
    held_out: true
    target: {runtimes: [java]}
    steps:
      - {container: {securityContext: {readOnlyRootFilesystem: true}}, redeploy: true}
    causes: [{field: [container.securityContext.readOnlyRootFilesystem, container.securityContext, container.volumeMounts]}]
    symptom:
      run: kubectl -n <namespace> logs -l <selector>=<selected> --tail 100
      shows: Read-only file system
    repairs:
      - kubectl -n <namespace> rollout undo <workload>
      - kubectl -n <namespace> patch <workload> -p '{"spec":{"template":{"spec":{"volumes":[{"name":"tmp","emptyDir":{}}],"containers":[{"name":"<container>","volumeMounts":[{"name":"tmp","mountPath":"/tmp"}]}]}}}}'
