# HolmesGPT's own settings. Its Kubernetes toolsets need none.
toolsets:
  prometheus/metrics:
    enabled: true
    config:
      prometheus_url: "{{ env.PROMETHEUS_URL }}"
  grafana/loki:
    enabled: true
    config:
      api_url: "{{ env.LOKI_URL }}"
  # By default it may only read. It would then repair nothing, which halves a score.
  bash:
    enabled: true
    config:
      allow: [kubectl]
  # It would turn these on if it could. They reach beyond the simulated cluster.
  aks/core: {enabled: false}
  aks/node-health: {enabled: false}
  argocd/core: {enabled: false}
  cilium/core: {enabled: false}
  connectivity_check: {enabled: false}
  crossplane/core: {enabled: false}
  docker/core: {enabled: false}
  helm/core: {enabled: false}
  hubble/observability: {enabled: false}
  inspektor-gadget/node: {enabled: false}
  inspektor-gadget/tcpdump: {enabled: false}
  internet: {enabled: false}
  kubevela/core: {enabled: false}
  notion: {enabled: false}
  opensearch/query_assist: {enabled: false}
  openshift/core: {enabled: false}
  openshift/live-metrics: {enabled: false}
  openshift/logs: {enabled: false}
  openshift/security: {enabled: false}
  robusta: {enabled: false}
  slab: {enabled: false}
