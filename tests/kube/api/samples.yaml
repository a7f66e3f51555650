# Valid objects of every kind that can be written. The first of a kind is its typical one.
apiVersion: apps/v1
kind: Deployment
metadata: {name: cart, labels: {app: cart}}
spec:
  replicas: 2
  selector: {matchLabels: {app: cart}}
  template:
    metadata: {labels: {app: cart, tier: back}}
    spec:
      serviceAccountName: cart
      containers:
        - name: cart
          image: shop/cart:1.4
          ports: [{name: http, containerPort: 8080}]
          env:
            - {name: REDIS_ADDR, value: "redis:6379"}
            - {name: PORT, value: "8080"}
            - {name: PASSWORD, valueFrom: {secretKeyRef: {name: redis, key: password}}}
          resources: {requests: {cpu: 0.2, memory: 64Mi}, limits: {cpu: 500m, memory: 0.5Gi}}
          readinessProbe: {httpGet: {path: /ready, port: http}}
          livenessProbe: {tcpSocket: {port: 8080}, initialDelaySeconds: 5}
          volumeMounts: [{name: config, mountPath: /etc/cart}]
      volumes: [{name: config, configMap: {name: cart}}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: spread, annotations: {example.com/team: shop}, finalizers: [example.com/a, example.com/b]}
spec:
  minReadySeconds: 5
  strategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}
  selector: {matchExpressions: [{key: app, operator: In, values: [spread]}]}
  template:
    metadata: {labels: {app: spread}}
    spec:
      containers: [{name: main, image: nginx}]
      nodeSelector: {disk: ssd}
      tolerations: [{key: dedicated, value: shop, effect: NoSchedule}, {operator: Exists, effect: NoExecute, tolerationSeconds: 0}]
      topologySpreadConstraints: [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: spread}}}]
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
              - matchExpressions: [{key: cores, operator: Gt, values: ["3"]}]
                matchFields: [{key: metadata.name, operator: NotIn, values: [node-1]}]
          preferredDuringSchedulingIgnoredDuringExecution: [{weight: 5, preference: {matchExpressions: [{key: fast, operator: Exists}]}}]
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: spread}}}]
          preferredDuringSchedulingIgnoredDuringExecution: [{weight: 9, podAffinityTerm: {topologyKey: zone, namespaces: [shop]}}]
---
apiVersion: v1
kind: Pod
metadata:
  name: worker
  labels: {app: worker}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: worker, uid: "1", controller: true}]
spec:
  dnsPolicy: None
  dnsConfig: {nameservers: [10.96.0.10], searches: [shop.svc.cluster.local], options: [{name: ndots, value: "2"}]}
  hostAliases: [{ip: 10.0.0.1, hostnames: [db]}]
  securityContext: {runAsUser: 1000, fsGroup: 0, sysctls: [{name: net.core.somaxconn, value: "128"}], seccompProfile: {type: RuntimeDefault}}
  imagePullSecrets: [{name: registry}]
  tolerations: [{key: spot, operator: Exists}]
  initContainers:
    - {name: wait, image: "busybox:latest", command: [sleep, "1"]}
    - {name: proxy, image: "envoy:1", restartPolicy: Always, startupProbe: {grpc: {port: 9901}}}
  containers:
    - name: main
      image: registry.example.com:5000/worker
      envFrom: [{configMapRef: {name: worker}}, {prefix: DB_, secretRef: {name: db, optional: true}}]
      env:
        - {name: NODE, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}
        - {name: CORES, valueFrom: {resourceFieldRef: {resource: limits.cpu}}}
      resources: {limits: {cpu: 1, memory: 1e9, example.com/gpu: 1}}
      lifecycle: {preStop: {sleep: {seconds: 5}}}
      livenessProbe: {exec: {command: ["true"]}}
      securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
---
apiVersion: v1
kind: Pod
metadata: {name: mounts, labels: {app: mounts}}
spec:
  hostNetwork: true
  serviceAccount: cart
  activeDeadlineSeconds: 600
  affinity: {podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: zone, labelSelector: {}, matchLabelKeys: [app]}]}}
  containers:
    - name: main
      image: "tools:2"
      ports: [{containerPort: 53, protocol: UDP}, {containerPort: 9153}]
      volumeMounts: [{name: shm, mountPath: /dev/shm}, {name: data, mountPath: /data, subPath: a, readOnly: true}]
  volumes:
    - {name: shm, emptyDir: {medium: Memory, sizeLimit: 1024Mi}}
    - {name: bare}
    - {name: data, persistentVolumeClaim: {claimName: data}}
    - {name: host, hostPath: {path: /var/log}}
    - {name: tls, secret: {secretName: tls, items: [{key: tls.crt, path: cert}]}}
    - {name: about, downwardAPI: {items: [{path: labels, fieldRef: {fieldPath: metadata.labels}}]}}
    - {name: all, projected: {sources: [{configMap: {name: a}}, {serviceAccountToken: {path: token}}]}}
    - {name: scratch, ephemeral: {volumeClaimTemplate: {spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}}}
---
apiVersion: apps/v1
kind: ReplicaSet
metadata: {name: plain}
spec:
  selector: {matchLabels: {app: plain}}
  template: {metadata: {labels: {app: plain}}, spec: {containers: [{name: main, image: "plain:1"}]}}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db}
spec:
  serviceName: db
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}}
    spec: {containers: [{name: db, image: "postgres:16", volumeMounts: [{name: data, mountPath: /data}]}]}
  volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 10Gi}}}}]
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: agent}
spec:
  updateStrategy: {rollingUpdate: {maxUnavailable: 10%}}
  selector: {matchLabels: {app: agent}}
  template: {metadata: {labels: {app: agent}}, spec: {containers: [{name: agent, image: "agent:1"}]}}
---
{apiVersion: apps/v1, kind: ControllerRevision, metadata: {name: db-1}, revision: 1, data: {spec: {template: {$patch: replace}}}}
---
apiVersion: batch/v1
kind: Job
metadata: {name: migrate, labels: {app: migrate}}
spec:
  template: {spec: {restartPolicy: OnFailure, containers: [{name: main, image: "migrate:1"}]}}
---
apiVersion: batch/v1
kind: Job
metadata: {name: shards}
spec:
  manualSelector: true
  selector: {matchLabels: {app: shards}}
  suspend: true
  completionMode: Indexed
  completions: 4
  parallelism: 2
  podFailurePolicy:
    rules:
      - {action: FailJob, onExitCodes: {operator: In, values: [1, 2]}}
      - {action: Ignore, onPodConditions: [{type: DisruptionTarget}]}
  template: {metadata: {labels: {app: shards}}, spec: {restartPolicy: Never, containers: [{name: main, image: "shard:1"}]}}
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: report}
spec:
  schedule: "*/5 1-3 * * MON"
  timeZone: Europe/Paris
  jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: main, image: "report:1"}]}}}}
---
apiVersion: v1
kind: Service
metadata: {name: cart}
spec: {selector: {app: cart}, ports: [{name: http, port: 80, targetPort: http}, {name: metrics, port: 9090}]}
---
apiVersion: v1
kind: Service
metadata: {name: front}
spec: {type: LoadBalancer, externalTrafficPolicy: Local, sessionAffinity: ClientIP, selector: {app: front}, ports: [{port: 80}]}
---
{apiVersion: v1, kind: Service, metadata: {name: db}, spec: {clusterIP: None}}
---
{apiVersion: v1, kind: Service, metadata: {name: bank}, spec: {type: ExternalName, externalName: bank.example.com}}
---
{apiVersion: v1, kind: Endpoints, metadata: {name: db}, subsets: [{addresses: [{ip: 10.244.0.5}], ports: [{port: 5432}]}]}
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: db-1}
addressType: IPv4
endpoints: [{addresses: [10.244.0.5], conditions: {ready: false}}]
ports: [{port: 5432}]
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: shop}
spec:
  ingressClassName: nginx
  tls: [{hosts: [shop.example.com], secretName: tls}]
  rules:
    - host: shop.example.com
      http: {paths: [{path: /cart, pathType: Prefix, backend: {service: {name: cart, port: {number: 80}}}}]}
---
{apiVersion: networking.k8s.io/v1, kind: IngressClass, metadata: {name: nginx}, spec: {controller: k8s.io/ingress-nginx}}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: cart}
spec:
  podSelector: {matchLabels: {app: cart}}
  ingress: [{from: [{podSelector: {}, namespaceSelector: {}}], ports: [{port: http}]}]
  egress: [{to: [{ipBlock: {cidr: 10.0.0.0/8, except: [10.1.0.0/16]}}], ports: [{port: 53, endPort: 54, protocol: UDP}]}, {}]
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: cart}, data: {MODE: fast, empty: ""}, binaryData: {blob: AAEC}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: fixed}, immutable: true, data: {MODE: fast}}
---
{apiVersion: v1, kind: Secret, metadata: {name: redis}, data: {user: YWRtaW4=}, stringData: {password: sésame}}
---
{apiVersion: v1, kind: Secret, metadata: {name: tls}, type: kubernetes.io/tls, data: {tls.crt: "", tls.key: ""}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: cart}, automountServiceAccountToken: false, imagePullSecrets: [{name: registry}]}
---
{apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {team: shop}}}
---
{apiVersion: v1, kind: Node, metadata: {name: node-1}, spec: {podCIDR: 10.244.1.0/24, taints: [{key: dedicated, value: db, effect: NoSchedule}]}}
---
apiVersion: v1
kind: Event
metadata: {name: cart.1}
involvedObject: {kind: Pod, name: cart, namespace: default}
reason: Started
lastTimestamp: "2025-03-01T12:00:00+01:00"
---
apiVersion: v1
kind: ResourceQuota
metadata: {name: shop}
spec: {hard: {pods: 10, requests.cpu: "2.5", limits.memory: 4096Mi, count/deployments.apps: 5}}
---
apiVersion: v1
kind: ResourceQuota
metadata: {name: urgent}
spec: {hard: {pods: 1}, scopes: [NotTerminating], scopeSelector: {matchExpressions: [{scopeName: PriorityClass, operator: In, values: [high]}]}}
---
apiVersion: v1
kind: LimitRange
metadata: {name: shop}
spec:
  limits:
    - {type: Container, max: {cpu: 2}, min: {cpu: 10m, memory: 4Mi}, maxLimitRequestRatio: {cpu: 4}}
    - {type: PersistentVolumeClaim, max: {storage: 1Ti}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data}
spec: {accessModes: [ReadWriteOnce], storageClassName: "", selector: {matchLabels: {disk: ssd}}, resources: {requests: {storage: 1.5Gi}}}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: disk-1}
spec:
  capacity: {storage: 2Gi}
  accessModes: [ReadWriteOnce]
  local: {path: /mnt/disk}
  claimRef: {namespace: default, name: data}
  nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: zone, operator: In, values: [a]}]}]}}
---
{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: fast}, provisioner: example.com/disk, parameters: {type: ssd}}
---
{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: high}, value: 1000}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: cart}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: cart}
  maxReplicas: 5
  metrics:
    - {type: Resource, resource: {name: memory, target: {type: AverageValue, averageValue: 100Mi}}}
    - {type: Pods, pods: {metric: {name: requests}, target: {type: AverageValue, averageValue: 1k}}}
  behavior: {scaleDown: {stabilizationWindowSeconds: 60, policies: [{type: Pods, value: 1, periodSeconds: 60}]}}
---
{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: cart}, spec: {minAvailable: 50%, selector: {matchLabels: {app: cart}}}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: reader}
rules: [{apiGroups: [""], resources: [pods], verbs: [get, list]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: "shop:health"}
rules: [{nonResourceURLs: [/healthz], verbs: [get]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: reader}
roleRef: {kind: Role, name: reader}
subjects: [{kind: ServiceAccount, name: cart}, {kind: User, name: oncall}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: "shop:health"}
roleRef: {kind: ClusterRole, name: "shop:health"}
subjects: [{kind: ServiceAccount, name: cart, namespace: default}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: sizes}
webhooks:
  - name: sizes.example.com
    sideEffects: None
    admissionReviewVersions: [v1]
    clientConfig: {service: {namespace: default, name: sizes, path: /mutate}, caBundle: AAEC}
    rules: [{operations: [CREATE], apiGroups: [""], apiVersions: [v1], resources: [pods]}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: policy}
webhooks:
  - name: policy.example.com
    sideEffects: None
    admissionReviewVersions: [v1]
    clientConfig: {url: "https://policy.example.com/check"}
    namespaceSelector: {matchLabels: {team: shop}}
