# Objects of every kind, with the fields that kubectl has something to say about.
{apiVersion: v1, kind: ServiceAccount, metadata: {name: web}, imagePullSecrets: [{name: login}, {name: lost}]}
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {name: high}
value: 1000
description: For the shop
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
  annotations:
    long: "This note is longer than a line of a description may be, and so it is moved to a line of its own, where it is cut short after a certain number of characters."
    lines: "one\ntwo <b> & é\n"
data: {log.level: debug, app.yaml: "port: 80\nhosts:\n  - a\n", "on": "yes", empty: "", a10: "1", a2: "2", B: "1e3"}
binaryData: {blob: AAEC}
---
{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {password: hunter2}}
---
apiVersion: v1
kind: LimitRange
metadata: {name: sizes}
spec:
  limits:
    - {type: Container, defaultRequest: {cpu: 10m}, min: {cpu: 1m}}
    - {type: PersistentVolumeClaim, max: {storage: 1Ti}}
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: fast, annotations: {storageclass.kubernetes.io/is-default-class: "true"}}
provisioner: disks.example.com
parameters: {tier: ssd}
allowVolumeExpansion: true
mountOptions: [noatime]
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: disk}
spec:
  capacity: {storage: 10Gi}
  accessModes: [ReadWriteOnce]
  storageClassName: local
  local: {path: /mnt/disk}
  nodeAffinity:
    required:
      nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [one, two]}]}]
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: share}
spec:
  capacity: {storage: 1Gi}
  accessModes: [ReadWriteMany, ReadOnlyMany]
  csi: {driver: disks.example.com, volumeHandle: vol-1, volumeAttributes: {a: b, c: d}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data}
spec: {accessModes: [ReadWriteOnce], storageClassName: local, resources: {requests: {storage: 5Gi}}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: unbound}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 5Gi}}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, labels: {app: web}, annotations: {kubernetes.io/change-cause: first}}
spec:
  replicas: 2
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web, tier: front}, annotations: {scrape: "true"}}
    spec:
      serviceAccountName: web
      priorityClassName: high
      nodeSelector: {kubernetes.io/hostname: one}
      securityContext: {runAsUser: 0, seccompProfile: {type: RuntimeDefault}}
      tolerations: [{key: zone, value: a, effect: NoSchedule}, {key: any, operator: Exists}]
      topologySpreadConstraints:
        - {maxSkew: 1, topologyKey: zone, whenUnsatisfiable: ScheduleAnyway, labelSelector: {matchLabels: {app: web}}}
      initContainers:
        - {name: migrate, image: "migrate:1", command: [sh, -c, "one\ntwo"], resources: {requests: {cpu: 400m}}}
        - {name: proxy, image: "proxy:1", restartPolicy: Always, startupProbe: {grpc: {port: 9}}}
      containers:
        - name: web
          image: "web:1"
          args: [--port, "80"]
          ports: [{name: http, containerPort: 80}, {containerPort: 53, protocol: UDP}]
          resources: {requests: {cpu: 100m, memory: 64Mi}, limits: {cpu: "1", memory: 1Gi}}
          livenessProbe: {httpGet: {path: /health, port: http}, initialDelaySeconds: 5}
          readinessProbe: {tcpSocket: {port: 80}}
          startupProbe: {exec: {command: [cat, /ready]}}
          envFrom: [{configMapRef: {name: settings}}, {prefix: S_, secretRef: {name: login, optional: true}}]
          env:
            - {name: MODE, value: live}
            - {name: LINES, value: "a\nb"}
            - {name: POD, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
            - {name: IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}
            - {name: HEAP, valueFrom: {resourceFieldRef: {resource: limits.memory, divisor: 1Mi}}}
            - {name: PASSWORD, valueFrom: {secretKeyRef: {name: login, key: password}}}
            - {name: LEVEL, valueFrom: {configMapKeyRef: {name: settings, key: log.level}}}
          volumeMounts:
            - {name: settings, mountPath: /etc/app.yaml, subPath: app.yaml, readOnly: true}
            - {name: cache, mountPath: /cache}
        - {name: logger, image: "logger:1"}
      volumes:
        - {name: settings, configMap: {name: settings}}
        - {name: login, secret: {secretName: login}}
        - {name: cache, emptyDir: {medium: Memory, sizeLimit: 64Mi}}
        - {name: host, hostPath: {path: /var/log}}
        - {name: about, downwardAPI: {items: [{path: labels, fieldRef: {fieldPath: metadata.labels}}]}}
        - {name: both, projected: {sources: [{secret: {name: login}}, {configMap: {name: settings, optional: true}}]}}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db}
spec:
  serviceName: db
  selector: {matchExpressions: [{key: app, operator: In, values: [db]}]}
  template:
    metadata: {labels: {app: db}}
    spec: {containers: [{name: db, image: "db:1"}]}
  volumeClaimTemplates:
    - {metadata: {name: files}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: agent}
spec:
  selector: {matchLabels: {app: agent}}
  template:
    metadata: {labels: {app: agent}}
    spec: {nodeSelector: {kubernetes.io/hostname: one}, containers: [{name: agent, image: "agent:1"}]}
---
apiVersion: batch/v1
kind: Job
metadata: {name: import}
spec:
  activeDeadlineSeconds: 3600
  template:
    spec: {restartPolicy: Never, nodeSelector: {disk: none}, containers: [{name: import, image: "import:1"}]}
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: report}
spec:
  schedule: "0 3 * * *"
  suspend: true
  jobTemplate:
    metadata: {labels: {app: report}}
    spec:
      backoffLimit: 0
      template:
        spec:
          restartPolicy: OnFailure
          securityContext: {runAsUser: 0}
          volumes: [{name: data, persistentVolumeClaim: {claimName: data}}, {name: tmp, emptyDir: {}}]
          containers:
            - name: report
              image: "report:1"
              envFrom: [{configMapRef: {name: settings}}]
              resources: {limits: {memory: 1Gi}}
              livenessProbe: {httpGet: {port: 80}}
---
apiVersion: v1
kind: Pod
metadata: {name: bare, labels: {app: bare}}
spec:
  nodeName: two
  readinessGates: [{conditionType: example.com/warm}]
  containers: [{name: bare, image: "bare:1", ports: [{containerPort: 8080}], resources: {limits: {memory: 500M}}}]
  volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec: {type: NodePort, selector: {app: web}, ports: [{name: http, port: 80, targetPort: http}, {name: dns, port: 53, protocol: UDP}]}
---
{apiVersion: v1, kind: Service, metadata: {name: db}, spec: {clusterIP: None, selector: {app: db}}}
---
{apiVersion: v1, kind: Service, metadata: {name: bare}, spec: {type: LoadBalancer, selector: {app: bare}, ports: [{port: 80}]}}
---
{apiVersion: v1, kind: Service, metadata: {name: bank}, spec: {type: ExternalName, externalName: bank.example.com}}
---
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata: {name: edge, annotations: {ingressclass.kubernetes.io/is-default-class: "true"}}
spec: {controller: example.com/edge}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: shop}
spec:
  tls: [{hosts: [shop.example.com], secretName: certificate}]
  rules:
    - host: shop.example.com
      http:
        paths:
          - {path: /, pathType: Prefix, backend: {service: {name: web, port: {name: http}}}}
          - {path: /lost, pathType: Exact, backend: {service: {name: lost, port: {number: 80}}}}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: web}
spec:
  podSelector: {matchLabels: {app: web}}
  ingress:
    - from: [{podSelector: {}, namespaceSelector: {matchLabels: {team: shop}}}, {ipBlock: {cidr: 10.0.0.0/8, except: [10.1.0.0/16]}}]
      ports: [{port: 80}, {port: 90, endPort: 99}]
    - {}
  egress: [{to: [{podSelector: {matchLabels: {app: db}}}]}]
---
{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: closed}, spec: {podSelector: {}}}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: web}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  minReplicas: 2
  maxReplicas: 5
  behavior: {scaleDown: {stabilizationWindowSeconds: 60}}
  metrics:
    - {type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 70}}}
    - {type: Resource, resource: {name: memory, target: {type: AverageValue, averageValue: 200Mi}}}
    - {type: Pods, pods: {metric: {name: requests}, target: {type: AverageValue, averageValue: "5"}}}
---
{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: web}, spec: {minAvailable: 2, selector: {matchLabels: {app: web}}}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: reader}
rules:
  - {apiGroups: [""], resources: [pods, pods/log], verbs: [get, list]}
  - {apiGroups: [apps], resources: [deployments, deployments/scale], verbs: [patch]}
  - {apiGroups: [""], resources: [secrets], resourceNames: [login], verbs: [get]}
  - {apiGroups: [""], resources: [pods], verbs: [watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: reader}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: reader}
subjects: [{kind: ServiceAccount, name: web, namespace: shop}, {kind: Group, name: support}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: policy}
webhooks:
  - name: policy.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig: {service: {namespace: shop, name: policy}}
    # It is for a resource that does not exist, so nothing is ever called.
    rules: [{apiGroups: [example.com], apiVersions: [v1], operations: [CREATE], resources: [widgets]}]
---
{apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration, metadata: {name: none}}
---
{apiVersion: v1, kind: ResourceQuota, metadata: {name: room}, spec: {hard: {services: "20", count/jobs.batch: "5"}}}
