"""Solves incidents of each service and Kafka fault type with `shell` and `declare_rca` alone.

python -m benchmarks.shell_only [SEEDS] [SALT]
"""

import sys
from collections.abc import Mapping
from typing import Any

from incident_env.catalog.loader import open_catalog
from incident_env.episode.arguments import Arguments
from incident_env.episode.episode import Episode
from incident_env.episode.records import Result

from .diagnosis import Diagnosis
from .repair import repair
from .survey import Survey
from .terminal import Step, Terminal
from .tracing import Tracer

# Each fault type, with the task that it is drawn in.
CASES = [
    (task.id, fault_type)
    for task in open_catalog().tasks()
    if task.id in ("medium", "kafka")
    for fault_type in task.family.fault_types
]


def solve(step: Step, briefing: Mapping[str, Any]) -> dict[str, str]:
    """Gives the declaration."""
    services, offered = briefing["services"], list(briefing["fault_types"])
    terminal = Terminal(step, services, briefing["max_steps"])
    survey = Survey(terminal)
    if not (suspect := Tracer(terminal, survey).likeliest()):
        return {"action_type": "declare_rca", "target": "none"}
    cause = Diagnosis(terminal, survey).cause_of(suspect)
    repair(terminal, cause, [each for each in services if survey("lateness", each) > 1.0])
    fault_type = cause.fault_type if cause.fault_type in offered else offered[0]
    return {"action_type": "declare_rca", "target": cause.service, "fault_type": fault_type}


def played(task_id: str, fault_type: str, seed: int, salt: str | None = None) -> tuple[Result, str]:
    """With the fault type that the script has declared. It is told nothing of the one that was asked for."""
    split = "test" if salt else "train"
    episode = Episode(
        Arguments.parse(task_id=task_id, faults=fault_type, interface="shell", split=split, salt=salt), seed
    )
    declaration = solve(lambda action: episode.step(action).data, episode.briefing.data)
    result = episode.step(declaration).result
    assert result
    return result, declaration.get("fault_type", "none")


def main(seeds: int, salt: str | None) -> None:
    results = []
    for task_id, fault_type in CASES:
        own = [played(task_id, fault_type, seed, salt) for seed in range(seeds)]
        missed = [f"{seed}: {said}" for seed, (result, said) in enumerate(own) if not result.success]
        print(f"{task_id} {fault_type}: {seeds - len(missed)} of {seeds}", *missed, sep="; ", flush=True)
        results += [result for result, _ in own]
    solved, score = sum(each.success for each in results), sum(each.score for each in results) / len(results)
    print(f"{solved} of {len(results)} incidents solved, with a mean score of {score:.2f}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 3, "".join(sys.argv[2:]) or None)
