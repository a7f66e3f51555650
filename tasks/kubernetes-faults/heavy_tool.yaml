summary: Another team's tool, which no user depends on, weighs on a database that users do depend on.
group: control plane
target: {kinds: [database]}
rivals: [heavy_tool, costly_queries]
variants:
  worker:
    waits_for: [peak]
    draw: {tool: [<service>-cdc, <service>-indexer, <service>-auditor, <service>-mirror, <service>-profiler]}
    steps:
      - build: &image
          image: ghcr.io/analytics/<tool>:v1.4.0
          description: [Follow a database's tables, Read a database for the warehouse]
          at: service
          levers: {direct_load: [0.8, 1.3]}
      - create:
          kind: Deployment
          metadata: {name: <tool>, namespace: analytics}
          spec:
            selector: {matchLabels: {app: <tool>}}
            template:
              metadata: {labels: {app: <tool>}}
              spec: {containers: [{name: main, image: "ghcr.io/analytics/<tool>:v1.4.0", env: &source [{name: SOURCE, value: "<service_name>.<namespace>:<service_port>"}]}]}
    causes: [{object: analytics/deployment/<tool>}]
    rises: &busy 'sum(rate(container_cpu_usage_seconds_total{container="<container>"}[4m]))'
    symptom:
      run: kubectl -n analytics get deployments -o 'custom-columns=NAME:.metadata.name,SOURCE:.spec.template.spec.containers[0].env[0].value'
      shows: <tool> +<service_name>
    repairs:
      - kubectl -n analytics scale deployment/<tool> --replicas=0
      - kubectl -n analytics delete deployment/<tool>
    relapse: kubectl -n analytics scale deployment/<tool> --replicas=1
  scheduled:
    hardness: [intermittent]
    lull_s: 720
    waits_for: [peak]
    draw:
      tool: [<service>-export, <service>-rollup, <service>-checksum, <service>-sampler]
      minutes: ["*/12", "4-59/12", "7-59/12"]
    steps:
      - build: *image
      - create:
          kind: CronJob
          metadata: {name: <tool>, namespace: analytics}
          spec:
            schedule: <minutes> * * * *
            concurrencyPolicy: Forbid
            successfulJobsHistoryLimit: 1
            jobTemplate:
              spec:
                template:
                  metadata: {labels: {app: <tool>}}
                  spec:
                    restartPolicy: Never
                    containers: [{name: main, image: "ghcr.io/analytics/<tool>:v1.4.0", command: [sleep, "150"], env: *source}]
    causes: [{object: analytics/cronjob/<tool>}]
    rises: *busy
    symptom: {run: "kubectl -n analytics get cronjobs,jobs", shows: job.batch/<tool>-}
    repairs:
      - kubectl -n analytics patch cronjob <tool> -p '{"spec":{"suspend":true}}'
      - kubectl -n analytics delete cronjob <tool>
