"""What is compared: a namespace's objects, without what is random in them (names, addresses and times)."""

import re
from collections import Counter

from incident_env.kube.api import kinds
from incident_env.kube.api.objects import annotations_of, dig, labels_of, name_of
from tests.integration.oracle.steps import REVISION

KINDS = (
    *(kinds.POD, kinds.REPLICA_SET, *kinds.WORKLOADS, kinds.CONTROLLER_REVISION, kinds.JOB, kinds.CRON_JOB),
    *(kinds.SERVICE, kinds.ENDPOINTS, kinds.ENDPOINT_SLICE, kinds.CLAIM, kinds.VOLUME, kinds.QUOTA),
    *(kinds.BUDGET, kinds.CONFIG_MAP, kinds.SERVICE_ACCOUNT, kinds.NAMESPACE, kinds.EVENT),
)
# A real controller reports these when it has acted on a stale cache. Ours have no caches.
RACES = ("FailedToUpdateEndpoint", "FailedToUpdateEndpointSlices", "FailedToCreateEndpoint")

_GENERATED = re.compile(r"-([bcdfghjklmnpqrstvwxz2456789]{5,10}|[0-9]{8})\b")
_COUNTS = (
    *("replicas", "updatedReplicas", "readyReplicas", "availableReplicas", "unavailableReplicas"),
    *("currentReplicas", "desiredNumberScheduled", "currentNumberScheduled", "numberMisscheduled"),
    *("numberReady", "updatedNumberScheduled", "numberAvailable", "numberUnavailable", "succeeded", "failed"),
    *("currentHealthy", "desiredHealthy", "expectedPods", "disruptionsAllowed", "phase", "hard", "used"),
    *("capacity", "qosClass"),
)


def plain(text):
    return _GENERATED.sub("-*", text)


def outline(objects, *, exact):
    """A line for each object and for each reason of an object's events, with how many there are of it."""
    lines = Counter()
    for kind, whole in objects:
        if kind is kinds.EVENT:
            lines |= Counter(_event(whole))
        elif kind is kinds.ENDPOINT_SLICE:
            lines.update(_slice(whole))
        else:
            facts = _common(whole) | _OWN.get(kind, lambda _: {})(whole)
            facts |= {"node": whole["spec"].get("nodeName")} if exact and kind is kinds.POD else {}
            said = " ".join(f"{key}={_sorted(value)}" for key, value in facts.items() if value)
            lines[f"{kind.name} {plain(name_of(whole))} {said}"] += 1
    return lines


def _sorted(value):
    return {key: _sorted(value[key]) for key in sorted(value)} if isinstance(value, dict) else value


def _event(event):
    about = event["involvedObject"]
    if event.get("reportingComponent") != "kubelet" and event["reason"] not in RACES:
        yield f"Event {about['kind']} {plain(about['name'])} {event['type']} {event['reason']}"


def _common(whole):
    metadata, status = whole["metadata"], whole.get("status", {})
    conditions = () if whole["kind"] in ("Pod", "Namespace") else status.get("conditions", ())
    return {field: status.get(field) for field in _COUNTS} | {
        "owners": [plain(each["name"]) for each in metadata.get("ownerReferences", ())],
        "terminating": "deletionTimestamp" in metadata,
        # The real Job controller counts its pods by a finalizer, and ours from memory.
        "finalizers": sorted({*metadata.get("finalizers", ())} - {"batch.kubernetes.io/job-tracking"}),
        "conditions": sorted(f"{each['type']}:{each['status']}:{each.get('reason')}" for each in conditions),
    }


def _pod(pod):
    spec, conditions = pod["spec"], {each["type"]: each for each in pod["status"].get("conditions", ())}
    return {
        "app": labels_of(pod).get("app"),
        "image": spec["containers"][0]["image"],
        "placed": "nodeName" in spec,
        "held": dig(conditions, "PodScheduled", "reason"),
        "ready": dig(conditions, "Ready", "status") == "True",
        "resources": spec["containers"][0].get("resources"),
        "priority": spec.get("priority"),
        "account": spec.get("serviceAccountName"),
        "volumes": [plain(each["name"]) for each in spec.get("volumes", ())],
        "tolerations": len(spec.get("tolerations", ())),
    }


def _revised(whole):
    spec = whole["spec"]
    image = spec["template"]["spec"]["containers"][0]["image"]
    return {"revision": annotations_of(whole).get(REVISION), "wanted": spec["replicas"], "image": image}


def _ports(holder):
    return sorted(f"{each.get('name', '')}:{each['port']}" for each in holder.get("ports") or ())


def _target(endpoint):
    name = dig(endpoint, "targetRef", "name") or endpoint.get("ip") or endpoint["addresses"][0]
    return f"{plain(name)}/{endpoint.get('hostname', '')}"


def _endpoints(whole):
    return {
        "subsets": sorted(
            (_ports(subset), field, sorted(map(_target, subset[field])))
            for subset in whole.get("subsets", ())
            for field in subset.keys() & ("addresses", "notReadyAddresses")
        )
    }


def _slice(whole):
    """How a Service's endpoints are cut into slices is up to the controller."""
    for each in whole.get("endpoints") or ():
        states = sorted(state for state, holds in each["conditions"].items() if holds)
        service = labels_of(whole)["kubernetes.io/service-name"]
        yield f"Endpoint {service} {_ports(whole)} {_target(each)} {states}"


_OWN = {
    kinds.POD: _pod,
    kinds.DEPLOYMENT: _revised,
    kinds.REPLICA_SET: _revised,
    kinds.ENDPOINTS: _endpoints,
    kinds.CONTROLLER_REVISION: lambda whole: {"revision": whole["revision"]},
    kinds.JOB: lambda whole: {field: whole["status"].get(field) for field in ("active", "ready")},
    kinds.CRON_JOB: lambda whole: {"active": len(whole["status"].get("active", ()))},
    kinds.CLAIM: lambda whole: {"volume": whole["spec"].get("volumeName")},
    kinds.VOLUME: lambda whole: {"claim": dig(whole, "spec", "claimRef", "name")},
}
