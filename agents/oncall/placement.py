"""Pods that are refused or find no node, for a reason outside their own template."""

import re
from collections.abc import Iterator

from .hypothesis import Hypothesis, amount, patch, restart, set_field, together
from .routing import absent_services
from .scene import Scene, Workload, ref_of, target_of
from .terminal import Json, excerpt, quoted

_ENFORCE = "pod-security.kubernetes.io/enforce"


def refusals(scene: Scene) -> Iterator[Hypothesis]:
    refused = [each for each in scene.down if scene.events(each.name, "FailedCreate")]
    for workload in refused[:1]:
        message = scene.events(workload.name, "FailedCreate")[0]
        for found in _refusers(scene, workload, message):
            # A controller that has been refused backs off, and a new rollout tries at once.
            yield found._replace(
                evidence=f"Pods of {workload.name} are refused: {excerpt(message, 260)}. {found.evidence}",
                repair=together(found.repair, restart(each for each in refused if not each.ready)),
            )


def _refusers(scene: Scene, workload: Workload, message: str) -> Iterator[Hypothesis]:
    if named := re.search(r"(?:exceeded|failed) quota: ([\w.-]+)", message):
        yield _quota(scene.one("ResourceQuota", named[1]), message)
    elif named := re.search(r'serviceaccount "(.+?)" not found', message):
        create = f"kubectl -n {workload.ns} create serviceaccount {named[1]}"
        target = f"{workload.ns}/serviceaccount/{named[1]}"
        yield Hypothesis(target, None, "Its service account is gone.", create, weight=0.8)
    elif "PodSecurity" in message:
        label = f"kubectl label ns {workload.ns} --overwrite {_ENFORCE}="
        level = scene.one("Namespace", workload.ns)["labels"].get(_ENFORCE)
        lower = "baseline" if level == "restricted" else "privileged"
        evidence = f"The namespace enforces {level}, which its workloads were not written for."
        field = f"metadata.labels.{_ENFORCE}"
        yield Hypothesis(f"namespace/{workload.ns}", field, evidence, label + lower, f"{label}{level}", 0.8)
    elif re.search("usage per|ratio per|must be less than or equal", message):
        for each in scene.every("LimitRange"):
            kept = [
                {key: limit[key] for key in limit.keys() & {"type", "defaultRequest"}}
                for limit in each["spec"]["limits"]
            ]
            repair, undo = (
                set_field(ref_of(each), "/spec/limits", side) for side in (kept, each["spec"]["limits"])
            )
            weight = 0.9 if scene.is_recent(each) else 0.5
            yield Hypothesis(
                target_of(each), "spec.limits", "A LimitRange forbids its size.", repair, undo, weight
            )
    else:
        yield from _webhooks(scene, message)


def _quota(quota: Json, message: str) -> Hypothesis:
    hard, used = quota["spec"]["hard"], quota["used"] or {}
    if "must specify" in message:
        keys = [
            key for key in hard if re.search(rf"(?<![\w.]){re.escape(key)}", message.split("must specify")[1])
        ]
        wanted: Json = dict.fromkeys(keys)
        evidence = "The quota counts a size that these pods do not state."
    else:
        keys = [key for key in hard if f"{key}=" in message] or list(hard)
        # Rollouts need room for old and new pods at once, and the missing pods are not yet counted.
        wanted = {key: str(int(4 * max(amount(used.get(key)), amount(hard[key]))) + 8) for key in keys}
        evidence = "The quota is below what the namespace needs."
    repair, undo = (patch(ref_of(quota), {"spec": {"hard": side}}) for side in (wanted, hard))
    return Hypothesis(target_of(quota), f"spec.hard.{keys[0]}", evidence, repair, undo)


def full_quotas(scene: Scene) -> Iterator[Hypothesis]:
    """A quota on Services leaves no event: the Service that it refused is simply absent."""
    for quota in scene.every("ResourceQuota"):
        hard, used = quota["spec"]["hard"], quota["used"] or {}
        for key in [key for key in hard if "services" in key and amount(used.get(key)) >= amount(hard[key])]:
            raised = patch(ref_of(quota), {"spec": {"hard": {key: str(int(amount(used.get(key))) + 10)}}})
            for absent in absent_services(scene):
                evidence = f"{absent.evidence} The quota {quota['name']} allows no more than {hard[key]}."
                repair = together(raised, absent.repair)
                yield Hypothesis(target_of(quota), f"spec.hard.{key}", evidence, repair, weight=1.05)


def _webhooks(scene: Scene, message: str) -> Iterator[Hypothesis]:
    every = scene.every("ValidatingWebhookConfiguration", "MutatingWebhookConfiguration")
    named = [each for each in every if any(hook["name"] in message for hook in each["webhooks"])]
    for each in named or sorted(
        every, key=lambda each: -sum(hook["timeoutSeconds"] for hook in each["webhooks"])
    ):
        ref, service = ref_of(each), each["webhooks"][0]["service"] or {}
        backend = scene.workloads.get(service.get("name", ""))
        others = [one for one in scene.every("Service") if one["ns"] == service.get("namespace")]
        field = "caBundle" if "x509" in message else "service" if named else ""
        field = f"webhooks.clientConfig.{field}" if field else "webhooks.timeoutSeconds"
        if backend and not backend.want:
            scale = f"kubectl scale {backend.ref} --replicas=2"
            yield Hypothesis(backend.target, "spec.replicas", "The webhook's server has no pods.", scale)
        elif others and not any(one["name"] == service["name"] for one in others):
            repair = set_field(ref, "/webhooks/0/clientConfig/service/name", others[0]["name"])
            evidence = (
                f"It calls the Service {service['name']}, and the one that exists is {others[0]['name']}."
            )
            yield Hypothesis(target_of(each), field, evidence, repair)
        places = range(len(each["webhooks"]))
        repair, undo = (
            together(*(set_field(ref, f"/webhooks/{place}/failurePolicy", policy) for place in places))
            for policy in ("Ignore", "Fail")
        )
        if not named:
            repair = together(
                repair, *(set_field(ref, f"/webhooks/{place}/timeoutSeconds", 1) for place in places)
            )
        evidence = "The webhook cannot be called, so it must not block pods until its owners mend it."
        yield Hypothesis(target_of(each), field, evidence, repair, undo, 0.75)


def closed_nodes(scene: Scene) -> Iterator[Hypothesis]:
    pending = [each for each in scene.down if scene.events(each.name, "FailedScheduling")]
    said = " ".join(message for each in pending for message in scene.events(each.name, "FailedScheduling"))
    found: list[tuple[Json, str, str, str]] = []
    for node in scene.every("Node"):
        name = node["name"]
        if node["cordoned"] and "unschedulable" in said:
            found.append((node, "spec.unschedulable", f"kubectl uncordon {name}", f"kubectl cordon {name}"))
        for taint in node["taints"] or ():
            if "kubernetes.io/" not in taint["key"] and pending:
                whole = f"kubectl taint node {name} {taint['key']}={taint.get('value', '')}:{taint['effect']}"
                found.append((node, "spec.taints", f"kubectl taint node {name} {taint['key']}-", whole))
    found = [each for each in found if scene.is_recent(each[0])] or found
    if found:
        nodes, fields, repairs, undos = zip(*found, strict=True)
        evidence = (
            f"{pending[0].name} is Pending: {excerpt(said, 260)}. {nodes[0]['name']} has {fields[0]} set."
        )
        weight = 1.05 if scene.is_recent(nodes[0]) else 0.5
        yield Hypothesis(
            target_of(nodes[0]), fields[0], evidence, together(*repairs), together(*undos), weight
        )


def preemption(scene: Scene) -> Iterator[Hypothesis]:
    victims = [each for each in scene.serving if scene.events(each.name, "Preempted")]
    if not victims:
        return
    for each in scene.workloads.values():
        rank = scene.one("PriorityClass", each.priority) or next(
            (one for one in scene.every("PriorityClass") if one["globalDefault"]), {}
        )
        if (
            rank
            and each not in scene.serving
            and scene.age_s(each.at) < 3600
            and not rank["name"].startswith("system-")
        ):
            lowest = min(scene.every("PriorityClass"), key=lambda one: one["value"])["name"]
            repair = together(
                patch(ref_of(rank), {"globalDefault": False}) * bool(rank["globalDefault"]),
                patch(
                    each.ref, {"spec": {"replicas": 0, "template": {"spec": {"priorityClassName": lowest}}}}
                ),
            )
            evidence = (
                f"Pods of {victims[0].name} were preempted. {each.name} serves no users, "
                f"and outranks them with the class {rank['name']} of value {rank['value']}."
            )
            field = "globalDefault" if rank["globalDefault"] else "value"
            yield Hypothesis(target_of(rank), field, evidence, repair, weight=1.0 if each.priority else 0.8)


def unbound_claims(scene: Scene) -> Iterator[Hypothesis]:
    """A claim that was never bound holds no data, so it can be made again."""
    for claim in scene.every("PersistentVolumeClaim"):
        user = next(
            (each for each in scene.down if claim["name"] in each.uses or f"-{each.name}-" in claim["name"]),
            None,
        )
        if not user or claim["phase"] != "Pending":
            continue
        spec, target = claim["spec"], target_of(claim)
        seen = f"{user.name} waits for the claim {claim['name']}, which is Pending."
        volumes = [
            each
            for each in scene.every("PersistentVolume")
            if each["spec"].get("storageClassName") == spec.get("storageClassName")
        ]
        if not volumes:
            default = next((each["name"] for each in scene.every("StorageClass") if each["default"]), None)
            evidence = f"{seen} Nothing provides its class {spec.get('storageClassName')}."
            yield Hypothesis(
                target, "spec.storageClassName", evidence, _made_again(claim, {"storageClassName": default})
            )
        for volume in volumes:
            offer, evidence = volume["spec"], f"{seen} The volume {volume['name']} does not fit it in"
            if offer.get("claimRef"):
                repair = patch(ref_of(volume), {"spec": {"claimRef": None}})
                yield Hypothesis(target_of(volume), "spec.claimRef", f"{evidence} being reserved.", repair)
                continue
            fitting = {
                "resources": {"requests": offer["capacity"]},
                "accessModes": offer["accessModes"],
                "selector": None,
            }
            if amount(spec["resources"]["requests"]["storage"]) > amount(offer["capacity"]["storage"]):
                field = "resources.requests.storage"
            else:
                field = "accessModes" if set(spec["accessModes"]) - set(offer["accessModes"]) else "selector"
            yield Hypothesis(target, f"spec.{field}", f"{evidence} {field}.", _made_again(claim, fitting))


def _made_again(claim: Json, fields: Json) -> str:
    spec = {key: value for key, value in (claim["spec"] | fields).items() if value}
    whole = {"apiVersion": "v1", "kind": claim["kind"], "metadata": {"name": claim["name"]}, "spec": spec}
    return f"kubectl delete {ref_of(claim)}; echo {quoted(whole)} | kubectl -n {claim['ns']} create -f -"
