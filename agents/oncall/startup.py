"""Pods that have a node and still do not start, though their template is as it was."""

import re
from collections.abc import Iterator

from .hypothesis import Hypothesis, patch, restart, set_field, together
from .scene import Scene, Workload, ref_of, target_of
from .terminal import Json, Steps, excerpt, quoted, read, run


def rewritten_pods(scene: Scene) -> Iterator[Hypothesis]:
    """What changes a workload behind its owners' backs: a job on a schedule, or a mutating webhook."""
    for workload in scene.likeliest(0.7):
        for job in scene.every("CronJob"):
            words = " ".join(map(str, job["runs"]))
            if not job["suspend"] and "kubectl" in words and re.search(rf"\b{workload.name}(?![\w-])", words):
                evidence = f"{scene.symptom(workload.name)}. The CronJob {job['name']} runs {excerpt(words)}."
                back = f"kubectl rollout undo {workload.ref}"
                if "scale" in words:
                    back = f"kubectl scale {workload.ref} --replicas={usual_size(scene, workload)}"
                # A run that has begun would undo the repair, so it is given time to end.
                repair = together(patch(ref_of(job), {"spec": {"suspend": True}}), "sleep 30", back)
                yield Hypothesis(target_of(job), None, evidence, repair, weight=1.1)
    killed = [each for each in scene.down if "OOMKilled" in scene.trouble(each.name)]
    for hook in scene.every("MutatingWebhookConfiguration") if killed else ():
        names = " ".join([hook["name"], *(each["name"] for each in hook["webhooks"])])
        evidence = f"{killed[0].name} is OOMKilled, and the webhook {hook['name']} rewrites new pods."
        saved = f"{hook['name']}.json"
        save = f"kubectl get {ref_of(hook)} -o json | jq '.metadata |= {{name}}' > {saved}"
        repair = together(save, f"kubectl delete {ref_of(hook)}", restart(killed))
        weight = 0.75 if re.search("siz|resource|limit|memory", names) else 0.62
        yield Hypothesis(target_of(hook), None, evidence, repair, f"kubectl create -f {saved}", weight)


def pull_secrets(scene: Scene) -> Iterator[Hypothesis]:
    """The registry's password is nowhere in the cluster, so all that can be done is to use a cached image."""
    for workload in scene.down:
        trouble = scene.trouble(workload.name)
        if workload.pull_secret and re.search("unauthorized|denied|401|pull secret", trouble):
            cached = set_field(
                workload.ref, "/spec/template/spec/containers/0/imagePullPolicy", "IfNotPresent"
            )
            evidence = f"The registry refuses {workload.name}: {excerpt(trouble, 260)}."
            yield Hypothesis(
                f"{workload.ns}/secret/{workload.pull_secret}", None, evidence, cached, weight=0.65
            )


def usual_size(scene: Scene, workload: Workload) -> int:
    usual = scene.one("Size", workload.name).get("usual")
    return int(usual or (1 if workload.kind == "StatefulSet" else 3))


def failing_starts(scene: Scene) -> Steps[list[Hypothesis]]:
    for workload in scene.down:
        trouble, pod = scene.trouble(workload.name), scene.unwell(workload.name)
        if missing := re.search(r'(configmap|secret) "(.+?)" not found', trouble):
            return [(yield from _missing(workload, missing[1], missing[2]))._replace(weight=0.7)]
        if missing := re.search(r"couldn't find key (\S+) in (\w+) \S+/([\w.-]+)", trouble):
            key, kind, name = missing[1], missing[2].lower(), missing[3]
            repair = patch(
                f"-n {workload.ns} {kind}/{name}", {"stringData" if kind == "secret" else "data": {key: ""}}
            )
            return [
                Hypothesis(
                    f"{workload.ns}/{kind}/{name}", f"data.{key}", excerpt(trouble), repair, weight=0.7
                )
            ]
        if "Back-off restarting" in trouble and pod:
            text = yield from run(
                f"kubectl -n {workload.ns} logs {pod['name']} --all-containers --tail=8;"
                f" kubectl -n {workload.ns} get role -o name;"
                f" kubectl -n {workload.ns} get rolebinding,clusterrolebinding -o json | jq -r '.items[]"
                ' | "binding \\(.roleRef.kind)/\\(.roleRef.name) \\([.subjects[]?.name] | join(" ")) "\'',
                f"{workload.name} keeps exiting: {excerpt(trouble)}. Its last lines should say why.",
            )
            return [each._replace(weight=1.1) for each in _forbidden(workload, text)]
    return []


def _missing(workload: Workload, kind: str, name: str) -> Steps[Hypothesis]:
    found = yield from read(
        f"kubectl get {workload.ref} -o json | jq -c '.. | objects | select(.name == \"{name}\" and .key)'",
        f"{workload.name} needs the {kind} {name}, which does not exist. Which of its keys does it read?",
    )
    keys = "".join(f" --from-literal={each['key']}=default" for each in found)
    create = f"kubectl -n {workload.ns} create {kind}{' generic' * (kind == 'secret')} {name}{keys}"
    evidence = f"{workload.name} cannot start without the {kind} {name}, which is gone."
    return Hypothesis(f"{workload.ns}/{kind}/{name}", None, evidence, together(create, restart([workload])))


def _forbidden(workload: Workload, text: str) -> Iterator[Hypothesis]:
    said = re.search(
        r'serviceaccount:[\w-]+:([\w-]+)" cannot (\w+) resource "(\S+)" in API group "(\S*)"', text
    )
    if not said:
        return
    account, verb, resource, group = said.groups()
    rule: Json = {"apiGroups": [group], "resources": [resource], "verbs": [verb]}
    evidence = f"{workload.name} logs {excerpt(said[0])}."
    bound = re.findall(rf"binding (\w+)/(\S+) (?:.* )?{account} ", text)
    for role in [] if bound else re.findall(rf"(?m)^role\S*/({account}\S*)", text):
        bind = f"rolebinding {role} --role={role} --serviceaccount={workload.ns}:{account}"
        repair = f"kubectl -n {workload.ns} create {bind} --dry-run=client -o json | kubectl apply -f -"
        evidence += f" Nothing binds the role {role} to it."
        yield Hypothesis(f"{workload.ns}/rolebinding/{role}", "subjects", evidence, repair)
    for kind, role in bound:
        added = quoted([{"op": "add", "path": "/rules/-", "value": rule}])
        repair = f"kubectl -n {workload.ns} patch {kind.lower()}/{role} --type json -p {added}"
        yield Hypothesis(
            f"{workload.ns}/{kind.lower()}/{role}",
            "rules.verbs",
            evidence,
            together(repair, restart([workload])),
        )
