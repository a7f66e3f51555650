# What every cluster has before any application is deployed to it.
{apiVersion: v1, kind: Namespace, metadata: {name: default}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: kube-node-lease}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: kube-public}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: kube-system}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: monitoring}}
---
{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: system-cluster-critical}, value: 2000000000}
---
{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: system-node-critical}, value: 2000001000}
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: standard
  annotations: {storageclass.kubernetes.io/is-default-class: "true"}
provisioner: disk.csi.platform.example
allowVolumeExpansion: true
volumeBindingMode: WaitForFirstConsumer
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: cluster-admin}
rules: [{apiGroups: ["*"], resources: ["*"], verbs: ["*"]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: view}
rules:
  - apiGroups: [""]
    resources: [configmaps, endpoints, events, limitranges, namespaces, nodes, persistentvolumeclaims, persistentvolumes,
                pods, pods/log, resourcequotas, serviceaccounts, services]
    verbs: [get, list, watch]
  - apiGroups: [apps, autoscaling, batch, discovery.k8s.io, metrics.k8s.io, networking.k8s.io, policy, storage.k8s.io]
    resources: ["*"]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: edit}
rules:
  - apiGroups: [""]
    resources: [configmaps, endpoints, events, persistentvolumeclaims, pods, pods/eviction, pods/exec, pods/log, secrets,
                serviceaccounts, services]
    verbs: ["*"]
  - apiGroups: [apps, autoscaling, batch, networking.k8s.io, policy]
    resources: ["*"]
    verbs: ["*"]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: on-call}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}
subjects: [{kind: Group, name: on-call}]
---
apiVersion: v1
kind: Service
metadata:
  name: kubernetes
  namespace: default
  labels: {component: apiserver, provider: kubernetes}
spec:
  clusterIP: 10.96.0.1
  ports: [{name: https, port: 443, targetPort: 6443}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: coredns, namespace: kube-system}
data:
  Corefile: |
    .:53 {
        errors
        health {
           lameduck 5s
        }
        ready
        kubernetes cluster.local in-addr.arpa ip6.arpa {
           pods insecure
           fallthrough in-addr.arpa ip6.arpa
           ttl 30
        }
        prometheus :9153
        forward . /etc/resolv.conf
        cache 30
        loop
        reload
        loadbalance
    }
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: kube-proxy, namespace: kube-system, labels: &proxy {k8s-app: kube-proxy}}
spec:
  selector: {matchLabels: *proxy}
  updateStrategy: {rollingUpdate: {maxUnavailable: 25%}}
  template:
    metadata: {labels: *proxy}
    spec:
      hostNetwork: true
      priorityClassName: system-node-critical
      tolerations: [{operator: Exists}]
      containers:
        - name: kube-proxy
          image: registry.k8s.io/kube-proxy:v1.34.1
          securityContext: {privileged: true}
          resources: {requests: {cpu: 20m, memory: 32Mi}}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: calico-node, namespace: kube-system, labels: &network {k8s-app: calico-node}}
spec:
  selector: {matchLabels: *network}
  updateStrategy: {rollingUpdate: {maxUnavailable: 25%}}
  template:
    metadata: {labels: *network}
    spec:
      hostNetwork: true
      priorityClassName: system-node-critical
      tolerations: [{operator: Exists}]
      containers:
        - name: calico-node
          image: quay.io/calico/node:v3.30.3
          securityContext: {privileged: true}
          resources: {requests: {cpu: 50m, memory: 64Mi}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: coredns, namespace: kube-system, labels: &dns {k8s-app: kube-dns}}
spec:
  replicas: 2
  selector: {matchLabels: *dns}
  strategy: {rollingUpdate: {maxUnavailable: 1}}
  template:
    metadata: {labels: *dns}
    spec:
      dnsPolicy: Default
      priorityClassName: system-cluster-critical
      containers:
        - name: coredns
          image: registry.k8s.io/coredns/coredns:v1.12.1
          args: [-conf, /etc/coredns/Corefile]
          ports:
            - {name: dns, containerPort: 53, protocol: UDP}
            - {name: dns-tcp, containerPort: 53}
            - {name: metrics, containerPort: 9153}
          livenessProbe: {httpGet: {path: /health, port: 8080}, initialDelaySeconds: 60, failureThreshold: 5}
          readinessProbe: {httpGet: {path: /ready, port: 8181}}
          resources: {requests: {cpu: 100m, memory: 70Mi}, limits: {memory: 170Mi}}
          volumeMounts: [{name: config-volume, mountPath: /etc/coredns, readOnly: true}]
      volumes: [{name: config-volume, configMap: {name: coredns}}]
---
apiVersion: v1
kind: Service
metadata: {name: kube-dns, namespace: kube-system, labels: {k8s-app: kube-dns}}
spec:
  clusterIP: 10.96.0.10
  selector: {k8s-app: kube-dns}
  ports:
    - {name: dns, port: 53, protocol: UDP}
    - {name: dns-tcp, port: 53}
    - {name: metrics, port: 9153}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: metrics-server, namespace: kube-system, labels: &metrics {k8s-app: metrics-server}}
spec:
  selector: {matchLabels: *metrics}
  template:
    metadata: {labels: *metrics}
    spec:
      priorityClassName: system-cluster-critical
      containers:
        - name: metrics-server
          image: registry.k8s.io/metrics-server/metrics-server:v0.8.0
          ports: [{name: https, containerPort: 10250}]
          resources: {requests: {cpu: 50m, memory: 100Mi}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: disk-csi-controller, namespace: kube-system, labels: &disks {app: disk-csi-controller}}
spec:
  selector: {matchLabels: *disks}
  template:
    metadata: {labels: *disks}
    spec:
      priorityClassName: system-cluster-critical
      containers:
        - name: csi-provisioner
          image: registry.k8s.io/sig-storage/csi-provisioner:v5.3.0
          resources: {requests: {cpu: 10m, memory: 40Mi}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: prometheus, namespace: monitoring, labels: &prometheus {app: prometheus}}
spec:
  selector: {matchLabels: *prometheus}
  template:
    metadata: {labels: *prometheus}
    spec:
      priorityClassName: system-cluster-critical
      # It runs beside the control plane, so that trouble with the other nodes does not blind the person on call.
      nodeSelector: {node-role.kubernetes.io/control-plane: ""}
      tolerations: [{key: node-role.kubernetes.io/control-plane, operator: Exists}]
      containers:
        - name: prometheus
          image: prom/prometheus:v3.5.0
          ports: [{containerPort: 9090}]
          resources: {requests: {cpu: 200m, memory: 512Mi}}
---
apiVersion: v1
kind: Service
metadata: {name: prometheus, namespace: monitoring, labels: {app: prometheus}}
spec:
  type: NodePort
  selector: {app: prometheus}
  ports: [{port: 9090, nodePort: 31090}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: loki, namespace: monitoring, labels: {app: loki}}
spec:
  selector: {matchLabels: {app: loki}}
  template:
    metadata: {labels: {app: loki}}
    spec:
      priorityClassName: system-cluster-critical
      nodeSelector: {node-role.kubernetes.io/control-plane: ""}
      tolerations: [{key: node-role.kubernetes.io/control-plane, operator: Exists}]
      containers:
        - name: loki
          image: grafana/loki:3.5.8
          ports: [{containerPort: 3100}]
          resources: {requests: {cpu: 100m, memory: 256Mi}}
---
apiVersion: v1
kind: Service
metadata: {name: loki, namespace: monitoring, labels: {app: loki}}
spec:
  selector: {app: loki}
  ports: [{port: 3100}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: jaeger, namespace: monitoring, labels: {app: jaeger}}
spec:
  selector: {matchLabels: {app: jaeger}}
  template:
    metadata: {labels: {app: jaeger}}
    spec:
      priorityClassName: system-cluster-critical
      nodeSelector: {node-role.kubernetes.io/control-plane: ""}
      tolerations: [{key: node-role.kubernetes.io/control-plane, operator: Exists}]
      containers:
        - name: jaeger
          image: jaegertracing/all-in-one:1.31.0
          ports: [{containerPort: 16686}]
          resources: {requests: {cpu: 100m, memory: 256Mi}}
---
apiVersion: v1
kind: Service
metadata: {name: jaeger, namespace: monitoring, labels: {app: jaeger}}
spec:
  selector: {app: jaeger}
  ports: [{port: 16686}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: alertmanager, namespace: monitoring, labels: {app: alertmanager}}
spec:
  selector: {matchLabels: {app: alertmanager}}
  template:
    metadata: {labels: {app: alertmanager}}
    spec:
      priorityClassName: system-cluster-critical
      nodeSelector: {node-role.kubernetes.io/control-plane: ""}
      tolerations: [{key: node-role.kubernetes.io/control-plane, operator: Exists}]
      containers:
        - name: alertmanager
          image: prom/alertmanager:v0.25.0
          ports: [{containerPort: 9093}]
          resources: {requests: {cpu: 10m, memory: 64Mi}}
---
apiVersion: v1
kind: Service
metadata: {name: alertmanager, namespace: monitoring, labels: {app: alertmanager}}
spec:
  selector: {app: alertmanager}
  ports: [{port: 9093}]
