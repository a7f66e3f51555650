summary: An object other than a pod template changes, and nothing comes of it.
harmless: true
target: {needed: false}
variants:
  flag:
    steps: [{patch: configmap/<flags>, to: {data: {<flag>: "on"}}}]
  another_flag:
    steps: [{patch: configmap/<flags>, to: {data: {<service>.verbose_errors: "on"}}}]
  one_more_pod:
    steps: [{workload: {spec: {replicas: <replicas+1>}}}]
  pod_deleted:
    target: {needed: false, replicas: [4, 1000]}
    steps: [{pods: delete one}]
  metrics_port:
    steps: [{patch: service/<service_name>, to: [{op: add, path: /spec/ports/-, value: {name: metrics, port: 9102}}]}]
  open_policy:
    draw: {policy: [<service>-lockdown, restrict-<service>, <service>-access]}
    steps:
      - create:
          kind: NetworkPolicy
          metadata: {name: <policy>}
          spec: {podSelector: {matchLabels: {<selector>: <selected>}}, ingress: [{from: [{namespaceSelector: {}}], ports: [{port: <port>}]}]}
  ample_quota:
    draw: {quota: [object-counts, storage-cap]}
    steps:
      - create: {kind: ResourceQuota, metadata: {name: <quota>}, spec: {hard: {requests.storage: 4Ti, count/configmaps: "2000"}}}
  node_label:
    steps: [{patch: node/<other_node>, to: {metadata: {labels: {platform.example/patch-wave: "2"}}}}]
  priority_class:
    draw: {class: [reports, previews, tier-3]}
    steps: [{create: {kind: PriorityClass, metadata: {name: <class>}, value: -5}}]
  role:
    steps: [{patch: role/housekeeping, to: {rules: [{apiGroups: [""], resources: [configmaps, pods], verbs: [list]}]}}]
  secret:
    target: {needed: false, kinds: [database], runtimes: [postgres, mysql, mongodb]}
    steps: [{patch: secret/<secret>, to: {stringData: {rotation-owner: platform}}}]
  docs_path:
    steps:
      - patch: ingress/<ingress>
        to:
          - {op: add, path: /spec/rules/0/http/paths/-, value: {path: /internal/<service>, pathType: Prefix, backend: {service: {name: <service_name>, port: {number: <service_port>}}}}}
  webhook:
    draw: {hook: [labels, cost-centre, provenance]}
    steps:
      - create:
          kind: MutatingWebhookConfiguration
          metadata: {name: pod-<hook>}
          webhooks:
            - name: <hook>.policy.platform.example
              admissionReviewVersions: [v1]
              sideEffects: None
              failurePolicy: Ignore
              namespaceSelector: {matchLabels: {platform.example/tier: apps}}
              clientConfig: {caBundle: <policy_authority>, service: {namespace: policy-system, name: policy-server, path: /mutate/audit}}
              rules: [{operations: [CREATE], apiGroups: [""], apiVersions: [v1], resources: [pods]}]
  tool:
    draw:
      tool: [cache-warmer, synthetic-probe, schema-docs]
      tool_image: ["ghcr.io/platform/toolbox:v1.8.0"]
    steps:
      - build: {image: <tool_image>, description: [Send one request a minute and report the result]}
      - create:
          kind: Deployment
          metadata: {name: <tool>}
          spec:
            selector: {matchLabels: {app: <tool>}}
            template:
              metadata: {labels: {app: <tool>}}
              spec: {containers: [{name: main, image: <tool_image>, env: [{name: TARGET, value: "<service_name>:<service_port>"}]}]}
  cron_job:
    steps:
      - create:
          kind: CronJob
          metadata: {name: <service>-export}
          spec:
            schedule: "*/10 * * * *"
            jobTemplate:
              spec: {template: {spec: {restartPolicy: Never, containers: [{name: export, image: "busybox:1.37", command: [sleep, "5"]}]}}}
