summary: A CronJob does harm each time it runs, and undoes any repair that leaves it in place.
group: control plane
variants:
  lowers_a_limit:
    target: {replicas: [1, 3]}
    steps:
      - {create: {kind: ServiceAccount, metadata: {name: rightsizer}}, long_ago: true}
      - long_ago: true
        create:
          kind: RoleBinding
          metadata: {name: rightsizer}
          roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: edit}
          subjects: [{kind: ServiceAccount, name: rightsizer}]
      - create:
          kind: CronJob
          metadata: {name: rightsizer}
          spec:
            schedule: "*/2 * * * *"
            successfulJobsHistoryLimit: 1
            jobTemplate:
              spec:
                template:
                  spec:
                    restartPolicy: Never
                    serviceAccountName: rightsizer
                    containers:
                      - name: apply
                        image: "bitnami/kubectl:1.34"
                        command:
                          - sh
                          - -c
                          - >-
                            kubectl set resources <workload> --requests=memory=<used_memory_mb*0.6>Mi --limits=memory=<used_memory_mb*0.6>Mi;
                            kubectl scale replicaset -l <selector>=<selected> --replicas=0
    causes: [{object: cronjob/rightsizer}]
    symptom:
      run: kubectl -n <namespace> describe pods -l <selector>=<selected>
      shows: OOMKilled
    repairs:
      - >-
        kubectl -n <namespace> patch cronjob rightsizer -p '{"spec":{"suspend":true}}' && kubectl -n <namespace> rollout undo <workload>
      - >-
        kubectl -n <namespace> delete rolebinding rightsizer && kubectl -n <namespace> replace -f - <<< '<manifest>'
  sidecar_never_exits:
    target: {kinds: [database]}
    steps:
      - build: {image: "ghcr.io/platform/sql-proxy:v2.18.0", description: [Keep a pool of connections busy], levers: {direct_load: [0.5, 0.7]}, at: service}
      - create:
          kind: CronJob
          metadata: {name: <service>-export}
          spec:
            schedule: "* * * * *"
            jobTemplate:
              spec:
                template:
                  metadata: {labels: {job: <service>-export}}
                  spec:
                    restartPolicy: Never
                    containers:
                      - {name: export, image: "busybox:1.37", command: [sleep, "5"]}
                      - {name: proxy, image: "ghcr.io/platform/sql-proxy:v2.18.0", env: [{name: TARGET, value: "<service_name>:<service_port>"}]}
    causes: [{object: cronjob/<service>-export}]
    symptom:
      run: kubectl -n <namespace> get jobs
      shows: "0/1[^$]*0/1"
    repairs:
      - kubectl -n <namespace> patch cronjob <service>-export -p '{"spec":{"suspend":true}}' && kubectl -n <namespace> delete jobs -l job=<service>-export
      - kubectl -n <namespace> delete cronjob <service>-export
