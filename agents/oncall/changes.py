"""Recent changes to the workloads that the symptoms point at, each judged by the field that it touched."""

import json
import re
import shlex
from collections.abc import Iterator
from itertools import groupby

from .hypothesis import Hypothesis, amount, patch, restart, together
from .scene import RECENT_S, Scene, Workload
from .survey import selector_of
from .terminal import Json, excerpt

_NAMED_LISTS = ("containers", "initContainers", "env", "volumes")
# Words of a symptom, and the fields that can cause it.
_EXPLAINS = {
    "Insufficient": "requests",
    "affinity|selector": "affinity|nodeSelector",
    "taint": "tolerations",
    "OOMKilled|its memory": r"limits\.memory",
    "throttled": r"limits\.cpu",
    "ImagePull|ErrImage": "image",
    "Liveness": "livenessProbe",
    "Readiness": "readinessProbe",
    "Startup": "startupProbe",
    "serviceaccount": "serviceAccountName",
    "PodSecurity": "securityContext|host",
    "no such host|ENOTFOUND|resol|UnknownHost|not known": "dnsPolicy",
    "timed out|deadline|ETIMEDOUT|imeout": "(?i:timeout|deadline)",
}


def template_changes(scene: Scene) -> Iterator[Hypothesis]:
    """One for each revision, which undoes the fields that it changed and leaves later revisions alone."""
    changes = [each for each in scene.every("Change") if not _is_new_version(scene, each)]
    for (name, at), grouped in groupby(changes, lambda each: (each["name"], each["at"])):
        if name not in scene.workloads:
            continue
        workload, revision = scene.workloads[name], list(grouped)
        main = max(revision, key=lambda each: _fit(scene, name, each))
        suspicion = scene.suspicion(name) or _background(scene, workload)
        edits = {name: revision} | _alike(scene, changes, main)
        field = "spec.template." + ".".join(main["path"])
        repair = [_rewrite(scene, other, each, "old") for other, each in edits.items()]
        if workload.drains and not workload.ready and workload.kind == "Deployment":
            repair.insert(0, _keep_old_pods(workload))
        yield Hypothesis(
            workload.target,
            field,
            f"{scene.symptom(name)}. {_described(scene, main, name)}"
            + f" The same change reached {', '.join(list(edits)[1:])}." * (len(edits) > 1),
            together(*repair),
            together(*(_rewrite(scene, other, each, "new") for other, each in edits.items())),
            suspicion * _fit(scene, name, main) * _freshness(scene, at),
        )


def setting_changes(scene: Scene) -> Iterator[Hypothesis]:
    """One for each ConfigMap that differs from the version before it."""
    settings = scene.every("Setting")
    for name, grouped in groupby(settings, lambda each: each["name"]):
        reader = next((each for each in scene.workloads.values() if name in each.uses), None)
        keys = list(grouped)
        if not reader:
            continue
        main = max(keys, key=lambda each: _fit(scene, reader.name, each))
        edits = [each for each in keys if each is main or not _is_label(each)]
        edits += [each for each in settings if each["name"] != name and _is_same(each, main)]
        yield Hypothesis(
            f"{reader.ns}/configmap/{name}",
            ".".join(main["path"]),
            f"{scene.symptom(reader.name)}. {_described(scene, main, name)}",
            _set_keys(scene, edits, "old"),
            _set_keys(scene, edits, "new"),
            scene.suspicion(reader.name) * _fit(scene, reader.name, main) * _freshness(scene, main["at"]),
        )


def _background(scene: Scene, workload: Workload) -> float:
    """Every call passes through the cluster's own components, which show no symptom of their own."""
    return 0.7 if workload.ns == "kube-system" else 0.2 * (workload in scene.serving)


def _freshness(scene: Scene, at: str) -> float:
    age_s = scene.age_s(at)
    return (1.0 if age_s < RECENT_S else 0.5) - min(age_s, RECENT_S) / RECENT_S / 10


def _fit(scene: Scene, name: str, change: Json) -> float:
    """How well a changed field would explain what its workload shows."""
    path = ".".join(change["path"])
    if _is_label(change):
        return 0.1
    if re.search(r"\bLOG_", path):
        return 0.3
    seen = " ".join([scene.symptom(name), *scene.events(name), *scene.errors(name)])
    if any(re.search(words, seen) and re.search(fields, path) for words, fields in _EXPLAINS.items()):
        return 1.0
    if any(step.isupper() and step in seen for step in change["path"]):
        return 1.0
    if path.endswith(".image") and scene.workloads[name].ns != "kube-system":
        # Most releases are harmless, unless the new pods themselves fail.
        return 0.8 if scene.workloads[name] in scene.down else 0.45
    if isinstance(change["new"], bool):  # A switch tends to come with the value that it switches on.
        return 0.8
    if "resources" in path and amount(change["new"]) > amount(change["old"]) > 0:
        return 0.5
    return 0.3 if path.startswith("metadata") else 0.85 if "requests" in path else 0.9


def _is_label(change: Json) -> bool:
    """A value such as build-41 that became build-42 names something, and sets nothing."""
    old, new = (re.fullmatch(r"([a-z]+-)\d+", str(change[side])) for side in ("old", "new"))
    return bool(old and new and old[1] == new[1])


def _is_new_version(scene: Scene, change: Json) -> bool:
    """A pointer to the next version of a ConfigMap, whose contents are compared apart."""
    old, new = json.dumps(change["old"]), json.dumps(change["new"])
    versions = re.compile(r'(-config)?-v?\d+"')
    is_missing = any("not found" in each for each in scene.events(change["name"]))
    return (
        "onfigMap" in new + str(change["path"])
        and versions.sub("", old) == versions.sub("", new)
        and not is_missing
    )


def _is_same(one: Json, other: Json) -> bool:
    return (one["path"][-1], one["new"]) == (other["path"][-1], other["new"]) and not _is_label(one)


def _alike(scene: Scene, changes: list[Json], main: Json) -> dict[str, list[Json]]:
    """The same change, where it was rolled out to other workloads too."""
    down = {each.name for each in scene.down if not each.ready or "Crash" in scene.trouble(each.name)}
    alike: dict[str, list[Json]] = {}
    for each in changes:
        both_crash = each["path"][-1] == main["path"][-1] == "image" and {each["name"], main["name"]} <= down
        is_near = abs(scene.age_s(each["at"]) - scene.age_s(main["at"])) < 60
        if each["name"] != main["name"] and is_near and (both_crash or _is_same(each, main)):
            alike.setdefault(each["name"], []).append(each)
    return alike


def _described(scene: Scene, change: Json, name: str) -> str:
    old, new = (excerpt(json.dumps(change[side]).strip('"'), 90) for side in ("old", "new"))
    minutes = scene.age_s(change["at"]) / 60
    return f"{minutes:.0f} minutes ago {'.'.join(change['path'])} of {name} went from {old} to {new}."


def _rewrite(scene: Scene, name: str, changes: list[Json], side: str) -> str:
    workload = scene.workloads[name]
    edits = " | ".join(_assignment(each["path"], each[side]) for each in changes)
    command = f"kubectl get {workload.ref} -o json | jq {shlex.quote(edits)} | kubectl replace -f -"
    if workload.kind == "StatefulSet" and not workload.ready:
        # A StatefulSet does not replace a pod that never became ready.
        command += f"; kubectl -n {workload.ns} delete pod -l {selector_of(workload.selector)} --wait=false"
    return command


def _assignment(path: list[str], value: object) -> str:
    """The jq that gives a field of the pod template a value, or removes it."""
    where, text = ".spec.template", json.dumps(value)
    for place, step in enumerate(path):
        if not place or path[place - 1] not in _NAMED_LISTS:
            where += f".{step}" if step.isalnum() else f"[{json.dumps(step)}]"
        elif place < len(path) - 1:
            where = f'({where}[] | select(.name == "{step}"))'
        else:
            return f'{where} |= map(select(.name != "{step}"))' + f" + [{text}]" * (value is not None)
    return f"del({where})" if value is None else f"{where} = {text}"


def _keep_old_pods(workload: Workload) -> str:
    strategy = {"type": "RollingUpdate", "rollingUpdate": {"maxUnavailable": "25%", "maxSurge": "25%"}}
    return patch(workload.ref, {"spec": {"strategy": strategy}})


def _set_keys(scene: Scene, edits: list[Json], side: str) -> str:
    """A process reads its environment once, so its pods are replaced too."""
    commands = []
    for (ns, name), keys in groupby(edits, lambda each: (each["ns"], each["name"])):
        data = {each["path"][-1]: each[side] for each in keys}
        readers = [each for each in scene.workloads.values() if name in each.uses]
        commands += [patch(f"-n {ns} configmap/{name}", {"data": data}), restart(readers)]
    return together(*commands)
