"""Deployments, ReplicaSets, StatefulSets and DaemonSets."""

from incident_env.kube.api.objects import Object, labels_of
from incident_env.kube.api.selectors import selects
from incident_env.kube.api.validation import names
from incident_env.kube.api.validation.causes import Causes, members
from incident_env.kube.api.validation.metadata import check_labels_and_annotations, check_selector
from incident_env.kube.api.validation.pods import check_template
from incident_env.kube.api.validation.storage import check_claim_spec

_MUTABLE_IN_STATEFUL_SETS = (
    "replicas",
    "ordinals",
    "template",
    "updateStrategy",
    "revisionHistoryLimit",
    "persistentVolumeClaimRetentionPolicy",
    "minReadySeconds",
)


def _check_selector(causes: Causes, spec: Object, what: str) -> bool:
    """Returns whether it can be read, since the server otherwise does not look at the template."""
    selector = spec.get("selector")
    if selector is None and what != "daemonset":
        causes.required("spec.selector")
    elif selector == {}:
        causes.invalid("spec.selector", selector, f"empty selector is invalid for {what}")
    if not check_selector(causes, selector, "spec.selector"):
        if what != "daemonset":
            causes.invalid(
                "spec.selector", selector, "invalid label selector" if what == "deployment" else ""
            )
        return False
    if not selects(selector, labels := labels_of(spec["template"])):
        causes.invalid(
            "spec.template.metadata.labels", labels or None, "`selector` does not match template `labels`"
        )
    return True


def _check_lasting_pods(causes: Causes, template: Object, owner: str) -> None:
    causes.choice("spec.template.spec.restartPolicy", template["spec"]["restartPolicy"], ("Always",))
    if "activeDeadlineSeconds" in template["spec"]:
        causes.forbidden(
            "spec.template.spec.activeDeadlineSeconds", f"activeDeadlineSeconds in {owner} is not Supported"
        )


def _has_new_template(whole: Object, old: Object | None) -> bool:
    return old is None or whole["spec"]["template"] is not old["spec"]["template"]


def check_replica_set(causes: Causes, whole: Object, old: Object | None) -> None:
    spec = whole["spec"]
    causes.non_negative(spec, "spec", "replicas", "minReadySeconds")
    if _check_selector(causes, spec, "deployment") and _has_new_template(whole, old):
        check_template(causes, spec["template"], "spec.template")
        _check_lasting_pods(causes, spec["template"], "ReplicaSet")
    if old:
        causes.immutable(spec, old["spec"], "spec", "selector")


def check_deployment(causes: Causes, whole: Object, old: Object | None) -> None:
    check_replica_set(causes, whole, old)
    spec, path = whole["spec"], "spec.strategy.rollingUpdate"
    strategy = spec["strategy"]
    if strategy["type"] == "RollingUpdate":
        limits = strategy["rollingUpdate"]
        unavailable = causes.count_or_share(f"{path}.maxUnavailable", limits["maxUnavailable"])
        surge = causes.count_or_share(f"{path}.maxSurge", limits["maxSurge"], capped=False)
        if unavailable == surge == 0:
            causes.invalid(
                f"{path}.maxUnavailable", limits["maxUnavailable"], "may not be 0 when `maxSurge` is 0"
            )
    elif strategy["type"] != "Recreate":
        causes.choice("spec.strategy", strategy, ("Recreate", "RollingUpdate"))
    elif "rollingUpdate" in strategy:
        causes.forbidden(path, "may not be specified when strategy `type` is 'Recreate'")
    causes.non_negative(spec, "spec", "revisionHistoryLimit", "progressDeadlineSeconds")
    if spec["progressDeadlineSeconds"] <= spec.get("minReadySeconds", 0):
        causes.invalid(
            "spec.progressDeadlineSeconds",
            spec["progressDeadlineSeconds"],
            "must be greater than minReadySeconds",
        )


def check_daemon_set(causes: Causes, whole: Object, old: Object | None) -> None:
    spec, path = whole["spec"], "spec.updateStrategy.rollingUpdate"
    _check_selector(causes, spec, "daemonset")
    if _has_new_template(whole, old):
        check_template(causes, spec["template"], "spec.template")
        _check_lasting_pods(causes, spec["template"], "DaemonSet")
    causes.non_negative(spec, "spec", "minReadySeconds", "revisionHistoryLimit")
    strategy = spec["updateStrategy"]
    if strategy["type"] == "RollingUpdate":
        limits = strategy["rollingUpdate"]
        unavailable, surge = (
            causes.count_or_share(f"{path}.{field}", limits[field])
            for field in ("maxUnavailable", "maxSurge")
        )
        if unavailable and surge:
            causes.invalid(
                f"{path}.maxSurge", limits["maxSurge"], "may not be set when maxUnavailable is non-zero"
            )
        elif not (unavailable or surge):
            causes.required(f"{path}.maxUnavailable", "cannot be 0 when maxSurge is 0")
    elif strategy["type"] != "OnDelete":
        causes.choice("spec.updateStrategy", strategy, ("RollingUpdate", "OnDelete"))
    if old:
        causes.immutable(spec, old["spec"], "spec", "selector")


def check_stateful_set(causes: Causes, whole: Object, old: Object | None) -> None:
    spec = whole["spec"]
    if spec["podManagementPolicy"] not in ("OrderedReady", "Parallel"):
        causes.invalid(
            "spec.podManagementPolicy", spec["podManagementPolicy"], "must be 'OrderedReady' or 'Parallel'"
        )
    _check_stateful_strategy(causes, spec["updateStrategy"], "spec.updateStrategy")
    for field, policy in spec["persistentVolumeClaimRetentionPolicy"].items():
        causes.choice(f"spec.persistentVolumeClaimRetentionPolicy.{field}", policy, ("Retain", "Delete"))
    causes.non_negative(spec, "spec", "replicas", "minReadySeconds")
    causes.non_negative(spec.get("ordinals", {}), "spec.ordinals", "start")
    if _check_selector(causes, spec, "statefulset") and _has_new_template(whole, old):
        check_template(causes, _with_claims(spec), "spec.template")
    _check_lasting_pods(causes, spec["template"], "StatefulSet")
    if old is None:
        if spec.get("serviceName"):
            causes.form("spec.serviceName", spec["serviceName"], names.label)
        for claim, at in members(spec, "volumeClaimTemplates", "spec"):
            check_claim_spec(causes, claim["spec"], f"{at}.spec")
            check_labels_and_annotations(causes, claim["metadata"], f"{at}.metadata")
            causes.present(claim["metadata"], f"{at}.metadata", "name")
    elif spec | (ignored := dict.fromkeys(_MUTABLE_IN_STATEFUL_SETS)) != old["spec"] | ignored:
        *most, last = (f"'{field}'" for field in _MUTABLE_IN_STATEFUL_SETS)
        causes.forbidden(
            "spec",
            f"updates to statefulset spec for fields other than {', '.join(most)} and {last} are forbidden",
        )


def _with_claims(spec: Object) -> Object:
    """The template with the volumes that its pods will have."""
    template: Object = spec["template"]
    claims = [
        name for claim in spec.get("volumeClaimTemplates", ()) if (name := claim["metadata"].get("name"))
    ]
    claimed = {name: {"name": name, "persistentVolumeClaim": {"claimName": name}} for name in claims}
    volumes = [
        *claimed.values(),
        *(each for each in template["spec"].get("volumes", ()) if each["name"] not in claimed),
    ]
    return template | {"spec": template["spec"] | {"volumes": volumes}}


def _check_stateful_strategy(causes: Causes, strategy: Object, path: str) -> None:
    if strategy["type"] == "RollingUpdate":
        causes.non_negative(strategy.get("rollingUpdate", {}), f"{path}.rollingUpdate", "partition")
    elif strategy["type"] != "OnDelete":
        causes.invalid(path, strategy, "must be 'RollingUpdate' or 'OnDelete'")
    elif "rollingUpdate" in strategy:
        causes.invalid(
            f"{path}.rollingUpdate",
            strategy["rollingUpdate"],
            "only allowed for updateStrategy 'RollingUpdate'",
        )


def check_revision(causes: Causes, whole: Object, old: Object | None) -> None:
    if "data" not in whole:
        causes.required("data", "data is mandatory")
    elif not isinstance(whole["data"], dict):
        causes.required("data", "data must be a valid JSON object")
    if whole["revision"] < 0:
        causes.invalid("revision", whole["revision"], "must be greater than or equal to 0")
    if old:
        causes.immutable(whole, old, "", "data")
