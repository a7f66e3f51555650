"""How often signals that the audit has no agent for point at a cause, with every service in view at once.

python benchmarks/signals.py [SEEDS]
"""

import math
import sys
from collections.abc import Callable
from statistics import fmean
from typing import NamedTuple

from incident_agents.runbook import readings, signs
from incident_agents.runbook.readings import Data
from incident_env.catalog.loader import open_catalog
from incident_env.incidents.scenario import scenario_of
from incident_env.views.changes import changes
from incident_env.views.health import health
from incident_env.views.logs import log_lines
from incident_env.views.metrics import dashboard
from incident_env.world.draws import key_of

TASKS = ("medium", "hard", "kafka", "cicd", "postmortem")


class Seen(NamedTuple):
    place: int  # in the briefing's list
    metrics: Data
    lines: list[str]
    status: str
    changed: bool

    @property
    def has_a_signature(self) -> bool:
        return bool(signs.own_signs(self.metrics) or signs.exhaustion(self.metrics))


def _oddness(metrics: Data) -> float:
    return sum(
        abs(math.log((abs(metrics[name]) + 0.05) / (usual + 0.05)))
        for name, usual in metrics["usual"].items()
    )


SIGNALS: dict[str, Callable[[Seen], float]] = {
    "first in the list": lambda seen: -seen.place,
    "most dependencies": lambda seen: len(seen.metrics["calls"]),
    "highest share of errors": lambda seen: seen.metrics["error_rate"],
    "latency furthest up": lambda seen: readings.growth(seen.metrics, "latency_p99_ms"),
    "highest memory": lambda seen: seen.metrics["memory_pct"],
    "longest queue": lambda seen: seen.metrics.get("queued_messages", 0),
    "oddest dashboard": lambda seen: _oddness(seen.metrics),
    "worst health": lambda seen: ["healthy", "degraded", "down"].index(seen.status),
    "most error lines": lambda seen: sum("ERROR" in line.upper() for line in seen.lines),
    "longest log": lambda seen: sum(map(len, seen.lines)),
    "a fault's signature": lambda seen: seen.has_a_signature,
    "changed, and unwell": lambda seen: seen.changed + readings.is_unwell(seen.metrics),
    "changed, with a signature": lambda seen: seen.changed + seen.has_a_signature,
}


def hit_rates(task: str, seeds: int) -> dict[str, float]:
    """A tie is shared out. Gateways are passed over, as they are never the cause."""
    hits: dict[str, list[float]] = {name: [] for name in SIGNALS}
    for seed in range(seeds):
        scene, _, causes, *_ = scenario_of(open_catalog(), task, "test").start(key_of("signals", seed))
        seen = {
            name: Seen(
                each.index,
                (metrics := dashboard(scene, each)).get("peak", metrics),
                log_lines(scene, each),
                health(scene, each)["status"],
                bool(changes(scene, each)["changes"]),
            )
            for name, each in scene.system.components.items()
            if causes and each.spec.kind != "gateway"
        }
        for signal, read in SIGNALS.items() if causes else ():
            values = {name: read(each) for name, each in seen.items()}
            top = max(values.values())
            blamed = [name for name, value in values.items() if value == top]
            hits[signal].append(sum(cause.service.name in blamed for cause in causes) / len(blamed))
    return {signal: fmean(each) for signal, each in hits.items()}


if __name__ == "__main__":
    rates = [hit_rates(task, int(sys.argv[1]) if sys.argv[1:] else 550) for task in TASKS]
    print(f"| Signal | {' | '.join(f'`{task}`' for task in TASKS)} |\n|---|{'--:|' * len(TASKS)}")
    for signal in SIGNALS:
        print(f"| {signal.capitalize()} | {' | '.join(f'{each[signal]:.0%}' for each in rates)} |")
