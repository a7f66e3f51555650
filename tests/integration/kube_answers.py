"""The real API server's answer to a write and ours, each reduced to what the two must share."""

import json
import re

from incident_env.kube.api import kinds
from incident_env.kube.api.patches import patched
from incident_env.kube.api.status import ApiError
from tests.integration.control_plane import is_refusal
from tests.kube.api.writes import UID, taken_in

STRICT = {"dryRun": "All", "fieldValidation": "Strict"}
# Admission is the cluster's work, so the real server runs without the plugins that would change an object.
API_FLAGS = [
    "--disable-admission-plugins=ServiceAccount,DefaultTolerationSeconds,Priority,TaintNodesByCondition,"
    "StorageObjectInUseProtection,DefaultStorageClass,PersistentVolumeClaimResize,RuntimeClass,LimitRanger,"
    "ResourceQuota,PodSecurity"
]
OF_THE_STORE = ("uid", "resourceVersion", "generation", "creationTimestamp", "managedFields", "namespace")
ALLOCATED = ("clusterIP", "clusterIPs", "nodePort", "healthCheckNodePort")

# The server shows a struct or a list by its internal Go form, and we show it as it was written.
COMPOSITE = re.compile(r"""^(\w+ value): (?:null|[\[{].*?[\]}]|"")(?=: [A-Za-z`'].|$)""")


def creation(client, kind, written):
    real = client.create(kind, "default", written, **STRICT)
    if kind is kinds.JOB and not is_refusal(real):
        real = json.loads(json.dumps(real).replace(real["metadata"]["uid"], UID))
    return _both(real, _attempt(lambda: taken_in(kind, written)))


def replacement(client, kind, old, written):
    real = client.replace(kind, "default", old["metadata"]["name"], written, **STRICT)
    return _both(real, _attempt(lambda: taken_in(kind, written, old)))


def patching(client, kind, old, patch, how):
    real = client.patch(kind, "default", old["metadata"]["name"], patch, how, **STRICT)
    if is_refusal(real) and [cause["field"] for cause in real.get("details", {}).get("causes", ())] == [
        "patch"
    ]:
        real = {
            "kind": "Status",
            "status": "Failure",
            "reason": "BadRequest",
        }  # It could not decode the result.
    return _both(real, _attempt(lambda: taken_in(kind, patched(kind, old, patch, how), old)))


def _attempt(write):
    try:
        return write()
    except ApiError as error:
        return error.status()


def _both(real, ours):
    if not (is_refusal(real) or is_refusal(ours)) and real["kind"] == "Service":
        real = real | {"spec": _without_allocations(real["spec"], ours["spec"])}
    return _reduced(real), _reduced(ours)


def _without_allocations(real, ours):
    result = {key: value for key, value in real.items() if key in ours or key not in ALLOCATED}
    if "ports" in real:
        result["ports"] = list(map(_without_allocations, real["ports"], ours.get("ports", ())))
    return result


def _reduced(answer):
    if is_refusal(answer):
        causes = answer.get("details", {}).get("causes", ())
        lines = {(cause.get("field", ""), cause["message"].partition("\n")[0]) for cause in causes}
        lines = {(field, COMPOSITE.sub(r"\1: ...", message)) for field, message in lines}
        return {"refused": answer.get("reason", ""), "causes": sorted(lines)}
    metadata = {key: value for key, value in answer["metadata"].items() if key not in OF_THE_STORE}
    if answer["kind"] == "DaemonSet":
        metadata["annotations"] = metadata.get("annotations", {}) | {
            "deprecated.daemonset.template.generation": None
        }
    return _pruned(answer | {"metadata": metadata, "status": None})


def _pruned(value):
    """Where the server has null or no name, we keep an empty list or name, so that it can be indexed."""
    if isinstance(value, dict):
        return {
            key: _pruned(part)
            for key, part in value.items()
            if part not in (None, []) and (key, part) != ("name", "")
        }
    return [_pruned(part) for part in value] if isinstance(value, list) else value
