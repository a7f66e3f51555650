summary: A new build of the proxy sends all of a Service's connections to one pod.
group: routing
target: {kinds: [service], replicas: [3, 1000]}
variants:
  proxy_image:
    steps:
      - build:
          image: "registry.k8s.io/kube-proxy:v1.34.1-r2"
          like: "registry.k8s.io/kube-proxy:v1.34.1"
          description: [Keep each Service's connections on one endpoint to save conntrack entries]
          sticky: true
      - patch: kube-system/daemonset/kube-proxy
        to: {spec: {template: {spec: {containers: [{name: kube-proxy, image: "registry.k8s.io/kube-proxy:v1.34.1-r2"}]}}}}
    causes: [{object: kube-system/daemonset/kube-proxy, field: spec.template.spec.containers.image}]
    symptom:
      run: kubectl -n <namespace> top pods -l <selector>=<selected>
      shows: " \\d{1,2}m "
    repairs:
      - kubectl -n kube-system rollout undo daemonset/kube-proxy
      - kubectl -n kube-system set image daemonset/kube-proxy kube-proxy=registry.k8s.io/kube-proxy:v1.34.1
