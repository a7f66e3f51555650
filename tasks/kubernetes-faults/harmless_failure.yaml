summary: Something that no user depends on is broken, and fills the events with warnings.
harmless: true
target: {needed: false}
variants:
  no_image:
    draw: &names {name: [<service>-preview, <service>-pr-1182, <service>-next, admin-tools, report-builder]}
    steps:
      - create:
          kind: Deployment
          metadata: {name: <name>}
          spec:
            replicas: 2
            selector: &selector {matchLabels: {preview: <name>}}
            template:
              metadata: &labels {labels: {preview: <name>}}
              spec: {containers: [{name: main, image: "ghcr.io/previews/<name>:pr-1182"}]}
  crashing:
    draw: *names
    steps:
      - build: {image: "ghcr.io/platform/<name>:v0.1.0", exits: "no licence key was given"}
      - create:
          kind: Deployment
          metadata: {name: <name>}
          spec:
            selector: *selector
            template: {metadata: *labels, spec: {containers: [{name: main, image: "ghcr.io/platform/<name>:v0.1.0"}]}}
  unready:
    draw: *names
    steps:
      - create:
          kind: Deployment
          metadata: {name: <name>}
          spec:
            replicas: 2
            selector: *selector
            template:
              metadata: *labels
              spec: {containers: [{name: main, image: "nginx:1.29", readinessProbe: {httpGet: {path: /ready, port: 8080}, periodSeconds: 5}}]}
  pending:
    draw: *names
    steps:
      - create:
          kind: Deployment
          metadata: {name: <name>}
          spec:
            replicas: 2
            selector: *selector
            template: {metadata: *labels, spec: {nodeSelector: {accelerator: gpu}, containers: [{name: main, image: "nginx:1.29"}]}}
  no_secret:
    draw: *names
    steps:
      - create:
          kind: Deployment
          metadata: {name: <name>}
          spec:
            selector: *selector
            template: {metadata: *labels, spec: {containers: [{name: main, image: "nginx:1.29", envFrom: [{secretRef: {name: <name>-keys}}]}]}}
  unbound_claim:
    draw: *names
    steps:
      - create:
          kind: PersistentVolumeClaim
          metadata: {name: <name>-scratch}
          spec: {storageClassName: archive, accessModes: [ReadWriteOnce], resources: {requests: {storage: 50Gi}}}
