# What `kubectl explain` says of a struct (=) and of its fields. Every kind has those of Object.
Object:
  apiVersion: The API group and version in which the object is written.
  kind: The type of the object.
  metadata: The object's name, namespace, labels and annotations.
  spec: The state that is wanted.
  status: The state that was last observed. Only the cluster writes it.
ObjectMeta:
  annotations: Free text for tools and people, by key. Selectors do not read it.
  finalizers: Work that must be done before a deleted object is removed.
  labels: Keys and values by which selectors find the object.
  name: Unique among the objects of a kind in a namespace. It cannot be changed.
  ownerReferences: The objects that this one belongs to. It is deleted when they are all gone.
  resourceVersion: Changes with each write. A write that states an older one is refused.
ClusterRole: {=: Rights that can be granted in one namespace or in all.}
ClusterRoleBinding: {=: Grants a ClusterRole in all namespaces.}
ConfigMap: {=: Settings that pods read as variables or as files., data: "The settings, as text by key."}
ControllerRevision: {=: One version of the pod template of a StatefulSet or a DaemonSet.}
CronJob: {=: Starts a Job on a schedule.}
DaemonSet: {=: Keeps one pod on each node that suits it.}
Deployment: {=: "Keeps a number of like pods running, and replaces them gradually when their template changes."}
EndpointSlice: {=: The addresses to which a Service sends its connections.}
Endpoints: {=: "The addresses behind a Service, in the form that came before EndpointSlice."}
Event: {=: A component's report of something that happened to an object.}
HorizontalPodAutoscaler: {=: Sets a workload's replicas from its pods' metrics.}
Ingress: {=: Routes HTTP requests from outside to Services by host and path.}
IngressClass: {=: Names the controller that serves a group of Ingresses.}
Job: {=: Runs pods until enough of them have succeeded.}
LimitRange: {=: Defaults and bounds for the resources of each container in a namespace.}
MutatingWebhookConfiguration: {=: Servers that may change or refuse an object before it is stored.}
Namespace: {=: A scope for the names of objects.}
NetworkPolicy: {=: Limits the connections to and from the pods that it selects.}
Node: {=: A machine on which pods run.}
PersistentVolume: {=: A piece of storage that outlives the pods that use it.}
PersistentVolumeClaim: {=: A request for storage. It is bound to one PersistentVolume.}
Pod: {=: Containers that run together on one node and share an address.}
PodDisruptionBudget: {=: Limits how many of some pods may be evicted at one time.}
PriorityClass: {=: A named priority. A pod that fits nowhere may displace pods of a lower one.}
ReplicaSet: {=: Keeps a number of like pods running. A Deployment has one for each revision.}
ResourceQuota: {=: Limits what all the objects of a namespace may ask for together.}
Role: {=: Rights within one namespace.}
RoleBinding: {=: Grants a Role or a ClusterRole within one namespace.}
Secret: {=: Credentials that pods read as variables or as files., data: "The values, in base64 by key."}
Service: {=: One name and address for the ready pods that a selector matches.}
ServiceAccount: {=: The identity with which pods call the API server.}
StatefulSet: {=: Keeps pods that each have a lasting name and their own volumes.}
StorageClass: {=: Says how volumes are made for the claims that name it.}
ValidatingWebhookConfiguration: {=: Servers that may refuse an object before it is stored.}
DeploymentSpec:
  minReadySeconds: How long a new pod must be ready before it counts as available.
  paused: While it is true, changes to the template are not rolled out.
  progressDeadlineSeconds: How long a rollout may make no progress before it is reported as failed. The default is 600.
  replicas: How many pods there should be. The default is 1.
  revisionHistoryLimit: How many old ReplicaSets are kept to roll back to. The default is 10.
  selector: Which pods are its own. It must match the template's labels, and cannot be changed.
  strategy: How old pods are replaced by new ones.
  template: What each pod is made from. A change to it starts a rollout.
DeploymentStrategy:
  type: Recreate ends all old pods first. RollingUpdate, the default, replaces a few at a time.
RollingUpdateDeployment:
  maxSurge: How many extra pods a rollout may have, as a number or a percentage. The default is 25%.
  maxUnavailable: How many pods a rollout may lack, as a number or a percentage. The default is 25%.
PodSpec:
  affinity: Rules that draw the pod to some nodes or pods, or keep it from them.
  containers: The programs of the pod. There must be at least one.
  dnsConfig: Name servers, search domains and options that are added to those of dnsPolicy.
  dnsPolicy: Which resolver the pod uses. The default, ClusterFirst, knows the names of Services.
  imagePullSecrets: Secrets with credentials for the registries of its images.
  initContainers: Containers that run in order, each to success, before the others start.
  nodeName: The node that the pod is on. The scheduler sets it.
  nodeSelector: Labels that the pod's node must have.
  priorityClassName: The PriorityClass that gives the pod its priority.
  restartPolicy: Whether a container that has ended is started again. The default is Always.
  serviceAccountName: The ServiceAccount as which the pod runs.
  terminationGracePeriodSeconds: How long its containers have to end before they are killed. The default is 30.
  tolerations: The taints that do not keep the pod off a node.
  topologySpreadConstraints: How evenly like pods must be spread over nodes or zones.
  volumes: Storage and files that its containers can mount.
Container:
  args: Arguments, in place of the image's own.
  command: The program, in place of the image's entry point. No shell reads it.
  env: Environment variables. They are read when the container starts.
  envFrom: ConfigMaps and Secrets whose keys all become environment variables.
  image: The image to run.
  imagePullPolicy: When the image is pulled rather than taken from the node.
  livenessProbe: A check that restarts the container when it keeps failing.
  name: Unique within the pod.
  ports: The ports that it is said to listen on. Listing one does not open it.
  readinessProbe: A check that takes the pod out of its Services while it fails.
  resources: The CPU and memory that it is promised and allowed.
  startupProbe: A check that must pass once before the other probes begin.
  volumeMounts: Where the pod's volumes appear among its files.
Probe:
  exec: A command that must exit with 0.
  failureThreshold: How many failures in a row make it fail. The default is 3.
  httpGet: A request that must get a status from 200 to 399.
  initialDelaySeconds: How long after the container's start it is first tried.
  periodSeconds: How often it is tried. The default is 10.
  successThreshold: How many successes in a row make it pass again. The default is 1.
  tcpSocket: A port that must accept a connection.
  timeoutSeconds: How long one try may take. The default is 1.
ResourceRequirements:
  limits: The most that may be used. Past its CPU limit a container is throttled, and past its memory limit it is killed.
  requests: What the scheduler sets aside on the node. The default is the limits.
ServiceSpec:
  clusterIP: Its address in the cluster. With None, its name resolves to the pods' own addresses.
  internalTrafficPolicy: With Local, a caller reaches only the pods on its own node.
  ports: The ports that it accepts connections on.
  selector: The labels of the pods to which it sends connections.
  sessionAffinity: With ClientIP, each caller keeps to one pod.
  type: From where it can be reached. The default, ClusterIP, is only from inside.
ServicePort:
  nodePort: The port on every node, for the types NodePort and LoadBalancer.
  port: The port that callers connect to.
  targetPort: The pods' port, by number or by name. The default is the same as port.
NetworkPolicySpec:
  egress: The connections that the pods may open.
  ingress: The connections that the pods accept.
  podSelector: The pods that it applies to. An empty one selects the whole namespace.
  policyTypes: The directions in which whatever no rule allows is dropped.
NodeSpec:
  taints: Marks that keep off the pods that do not tolerate them.
  unschedulable: Whether it is cordoned. Pods that are on it stay.
Toleration:
  effect: The effect of the taints that it tolerates. Left out, it is any.
  operator: Equal, the default, compares the taint's value. Exists accepts any.
  tolerationSeconds: How long the pod may stay under a NoExecute taint.
HorizontalPodAutoscalerSpec:
  maxReplicas: The most pods that it asks for.
  metrics: The targets. The one that needs the most pods decides.
  minReplicas: The fewest pods that it asks for. The default is 1.
  scaleTargetRef: The workload that it scales.
PersistentVolumeClaimSpec:
  accessModes: By how many nodes or pods the volume must be usable.
  resources: The least size of the volume.
  storageClassName: The StorageClass that the volume must be of.
