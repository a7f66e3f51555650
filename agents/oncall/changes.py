"""Recent changes to the workloads that the symptoms point at, each judged by the field that it touched."""

import json
import re
import shlex
from collections.abc import Iterator
from itertools import groupby

from .hypothesis import Hypothesis, patch, restart, together
from .relevance import field_of, fit, is_label, setting_of, suspicion
from .scene import RECENT_S, Scene, Workload
from .survey import selector_of
from .terminal import Json, excerpt

_NAMED_LISTS = ("containers", "initContainers", "env", "volumes")


def template_changes(scene: Scene) -> Iterator[Hypothesis]:
    """One for each revision, which undoes the fields that it changed and leaves later revisions alone."""
    changes = [each for each in scene.every("Change") if not _is_new_version(scene, each)]
    for (name, at), grouped in groupby(changes, lambda each: (each["name"], each["at"])):
        if name not in scene.workloads:
            continue
        workload, revision = scene.workloads[name], list(grouped)
        main = max(revision, key=lambda each: fit(scene, name, each))
        others = ", ".join(_alike(scene, main))
        is_drained = workload.drains and not workload.ready and workload.kind == "Deployment"
        yield Hypothesis(
            workload.target,
            f"spec.template.{field_of(scene, name, main)}",
            f"{scene.symptom(name)}. {_described(scene, main, name)}"
            + f" The same change reached {others}." * bool(others),
            together(_keep_old_pods(workload) * is_drained, _everywhere(scene, revision, main, "old")),
            _everywhere(scene, revision, main, "new"),
            suspicion(scene, name, main) * fit(scene, name, main) * _freshness(scene, at),
        )


def setting_changes(scene: Scene) -> Iterator[Hypothesis]:
    """One for each ConfigMap that differs from the version before it."""
    for name, grouped in groupby(scene.every("Setting"), lambda each: each["name"]):
        reader = next((each for each in scene.workloads.values() if name in each.uses), None)
        keys = list(grouped)
        if not reader:
            continue
        main = max(keys, key=lambda each: fit(scene, reader.name, each))
        edits = [each for each in keys if each is main or not is_label(each)]
        yield Hypothesis(
            f"{reader.ns}/configmap/{name}",
            ".".join(main["path"]),
            f"{scene.symptom(reader.name)}. {_described(scene, main, name)}",
            _everywhere(scene, edits, main, "old"),
            _everywhere(scene, edits, main, "new"),
            suspicion(scene, reader.name, main)
            * fit(scene, reader.name, main)
            * _freshness(scene, main["at"]),
        )


def _freshness(scene: Scene, at: str) -> float:
    age_s = scene.age_s(at)
    return (1.0 if age_s < RECENT_S else 0.5) - min(age_s, RECENT_S) / RECENT_S / 10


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


def _is_same(scene: Scene, one: Json, other: Json) -> bool:
    """One change that was rolled out to two places."""
    is_near = abs(scene.age_s(one["at"]) - scene.age_s(other["at"])) < 60
    return (
        is_near
        and one["name"] != other["name"]
        and setting_of(one)[::2] == setting_of(other)[::2]
        and not is_label(one)
    )


def _alike(scene: Scene, main: Json) -> dict[str, list[Json]]:
    """The other workloads' templates that got the same change, or a new image that crashes too."""
    down = {each.name for each in scene.down if not each.ready or "Crash" in scene.trouble(each.name)}
    alike: dict[str, list[Json]] = {}
    for each in scene.every("Change"):
        both_crash = each["path"][-1] == main["path"][-1] == "image" and {each["name"], main["name"]} <= down
        if _is_same(scene, each, main) or (
            both_crash and each["name"] != main["name"] and scene.is_recent(each)
        ):
            alike[each["name"]] = [each]
    return alike


def _everywhere(scene: Scene, own: list[Json], main: Json, side: str) -> str:
    """The commands that set a change's fields to their old or new values, wherever it was made."""
    templates, keys = (
        _alike(scene, main),
        [each for each in scene.every("Setting") if _is_same(scene, each, main)],
    )
    if main["kind"] == "Change":
        templates[main["name"]] = own
    else:
        keys += own
    rewrites = (_rewrite(scene, name, templates[name], side) for name in sorted(templates))
    return together(*rewrites, _set_keys(scene, sorted(keys, key=lambda each: each["name"]), side))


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
