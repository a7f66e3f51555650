"""Looks for duds among generated incidents: one that fails, hurts nobody, heals itself or cannot be won.

python benchmarks/duds.py [SEEDS]
"""

import math
import sys
from collections import Counter
from collections.abc import Iterator, Sequence

from incident_env.catalog.actions import ACTION_TYPES
from incident_env.catalog.loader import open_catalog
from incident_env.episode.arguments import Arguments
from incident_env.episode.episode import Episode
from incident_env.episode.moves import action_of
from incident_env.episode.resolution import incident_of
from incident_env.incidents.answer import Incident, plan_of

Action = dict[str, str]


def solution(incident: Incident, offered: Sequence[str] = tuple(ACTION_TYPES)) -> list[Action]:
    """Two looks at each cause, the plan and the declaration."""
    names = [cause.service.name for cause in incident.causes]
    somewhere = names or [incident.scene.system.entries[0].component.name]
    looks = [
        {"action_type": look, "target": name} for name in somewhere for look in ("check_metrics", "read_logs")
    ]
    return [*looks, *remedies(incident, offered), declaration(incident)]


def remedies(incident: Incident, offered: Sequence[str] = tuple(ACTION_TYPES)) -> list[Action]:
    components = incident.scene.system.by_index
    return [action_of(move, components, offered) for cause in incident.causes for move in plan_of(cause)]


def declaration(incident: Incident) -> Action:
    return {
        "action_type": "declare_rca",
        "target": ",".join(cause.service.name for cause in incident.causes) or "none",
        "fault_type": ",".join(cause.shape.fault_type for cause in incident.causes),
    }


def flaws(arguments: Arguments, seed: int) -> Iterator[str]:
    incident, idle = incident_of(arguments, seed), Episode(arguments, seed)
    briefing = idle.briefing.data
    if not briefing["alerts"]:
        yield "no alert"
    looks = [name for name in briefing["action_types"] if ACTION_TYPES[name].role == "look"]
    shown = [incident.scene.system.components[name] for name in briefing["services"]]
    shown = [*(cause.host for cause in incident.causes), *shown]
    while not idle.done:  # looks and waits by turns, so that every kind of view is rendered somewhere
        look, target = looks[(seed + idle.steps // 2) % len(looks)], shown[idle.steps // 4 % len(shown)]
        data = idle.step({"action_type": "wait" if idle.steps % 2 else look, "target": target.name}).data
        if not _is_finite(data):
            yield "not a number"
    assert idle.result
    if idle.result.recovered == bool(incident.causes):
        yield "heals itself" if incident.causes else "a false alarm that hurts"

    solved, actions = Episode(arguments, seed), solution(incident, briefing["action_types"])
    if len(actions) > solved.max_steps:
        yield "its plan is too long"
    elif not [solved.step(action) for action in actions][-1].result.success:  # type: ignore[union-attr]
        yield "its plan fails"


def _is_finite(value: object) -> bool:
    if isinstance(value, dict | list):
        return all(map(_is_finite, value.values() if isinstance(value, dict) else value))
    return not isinstance(value, float) or math.isfinite(value)


def main(seeds: int) -> int:
    tasks = [task.id for task in open_catalog().tasks() if task.recipe]
    found = Counter[str]()
    for seed in range(seeds):
        arguments = Arguments(task_id=tasks[seed % len(tasks)], split="test" if seed % 2 else "train")
        for flaw in flaws(arguments, seed):
            found[flaw] += 1
            types = [cause.shape.fault_type for cause in incident_of(arguments, seed).causes]
            print(f"{arguments.task_id} {arguments.split} seed {seed} {types}: {flaw}")
    print(f"{seeds} seeds across {', '.join(tasks)}: {dict(found) or 'no dud'}")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if sys.argv[1:] else 10_000))
