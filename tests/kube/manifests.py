"""Small objects for tests to write. A workload's pods have the label `app`, with its name."""

from incident_env.kube.api.patches import merged

GOOD, NEWER, NEWEST, MISSING = "nginx:1.25", "nginx:1.26", "nginx:1.27", "nginx:no-such-tag"
HOSTNAME, ZONE = "kubernetes.io/hostname", "topology.kubernetes.io/zone"
REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
RBAC = "rbac.authorization.k8s.io"


def whole(kind, name, **fields):
    return {"kind": kind, "metadata": {"name": name}, **fields}


def marked(manifest, **metadata):
    return merged(manifest, {"metadata": metadata})


def container(image=GOOD, *, cpu=None, port=80, **fields):
    """It is ready only if `port`, which its probe tries, is 80."""
    own = {"name": "main", "image": image, "ports": [{"name": "http", "containerPort": 80}]}
    own["readinessProbe"] = {"tcpSocket": {"port": port}, "periodSeconds": 2}
    return own | ({"resources": {"requests": {"cpu": cpu}}} if cpu else {}) | fields


def script(*command):
    return {"name": "main", "image": "busybox:1.36", "command": list(command)}


def template(name, main=None, **spec):
    return {"metadata": {"labels": {"app": name}}, "spec": {"containers": [main or container()], **spec}}


def pod(name, main=None, **spec):
    return merged(whole("Pod", name), template(name, main, **spec))


def workload(kind, name, main, pods, spec):
    own = {"selector": {"matchLabels": {"app": name}}, "template": template(name, main, **(pods or {}))}
    return whole(kind, name, spec=own | spec)


def deployment(name="web", replicas=2, main=None, pods=None, **spec):
    usual = {"replicas": replicas, "progressDeadlineSeconds": 86_400}
    return workload("Deployment", name, main, pods, usual | spec)


def replica_set(name="web", replicas=2, main=None, pods=None, **spec):
    return workload("ReplicaSet", name, main, pods, {"replicas": replicas} | spec)


def stateful_set(name="db", replicas=2, main=None, pods=None, **spec):
    return workload("StatefulSet", name, main, pods, {"replicas": replicas, "serviceName": name} | spec)


def daemon_set(name="agent", main=None, pods=None, **spec):
    return workload("DaemonSet", name, main, pods, spec)


def job(name="task", main=None, pods=None, **spec):
    own = template(name, main or script("true"), **{"restartPolicy": "Never"} | (pods or {}))
    return whole("Job", name, spec={"template": own} | spec)


def cron_job(name="cron", main=None, **spec):
    own = {"schedule": "* * * * *", "jobTemplate": {"spec": job(name, main, backoffLimit=0)["spec"]}}
    return whole("CronJob", name, spec=own | spec)


def rolling(surge, unavailable):
    return {"type": "RollingUpdate", "rollingUpdate": {"maxSurge": surge, "maxUnavailable": unavailable}}


def service(name="web", app=None, target=80, **spec):
    own = {"selector": {"app": app or name}, "ports": [{"port": 80, "targetPort": target}]}
    return whole("Service", name, spec=merged(own, spec))


def quota(hard, name="quota", **spec):
    return whole("ResourceQuota", name, spec={"hard": hard} | spec)


def limit_range(sort="Container", **limit):
    return whole("LimitRange", "limits", spec={"limits": [{"type": sort} | limit]})


def budget(app="web", name="budget", **spec):
    return whole("PodDisruptionBudget", name, spec={"selector": {"matchLabels": {"app": app}}} | spec)


def claim(name="data", size="1Gi", of="NS", mode="ReadWriteOnce", **spec):
    own = {"accessModes": [mode], "resources": {"requests": {"storage": size}}, "storageClassName": of}
    return whole("PersistentVolumeClaim", name, spec=own | spec)


def volume(name, size="1Gi", of="NS", mode="ReadWriteOnce", node=None, **spec):
    own = {"accessModes": [mode], "capacity": {"storage": size}, "storageClassName": of}
    if node:
        own["nodeAffinity"] = {"required": node_terms(HOSTNAME, "In", node)}
    return whole("PersistentVolume", name, spec=own | {"hostPath": {"path": "/data"}} | spec)


def storage_class(name="NS", mode="Immediate", provisioner="kubernetes.io/no-provisioner"):
    return whole("StorageClass", name, provisioner=provisioner, volumeBindingMode=mode)


def mounting(name="data"):
    return {"volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": name}}]}


def node_terms(key, operator, *values):
    wanted = {"key": key, "operator": operator} | ({"values": list(values)} if values else {})
    return {"nodeSelectorTerms": [{"matchExpressions": [wanted]}]}


def on_nodes(key, operator, *values):
    return {"affinity": {"nodeAffinity": {REQUIRED: node_terms(key, operator, *values)}}}


def beside(app, key=HOSTNAME, sort="podAffinity"):
    terms = [{"labelSelector": {"matchLabels": {"app": app}}, "topologyKey": key}]
    return {"affinity": {sort: {REQUIRED: terms}}}


def apart_from(app, key=HOSTNAME):
    return beside(app, key, "podAntiAffinity")


def spread(app, key=HOSTNAME, **fields):
    own = {"maxSkew": 1, "topologyKey": key, "whenUnsatisfiable": "DoNotSchedule"}
    return {"topologySpreadConstraints": [own | {"labelSelector": {"matchLabels": {"app": app}}} | fields]}


def role(name, verbs, resources, group="", kind="Role", **rule):
    return whole(kind, name, rules=[{"apiGroups": [group], "resources": resources, "verbs": verbs} | rule])


def binding(name, subject, of="Role", kind="RoleBinding"):
    return whole(kind, name, subjects=[subject], roleRef={"apiGroup": RBAC, "kind": of, "name": name})


def webhooks(kind, to, namespace, resource="pods", operation="CREATE", **fields):
    """Those of one namespace, sent to the Service that `to` describes."""
    rule = {"apiGroups": ["*"], "apiVersions": ["*"], "operations": [operation], "resources": [resource]}
    hook = {"name": "check.example.com", "admissionReviewVersions": ["v1"], "sideEffects": "None"}
    hook["namespaceSelector"] = {"matchLabels": {"kubernetes.io/metadata.name": namespace}}
    hook |= {"clientConfig": {"service": to}, "rules": [rule]}
    return whole(f"{kind}WebhookConfiguration", namespace, webhooks=[merged(hook, fields)])
