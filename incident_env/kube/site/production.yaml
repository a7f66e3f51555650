# What the cluster of a raw task has besides. An object with no namespace, of a kind that has one, is in the site's.
{apiVersion: v1, kind: Namespace, metadata: {name: policy-system}}
---
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata:
  name: nginx
  annotations: {ingressclass.kubernetes.io/is-default-class: "true"}
spec: {controller: k8s.io/ingress-nginx}
---
{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: business-critical}, value: 100000}
---
{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: batch}, value: -10, preemptionPolicy: Never}
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: local-disk}
provisioner: kubernetes.io/no-provisioner
reclaimPolicy: Retain
---
apiVersion: v1
kind: ConfigMap
metadata: {name: policies, namespace: policy-system}
data:
  audit.yaml: |
    description: Record every new pod.
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: policy-server, namespace: policy-system, labels: &policy {app: policy-server}}
spec:
  replicas: 2
  selector: {matchLabels: *policy}
  template:
    metadata: {labels: *policy}
    spec:
      priorityClassName: system-cluster-critical
      containers:
        - name: server
          image: ghcr.io/platform/policy-server:v2.4.1
          ports: [{name: https, containerPort: 8443}]
          readinessProbe: {tcpSocket: {port: https}, periodSeconds: 5}
          resources: {requests: {cpu: 20m, memory: 48Mi}}
          volumeMounts:
            - {name: policies, mountPath: /etc/policies}
            - {name: certs, mountPath: /etc/certs}
      volumes:
        - {name: policies, configMap: {name: policies}}
        - {name: certs, secret: {secretName: policy-server-tls}}
---
apiVersion: v1
kind: Service
metadata: {name: policy-server, namespace: policy-system}
spec:
  selector: {app: policy-server}
  ports: [{name: https, port: 443, targetPort: https}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: pod-audit}
webhooks:
  - name: audit.policy.platform.example
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Fail
    namespaceSelector: {matchLabels: {platform.example/tier: apps}}
    clientConfig: {service: {namespace: policy-system, name: policy-server, path: /validate/audit}}
    rules: [{operations: [CREATE], apiGroups: [""], apiVersions: [v1], resources: [pods]}]
---
apiVersion: v1
kind: LimitRange
metadata: {name: defaults}
spec:
  limits: [{type: Container, defaultRequest: {cpu: 10m, memory: 32Mi}}]
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: housekeeping}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: housekeeping}
rules: [{apiGroups: [""], resources: [configmaps, pods], verbs: [get, list]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: housekeeping}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: housekeeping}
subjects: [{kind: ServiceAccount, name: housekeeping}]
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: usage-report}
spec:
  schedule: 17 * * * *
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      template:
        metadata: {labels: {job: usage-report}}
        spec:
          restartPolicy: Never
          serviceAccountName: housekeeping
          priorityClassName: batch
          containers: [{name: report, image: "busybox:1.37", command: [sleep, "40"]}]
