"""Sequences about what the API server refuses or completes."""

from tests.integration.oracle.steps import (
    Sequence,
    create,
    delete,
    edit,
    enforce,
    evict,
    kill,
    release,
    scale,
)
from tests.kube.manifests import (
    MISSING,
    NEWER,
    RBAC,
    binding,
    budget,
    claim,
    container,
    daemon_set,
    deployment,
    job,
    limit_range,
    pod,
    quota,
    replica_set,
    role,
    rolling,
    script,
    service,
    stateful_set,
    webhooks,
    whole,
)

QUOTA, BUDGET = ("ResourceQuota", "quota"), ("PodDisruptionBudget", "budget")
ROBOT, AS_ROBOT = (
    {"kind": "ServiceAccount", "name": "robot", "namespace": "NS"},
    "system:serviceaccount:NS:robot",
)
GATE = {"namespace": "NS", "name": "gate"}
NOTE = whole("ConfigMap", "note")
RESTRICTED = {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}, "runAsNonRoot": True}
RESTRICTED |= {"runAsUser": 1000, "seccompProfile": {"type": "RuntimeDefault"}}


def sized(name, **resources):
    return pod(name, container(resources=resources))


def secured(name, **context):
    return pod(name, container(securityContext=context))


def may(verb, resource, name="", namespace="NS", group=""):
    return "ask", AS_ROBOT, verb, group, resource, namespace, name


QUOTAS = {
    "a quota of pods fills": [
        create(quota({"pods": "2"})),
        create(deployment(replicas=3)),
        create(pod("other")),
        edit(*QUOTA, hard={"pods": "3"}),
    ],
    "a quota stops a surge": [
        create(deployment(strategy=rolling(1, 0))),
        create(quota({"pods": "2"})),
        release(NEWER),
        delete(*QUOTA),
    ],
    "a quota wants sizes": [
        create(deployment()),
        create(quota({"limits.memory": "1Gi", "cpu": "1"})),
        kill(),
        create(pod("other")),
    ],
    "a quota of cores and memory fills": [
        create(quota({"requests.cpu": "250m", "limits.memory": "1Gi"})),
        create(*(sized(name, limits={"cpu": "100m", "memory": "400Mi"}) for name in ("one", "two", "three"))),
    ],
    "a quota counts objects": [
        create(
            quota(
                {"services": "1", "services.nodeports": "0", "count/deployments.apps": "0", "configmaps": "1"}
            )
        ),
        create(service("one", type="NodePort"), service("two"), service("three"), deployment(), NOTE),
    ],
    "a quota counts storage": [
        create(quota({"requests.storage": "3Gi", "persistentvolumeclaims": "2"})),
        create(claim("one", "2Gi"), claim("two", "2Gi"), claim("three"), claim("four")),
    ],
    "a quota has scopes": [
        create(quota({"pods": "1"}, scopes=["BestEffort"])),
        create(pod("one"), pod("two"), pod("three", container(cpu="10m"))),
    ],
    "a quota forgets pods that are over": [
        create(quota({"pods": "1", "count/pods": "2"})),
        create(job()),
        create(job("second")),
        create(pod("other")),
    ],
    "a quota stops every controller": [
        create(quota({"pods": "0"})),
        create(stateful_set(), daemon_set(), job()),
        delete(*QUOTA),
    ],
    "a quota stops a replica set": [create(quota({"count/replicasets.apps": "0"})), create(deployment())],
    "a limit range gives sizes": [
        create(limit_range(default={"cpu": "200m", "memory": "64Mi"}, defaultRequest={"cpu": "50m"})),
        create(deployment(), pod("large", container(cpu="300m"))),
    ],
    "a limit range bounds containers": [
        create(limit_range(min={"cpu": "50m"}, max={"memory": "1Gi"}, maxLimitRequestRatio={"cpu": "2"})),
        create(
            sized("small", limits={"cpu": "10m"}),
            sized("large", limits={"cpu": "60m", "memory": "2Gi"}),
            sized("loose", requests={"cpu": "60m"}, limits={"cpu": "1"}),
        ),
    ],
    "a limit range bounds pods": [
        create(limit_range("Pod", max={"cpu": "1"})),
        create(pod("one"), sized("two", limits={"cpu": "2"}), sized("three", limits={"cpu": "100m"})),
    ],
    "a limit range bounds claims": [
        create(limit_range("PersistentVolumeClaim", min={"storage": "2Gi"}, max={"storage": "3Gi"})),
        create(claim("one"), claim("two", "4Gi"), claim("three", "2Gi")),
    ],
}
PODS = {
    "an account is missing": [
        create(deployment(pods={"serviceAccountName": "robot"}), pod("other", serviceAccountName="robot")),
        create(whole("ServiceAccount", "robot", automountServiceAccountToken=False)),
    ],
    "a class is missing": [
        create(
            pod("one", priorityClassName="none"),
            pod("two", runtimeClassName="none"),
            pod("three", priority=5),
            pod("four", priorityClassName="high"),
        )
    ],
    "the baseline level is enforced": [
        enforce("baseline"),
        create(
            secured("one", privileged=True, capabilities={"add": ["NET_ADMIN"]}),
            pod("two", hostPID=True, volumes=[{"name": "root", "hostPath": {"path": "/"}}]),
            secured("three", seccompProfile={"type": "Unconfined"}),
            secured("four", appArmorProfile={"type": "Unconfined"}),
            secured("five", seLinuxOptions={"user": "root", "type": "spc_t"}),
            pod("six"),
            pod(
                "seven",
                container(
                    livenessProbe={"tcpSocket": {"host": "example.com", "port": 80}},
                    ports=[{"containerPort": 80, "hostPort": 80}],
                ),
            ),
        ),
        enforce("strict"),
    ],
    "the restricted level is enforced": [
        create(deployment()),
        enforce("restricted"),
        kill(),
        create(
            pod("one"),
            secured("two", **RESTRICTED),
            secured("three", **RESTRICTED | {"runAsUser": 0}),
            secured("four", **RESTRICTED | {"runAsNonRoot": False}),
            secured("five", **RESTRICTED | {"seccompProfile": {"type": "Unconfined"}}),
        ),
        enforce(None),
    ],
    "a webhook has no service": [
        create(webhooks("Validating", GATE, "NS")),
        create(deployment(), pod("other"), NOTE),
        delete("ValidatingWebhookConfiguration", "NS"),
    ],
    "a webhook has no endpoints": [
        create(service("gate", ports=[{"port": 443}]), webhooks("Mutating", GATE | {"path": "/check"}, "NS")),
        create(pod("other")),
    ],
    "a failing webhook is ignored": [
        create(webhooks("Mutating", GATE, "NS", failurePolicy="Ignore")),
        create(deployment()),
    ],
    "a webhook guards deletions": [
        create(NOTE, webhooks("Validating", GATE, "NS", "configmaps", "DELETE")),
        delete("ConfigMap", "note"),
    ],
    "a webhook chooses its objects": [
        create(webhooks("Validating", GATE, "NS", objectSelector={"matchLabels": {"app": "one"}})),
        create(pod("one"), pod("two")),
    ],
}
BUDGETS = {
    "a budget keeps a number": [
        create(deployment()),
        create(budget(minAvailable=2)),
        evict(),
        scale(3),
        evict(),
    ],
    "a budget keeps a share": [
        create(deployment(replicas=3)),
        create(budget(maxUnavailable="10%")),
        evict(),
        release(MISSING),
        edit(*BUDGET, maxUnavailable=0),
        evict(),
    ],
    "a budget guards unready pods": [
        create(deployment(main=container(port=81))),
        create(budget(minAvailable=1)),
        evict(),
        edit(*BUDGET, unhealthyPodEvictionPolicy="AlwaysAllow"),
        evict(),
    ],
    "two budgets overlap": [
        create(stateful_set()),
        create(budget("db", minAvailable=1), budget("db", "second", minAvailable=1)),
        evict("db"),
    ],
    "a budget has no pods, and then a bare one": [
        create(budget(maxUnavailable=1)),
        create(pod("web")),
        evict(),
    ],
    "a budget's pods cannot be scaled": [
        create(job("web", script("sleep", "99999"))),
        create(budget(minAvailable="50%")),
        evict(),
    ],
    "a budget guards a replica set": [create(replica_set()), create(budget(minAvailable="50%")), evict()],
}
ACCESS = {
    "a role is bound": [
        [may("get", "pods"), ("impersonating", AS_ROBOT, "create", NOTE)],
        create(role("notes", ["create", "get"], ["configmaps", "pods/log"]), binding("notes", ROBOT)),
        [
            ("impersonating", AS_ROBOT, "create", NOTE),
            ("impersonating", AS_ROBOT, "delete", "ConfigMap", "note"),
            may("get", "pods"),
            may("get", "pods/log"),
            may("get", "configmaps", namespace="default"),
        ],
    ],
    "a role names its objects": [
        create(
            role("one", ["*"], ["configmaps"], resourceNames=["note"]),
            binding("one", {"kind": "Group", "name": "system:serviceaccounts:NS"}),
        ),
        [may("get", "configmaps", "note"), may("get", "configmaps", "other"), may("list", "configmaps")],
    ],
    "a cluster role is bound": [
        create(
            role("NS", ["list"], ["nodes", "*/scale"], "*", "ClusterRole"),
            binding("NS", ROBOT, "ClusterRole"),
        ),
        [may("list", "nodes", namespace=""), may("list", "deployments/scale", group="apps")],
        create(binding("NS", ROBOT, "ClusterRole", "ClusterRoleBinding")),
        may("list", "nodes", namespace=""),
    ],
    "a bound role is missing": [create(binding("gone", ROBOT)), ("impersonating", AS_ROBOT, "create", NOTE)],
    "nobody grants more than they have": [
        create(
            role("granting", ["create"], ["roles", "rolebindings"], RBAC),
            binding("granting", ROBOT),
            role("secrets", ["get"], ["secrets"]),
        ),
        [
            ("impersonating", AS_ROBOT, "create", each)
            for each in (
                role("more", ["get", "list"], ["pods"]),
                role("same", ["create"], ["roles"], RBAC),
                binding("secrets", ROBOT),
                binding("none", ROBOT),
            )
        ],
    ],
}
SEQUENCES = [Sequence(*each) for each in (QUOTAS | PODS | BUDGETS | ACCESS).items()]
