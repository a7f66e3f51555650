"""Too few pods for the load, or load that no user sent."""

import re
from collections.abc import Iterator

from .hypothesis import Hypothesis, patch, together
from .scene import RECENT_S, Scene, mentions, ref_of, target_of
from .startup import usual_size
from .terminal import Steps, excerpt, read, run


def too_few_pods(scene: Scene) -> Iterator[Hypothesis]:
    for workload in dict.fromkeys(each.name for each in [*scene.down, *scene.likeliest(0.5)]):
        each = scene.workloads[workload]
        usual, seen = usual_size(scene, each), scene.symptom(workload)
        scalers = [
            one
            for one in scene.every("HorizontalPodAutoscaler")
            if one["spec"]["scaleTargetRef"]["name"] == workload
        ]
        scale = f"kubectl scale {each.ref} --replicas="
        if not each.want or (not scalers and each.want < (scene.one("Size", workload).get("usual") or 0)):
            evidence = f"{seen}. It asks for {each.want} pods, and needs about {usual}."
            weight = 0.7 * scene.suspicion(workload) if each.want else 1.0
            yield Hypothesis(
                each.target, "spec.replicas", evidence, f"{scale}{usual}", f"{scale}{each.want}", weight
            )
        for scaler in scalers:
            spec, enough = scaler["spec"], max(usual, 2 * each.want)
            wanted = {"maxReplicas": max(2 * enough, spec["maxReplicas"]), "minReplicas": enough}
            is_capped = each.want >= spec["maxReplicas"]
            yield Hypothesis(
                target_of(scaler),
                "spec.maxReplicas" if is_capped else "spec.metrics.resource.target.averageUtilization",
                f"{seen}. Its autoscaler holds it at {each.want} pods of at most {spec['maxReplicas']}.",
                together(patch(ref_of(scaler), {"spec": wanted}), f"{scale}{enough}"),
                patch(ref_of(scaler), {"spec": {key: spec[key] for key in wanted}}),
                scene.suspicion(workload) * (0.8 if scene.is_recent(scaler) else 0.4),
            )


def scheduled_clients(scene: Scene) -> Iterator[Hypothesis]:
    for job in scene.every("CronJob"):
        words = " ".join(map(str, job["runs"]))
        victim = next((name for name in scene.suspects if mentions(words, name)), None)
        if victim and not job["suspend"] and "kubectl" not in words:
            stop, resume = (patch(ref_of(job), {"spec": {"suspend": side}}) for side in (True, False))
            runs = f"$(kubectl -n {job['ns']} get jobs -o name | grep /{job['name']}-)"
            evidence = f"{scene.symptom(victim)}. The CronJob {job['name']} is aimed at it: {excerpt(words)}."
            repair = together(stop, f"kubectl -n {job['ns']} delete {runs} --wait=false")
            weight = scene.suspicion(victim) * (0.9 if scene.is_recent(job) else 0.4)
            yield Hypothesis(target_of(job), None, evidence, repair, resume, weight)


def new_clients(scene: Scene) -> Steps[list[Hypothesis]]:
    """A new workload that serves no users, and is aimed at one that suffers."""
    new = [
        each
        for each in scene.workloads.values()
        if each.ready
        and each not in scene.serving
        and scene.age_s(each.at) < RECENT_S
        and each.ns != "kube-system"
    ]
    if not new or not scene.suspects:
        return []
    told = "[.spec.template.spec.containers[] | .env[]?, {value: (.command + .args)}]"
    fields = f"{{name: .metadata.name, env: {told}}}"
    found = yield from read(
        together(*(f"kubectl get {each.ref} -o json | jq -c '{fields}'" for each in new)),
        f"Nothing calls {', '.join(each.name for each in new)}, which changed lately."
        " Does one of them send load?",
    )
    hypotheses = []
    for each in found:
        client, text = scene.workloads[each["name"]], " ".join(str(one.get("value")) for one in each["env"])
        scale = f"kubectl scale {client.ref} --replicas="
        victim = next((name for name in scene.suspects if mentions(text, name)), None)
        if victim:
            sizes = [one for one in each["env"] if str(one.get("value")).isdecimal()]
            size = max(sizes, key=lambda one: int(one["value"]), default=None)
            hypotheses.append(
                Hypothesis(
                    client.target,
                    f"spec.template.spec.containers.env.{size['name']}" if size else None,
                    f"{scene.symptom(victim)}. {client.name} is new, and is aimed at it: {excerpt(text)}.",
                    f"{scale}0",
                    f"{scale}{client.want}",
                    scene.suspicion(victim) + (int(size["value"]) > 100 if size else 0),
                )
            )
        elif evicted := [one.name for one in scene.serving if scene.events(one.name, "Evicted")]:
            evidence = f"Pods of {evicted[0]} were evicted after {client.name} came, which may fill the node."
            hypotheses.append(
                Hypothesis(client.target, None, evidence, f"{scale}0", f"{scale}{client.want}", 0.6)
            )
    return hypotheses


def flags(scene: Scene) -> Steps[list[Hypothesis]]:
    """A ConfigMap that many workloads mount changes them with no rollout."""
    edited = {each["name"] for each in scene.every("ConfigMap") if scene.is_recent(each)}
    shared = {name for name in edited if sum(name in each.uses for each in scene.serving) > 1}
    readers = [each for each in scene.likeliest(0.4) if shared & set(each.uses)][:8]
    if not readers:
        return []
    name = min(shared & set(readers[0].uses))
    text = yield from run(
        together(
            *(
                f"kubectl logs {each.ref} --since=30m 2>/dev/null | grep -i -w flag | tail -3"
                for each in readers
            )
        ),
        f"{scene.symptom(readers[0].name)}. It mounts {name}, which was edited lately."
        " Did a flag of a suspect flip?",
    )
    hypotheses = []
    for line in text.splitlines():
        if said := re.search(r"([\w-]+)(\.[\w.-]+) .*\b(on|off|true|false)\b", line.partition("flag")[2]):
            key, now = said[1] + said[2], said[3]
            back = {"on": "off", "off": "on", "true": "false", "false": "true"}[now]
            ref = f"-n {readers[0].ns} configmap/{name}"
            repair, undo = (patch(ref, {"data": {key: side}}) for side in (back, now))
            evidence = f"{scene.symptom(said[1])}. It logged {excerpt(line)}."
            weight = scene.suspicion(said[1]) * (1.0 if back in ("off", "false") else 0.7)
            hypotheses.append(
                Hypothesis(f"{readers[0].ns}/configmap/{name}", f"data.{key}", evidence, repair, undo, weight)
            )
    return hypotheses
