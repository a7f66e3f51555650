"""What Kubernetes would act on and this cluster cannot. It is refused, so that no write is quietly inert."""

from collections.abc import Iterator
from typing import Any

from incident_env.kube.api import kinds
from incident_env.kube.api.kinds import Kind
from incident_env.kube.api.objects import Object, annotations_of, dig
from incident_env.kube.api.status import Invalid

UNSUPPORTED = "Forbidden: not supported by this cluster"

_Tree = dict[str, Any]  # of paths, so that an object is walked once. A leaf is the value that is supported.

_VOLUMES = (
    "name", "configMap", "secret", "emptyDir", "persistentVolumeClaim", "projected", "downwardAPI",
    "hostPath",
)  # fmt: skip
_PROFILES = tuple(f"securityContext.{each}Profile.localhostProfile" for each in ("seccomp", "appArmor"))
_TERMS = (
    "requiredDuringSchedulingIgnoredDuringExecution.*",
    "preferredDuringSchedulingIgnoredDuringExecution.*.podAffinityTerm",
)
# A `*` stands for each member of a list, and what follows a `!` is the one value that is supported.
_IN_PODS = (
    *(
        "ephemeralContainers",
        "resourceClaims",
        "resources",
        "securityContext.sysctls",
        "hostUsers!True",
        "os.name!linux",
        "overhead",
        "volumes.*.projected.sources.*.clusterTrustBundle",
        "volumes.*.projected.sources.*.podCertificate",
        *_PROFILES,
    ),
    *(
        f"{containers}.*.{field}"
        for containers in ("containers", "initContainers")
        for field in (
            "lifecycle.postStart",
            "volumeDevices",
            "resources.claims",
            "volumeMounts.*.subPathExpr",
            "restartPolicyRules",
            *_PROFILES,
        )
    ),
    *(
        f"affinity.{affinity}.{term}.{keys}"
        for affinity in ("podAffinity", "podAntiAffinity")
        for term in _TERMS
        for keys in ("matchLabelKeys", "mismatchLabelKeys")
    ),
)
_IN_JOBS = (
    "completionMode!NonIndexed",
    "podFailurePolicy",
    "successPolicy",
    "backoffLimitPerIndex",
    "managedBy",
)
_IN_CLAIMS = ("dataSource", "dataSourceRef", "volumeAttributesClassName", "volumeMode!Filesystem")
_RETENTION = "spec.persistentVolumeClaimRetentionPolicy"


def _under(place: str, paths: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(f"{place}.{path}" for path in paths)


POD_SPECS = {
    kinds.POD: "spec",
    kinds.CRON_JOB: "spec.jobTemplate.spec.template.spec",
    **dict.fromkeys((*kinds.WORKLOADS, kinds.REPLICA_SET, kinds.JOB), "spec.template.spec"),
}
_OWN = {
    kinds.SERVICE: _under(
        "spec",
        (
            *("externalIPs", "loadBalancerSourceRanges", "loadBalancerClass", "trafficDistribution"),
            *("ipFamilies.*!IPv4", "ipFamilyPolicy!SingleStack"),
        ),
    ),
    kinds.DAEMON_SET: ("spec.updateStrategy.rollingUpdate.maxSurge!0",),
    kinds.STATEFUL_SET: (
        *(f"{_RETENTION}.whenDeleted!Retain", f"{_RETENTION}.whenScaled!Retain"),
        *_under("spec.volumeClaimTemplates.*.spec", _IN_CLAIMS),
    ),
    kinds.JOB: _under("spec", _IN_JOBS),
    kinds.CRON_JOB: _under("spec.jobTemplate.spec", _IN_JOBS),
    kinds.CLAIM: _under("spec", _IN_CLAIMS),
    kinds.VOLUME: ("spec.mountOptions",),
    kinds.STORAGE_CLASS: ("mountOptions",),
    kinds.CLUSTER_ROLE: ("aggregationRule",),
    kinds.INGRESS: ("spec.defaultBackend.resource", "spec.rules.*.http.paths.*.backend.resource"),
    **dict.fromkeys((kinds.MUTATING_WEBHOOKS, kinds.VALIDATING_WEBHOOKS), ("webhooks.*.matchConditions",)),
}


def _tree_of(paths: tuple[str, ...]) -> _Tree:
    tree: _Tree = {}
    for path in paths:
        place, _, supported = path.partition("!")
        *steps, last = place.split(".")
        branch = tree
        for step in steps:
            branch = branch.setdefault(step, {})
        branch[last] = supported
    return tree


_TREES = {
    kind: _tree_of((*_OWN.get(kind, ()), *(_under(POD_SPECS[kind], _IN_PODS) if kind in POD_SPECS else ())))
    for kind in (*_OWN, *POD_SPECS)
}
# Other programs than Kubernetes act on annotations that begin so.
_ACTIVE = (
    "nginx.ingress.kubernetes.io/",
    "service.kubernetes.io/topology",
    "kubernetes.io/ingress-bandwidth",
    "kubernetes.io/egress-bandwidth",
)
_HARMLESS = ("ssl-redirect", "force-ssl-redirect", "enable-access-log")


def check_supported(kind: Kind, whole: Object) -> None:
    for field in unsupported_fields(kind, whole):
        raise Invalid(field, UNSUPPORTED).of(kind.name, whole["metadata"].get("name", ""))


def unsupported_fields(kind: Kind, whole: Object) -> Iterator[str]:
    yield from (field.removeprefix(".") for field in _unsupported_in(whole, _TREES.get(kind, {})))
    if place := POD_SPECS.get(kind):
        for index, volume in enumerate(dig(whole, *place.split("."), "volumes", default=())):
            yield from (f"{place}.volumes[{index}].{source}" for source in volume if source not in _VOLUMES)
    for marked in (whole, whole.get("spec", {}).get("template", {})):
        for key in annotations_of(marked):
            if key.startswith(_ACTIVE) and key.partition("/")[2] not in _HARMLESS:
                yield f"metadata.annotations[{key}]"


def _unsupported_in(part: Any, tree: _Tree | str, field: str = "") -> Iterator[str]:
    if isinstance(tree, str):
        yield from [field] if str(part) != tree else []
        return
    for step, branch in tree.items():
        if step == "*":
            for index, member in enumerate(part):
                yield from _unsupported_in(member, branch, f"{field}[{index}]")
        elif step in part:
            yield from _unsupported_in(part[step], branch, f"{field}.{step}")
