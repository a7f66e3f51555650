"""How well a changed field would explain what its workload shows. Most changes explain nothing."""

import re

from .hypothesis import amount
from .scene import Scene
from .terminal import Json

# Words of a symptom, and the fields that can cause it.
_EXPLAINS = {
    "Insufficient": "requests",
    "affinity|selector": "affinity|nodeSelector",
    "topology spread": "topologySpread",
    "untolerated taint .(?!node-role)": "tolerations",
    "OOMKilled|its memory": r"limits\.memory",
    "throttled": r"limits\.cpu",
    "ImagePull|ErrImage": r"image$|imagePullSecrets",
    "Liveness": "livenessProbe",
    "Readiness": "readinessProbe",
    "Startup": "startupProbe",
    "serviceaccount": "serviceAccountName",
    "PodSecurity": "securityContext|host",
    "no such host|ENOTFOUND|resol|UnknownHost|not known": "dnsPolicy",
    "timed out|deadline|ETIMEDOUT|imeout": "TIMEOUT|DEADLINE",
}
# These decide whether a pod starts, and do little to one that has.
_AT_START = r"initContainers|Probe|affinity|nodeSelector|tolerations|topologySpread|requests|terminationGrace"
_UNLIKELY = 0.3


def fit(scene: Scene, name: str, change: Json) -> float:
    """From 0 to 1."""
    path, workload, seen = ".".join(change["path"]), scene.workloads[name], _seen(scene, name)
    if is_label(change):
        return 0.1
    if _is_benign(change):
        return _UNLIKELY
    if re.search(_AT_START, path) and workload not in scene.down and change["new"] is not None:
        return 0.45
    if any(re.search(words, seen) and re.search(fields, path) for words, fields in _EXPLAINS.items()):
        return 1.0
    if any(step.isupper() and step in seen for step in change["path"]) or _named_leaf(change["new"], seen):
        return 1.0
    if path.endswith(".image") and workload.ns != "kube-system":
        # Most releases are harmless, unless the new pods themselves fail.
        return 0.8 if workload in scene.down else 0.45
    # A switch, a request or a mount tends to come along with the field that matters.
    return 0.8 if isinstance(change["new"], bool) or re.search("requests|volumeMounts", path) else 0.9


def suspicion(scene: Scene, name: str, change: Json) -> float:
    """A setting that is named after a failing call points at its workload, wherever the trail ends."""
    key = setting_of(change)[0]
    if any(caller == name and callee.upper().replace("-", "_") in key for caller, callee in scene.bad_calls):
        return max(scene.suspicion(name), 0.8)
    workload = scene.workloads[name]
    # Every call passes through the cluster's own components, which show no symptom of their own.
    return scene.suspicion(name) or (
        0.7 if workload.ns == "kube-system" else 0.2 * (workload in scene.serving)
    )


def field_of(scene: Scene, name: str, change: Json) -> str:
    """Its path, carried on to the value in it that the symptom names."""
    return ".".join([*change["path"], *_named_leaf(change["new"], _seen(scene, name))])


def setting_of(change: Json) -> tuple[str, object, object]:
    """A change as a key with its old and new values, whether it is in a container or in a ConfigMap."""
    old, new = (
        change[side].get("value", change[side]) if isinstance(change[side], dict) else change[side]
        for side in ("old", "new")
    )
    return change["path"][-2 if change["path"][-1] == "value" else -1], old, new


def is_label(change: Json) -> bool:
    """A value such as build-41 that became build-42 names something, and sets nothing."""
    old, new = (re.fullmatch(r"([a-z]+-)\d+", str(change[side])) for side in ("old", "new"))
    return bool(old and new and old[1] == new[1])


def _is_benign(change: Json) -> bool:
    key, old, new = setting_of(change)
    if key.startswith("LOG_") or change["path"][0] == "metadata":
        return True
    if re.search("RETR|ATTEMPT", key):
        return amount(new) <= 2
    is_allowance = re.search("TIMEOUT|DEADLINE|POOL|CONN|THREADS", key) or "limits" in change["path"]
    return bool(is_allowance) and amount(new) > amount(old) > 0


def _seen(scene: Scene, name: str) -> str:
    return " ".join([scene.symptom(name), *scene.events(name), *scene.errors(name)])


def _named_leaf(value: object, seen: str) -> list[str]:
    for key, part in value.items() if isinstance(value, dict) else ():
        if isinstance(part, str) and f'"{part}" not found' in seen:
            return [key]
        if rest := _named_leaf(part, seen):
            return [key, *rest]
    return []
