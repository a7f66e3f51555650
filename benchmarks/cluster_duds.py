"""Plays the incidents of the assisted tasks in an open cluster: left alone, and mended by each interface.

python benchmarks/cluster_duds.py [SEEDS]
"""

import json
import sys
from collections import Counter
from collections.abc import Iterator
from copy import deepcopy

from incident_env.catalog.loader import open_catalog
from incident_env.catalog.vocabulary import Spec
from incident_env.episode.arguments import Arguments
from incident_env.episode.episode import Episode
from incident_env.episode.moves import action_of
from incident_env.episode.records import Result
from incident_env.episode.resolution import incident_of
from incident_env.incidents.answer import Incident, plan_of
from incident_env.rules.moves import NEXT, Move, Verb
from incident_env.rules.table import QUOTA
from incident_env.world.packaging import packaging_of

Action = dict[str, str]

TASKS = [task.id for task in open_catalog().tasks() if not task.raw]
GENERATED = [task.id for task in open_catalog().tasks() if task.id in TASKS and task.recipe]
MAX_STEPS = 60


def shell(command: str) -> Action:
    return {"action_type": "shell", "command": command}


def command_of(move: Move, episode: Episode) -> str | None:
    """What an operator would type for a move, if Kubernetes has a write for it."""
    if move.verb == Verb.WAIT:
        return "sleep 120"
    scene = episode.scene
    component, site = scene.system.by_index[move.service], packaging_of(scene.system)
    kubectl, deployment = f"kubectl -n {site.packages[component].namespace}", f"deploy/{component.name}"
    if move.aspect == Spec.PROCESS:
        return f"{kubectl} rollout restart {deployment}"
    if move.aspect in (Spec.REVISION, Spec.CONFIG):
        listing = f"{kubectl} get rs -l {site.conventions.selector}={component.name}"
        field = "image" if move.aspect == Spec.REVISION else "envFrom"
        *earlier, present = _by_revision(episode, listing, field)
        if earlier[-1] != present:
            return f"{kubectl} rollout undo {deployment}"
        container = {"name": component.name, field: [each for each in earlier if each != present][-1]}
        patch = {"spec": {"template": {"spec": {"containers": [container]}}}}
        return f"{kubectl} patch {deployment} -p '{json.dumps(patch)}'"
    if move.aspect == Spec.REPLICAS:
        doubled = max(2 * scene.service(component, "spec", Spec.REPLICAS), 1)
        most = QUOTA * scene.service(component, "usual_replicas")
        replicas = min(doubled if move.value == NEXT else move.value, most)
        return f"{kubectl} scale {deployment} --replicas={replicas:g}"
    if move.aspect == Spec.NODE:
        pods = f"{kubectl} get pods -l {site.conventions.selector}={component.name}"
        nodes = f"$({pods} -o jsonpath='{{.items[*].spec.nodeName}}')"
        return f"kubectl cordon {nodes}; {kubectl} rollout restart {deployment}"
    return None


def _by_revision(episode: Episode, listing: str, field: str) -> list[object]:
    """A field of the container in each ReplicaSet, oldest first. It is read on a copy, and so is no look."""
    order = 'sort_by(.metadata.annotations["deployment.kubernetes.io/revision"] | tonumber)'
    query = f".items | {order} | map(.spec.template.spec.containers[0].{field})"
    return list(json.loads(deepcopy(episode).step(shell(f"{listing} -o json | jq '{query}'")).data["stdout"]))


def ending(episode: Episode, incident: Incident) -> Result:
    targets = ",".join(cause.service.name for cause in incident.causes) or "none"
    types = ",".join(cause.shape.fault_type for cause in incident.causes)
    result = episode.step({"action_type": "declare_rca", "target": targets, "fault_type": types}).result
    assert result
    return result


def mended(opened: Episode, incident: Incident, *, typed: bool) -> Episode:
    """A copy, on which the reference plan has been played."""
    episode, offered = deepcopy(opened), opened.briefing.data["action_types"]
    for move in (move for cause in incident.causes for move in plan_of(cause)):
        command = command_of(move, episode) if typed else None
        episode.step(shell(command) if command else action_of(move, episode.scene.system.by_index, offered))
    return episode


def opened(task_id: str, seed: int, split: str = "train") -> tuple[Episode, Incident]:
    arguments = Arguments.parse(task_id=task_id, split=split, interface="shell", max_steps=MAX_STEPS)
    episode = Episode(arguments, seed)
    episode.step(shell("kubectl get namespaces"))
    return episode, incident_of(arguments, seed)


def flaws(task_id: str, seed: int, split: str = "train") -> Iterator[str]:
    episode, incident = opened(task_id, seed, split)
    if ending(deepcopy(episode), incident).recovered == bool(incident.causes):
        yield "heals itself" if incident.causes else "a false alarm that hurts"
    cares = []
    for name in ("JSON", "kubectl") if incident.causes else ():
        result = ending(mended(episode, incident, typed=name == "kubectl"), incident)
        cares.append(result.care)
        if not result.success:
            yield f"its plan fails in {name}" if not result.recovered else f"its plan is blamed in {name}"
    if len(set(cares)) > 1:
        yield "its plan costs more in one interface"


def main(seeds: int) -> int:
    draws = [(task_id, 0) for task_id in TASKS if task_id not in GENERATED]
    draws += [(GENERATED[seed % len(GENERATED)], seed) for seed in range(seeds)]
    found = Counter[str]()
    for task_id, seed in draws:
        split = "test" if seed // len(GENERATED) % 2 else "train"
        for flaw in flaws(task_id, seed, split):
            found[flaw] += 1
            causes = incident_of(Arguments.parse(task_id=task_id, split=split), seed).causes
            kinds = [f"{each.shape.fault_type} on {each.seat.name}" for each in causes]
            print(f"{task_id} {split} seed {seed} {kinds}: {flaw}", flush=True)
    print(f"{len(draws)} incidents: {dict(found) or 'no dud'}")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if sys.argv[1:] else 600))
