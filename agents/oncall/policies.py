"""Network policies, worked out by hand for each call that fails."""

from collections.abc import Iterator

from .hypothesis import Hypothesis, patch
from .scene import Scene, Workload, ref_of, target_of
from .terminal import Json


def network_policies(scene: Scene) -> Iterator[Hypothesis]:
    calls = [*scene.bad_calls]
    if "coredns" in scene.workloads:
        calls += [(each.name, "coredns") for each in scene.likeliest(0.4) if scene.errors(each.name)]
    for caller, callee in calls:
        source, sink = scene.workloads[caller], scene.workloads[callee]
        for way, own, peer in (("ingress", sink, source), ("egress", source, sink)):
            policies = [each for each in scene.every("NetworkPolicy") if _governs(each, own, way)]
            rules = [rule for each in policies for rule in each["spec"].get(way, ())]
            if policies and not any(_allows(scene, rule, own, peer, sink) for rule in rules):
                policy = max(policies, key=lambda each: each["at"])
                old = policy["spec"].get(way, [])
                # Not every caller is measured, so the cluster's own pods are let through, and nothing else.
                added: Json = {"from" if way == "ingress" else "to": [{"namespaceSelector": {}}]}
                repair, undo = (patch(ref_of(policy), {"spec": {way: side}}) for side in ([*old, added], old))
                seen = scene.bad_calls.get((caller, callee), scene.symptom(caller))
                evidence = (
                    f"{seen}. The policy {policy['name']} has no {way} rule for {caller} to reach {callee}."
                )
                weight = 0.97 if scene.is_recent(policy) else 0.6
                yield Hypothesis(target_of(policy), f"spec.{way}", evidence, repair, undo, weight)


def _governs(policy: Json, workload: Workload, way: str) -> bool:
    spec = policy["spec"]
    applies = policy["ns"] == workload.ns and way.title() in spec["policyTypes"]
    return applies and _matches(spec.get("podSelector", {}), workload.labels)


def _allows(scene: Scene, rule: Json, own: Workload, peer: Workload, sink: Workload) -> bool:
    ports, peers = rule.get("ports"), rule.get("from") or rule.get("to")
    listening = {part for each in sink.ports for part in each}
    if ports and not any("port" not in each or each["port"] in listening for each in ports):
        return False
    namespace = scene.one("Namespace", peer.ns).get("labels", {})
    return not peers or any(
        "ipBlock" not in each
        and (
            _matches(each["namespaceSelector"], namespace)
            if "namespaceSelector" in each
            else peer.ns == own.ns
        )
        and _matches(each.get("podSelector", {}), peer.labels)
        for each in peers
    )


def _matches(selector: Json, labels: Json) -> bool:
    for term in selector.get("matchExpressions", ()):
        holds = labels.get(term["key"]) in term["values"] if "values" in term else term["key"] in labels
        if holds != (term["operator"] in ("In", "Exists")):
            return False
    return bool(selector.get("matchLabels", {}).items() <= labels.items())
