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
from incident_env import runbook_pages
from incident_env.catalog.loader import open_catalog
from incident_env.incidents.scenario import scenario_of
from incident_env.views.changes import changes
from incident_env.views.health import health
from incident_env.views.logs import logs
from incident_env.views.metrics import dashboard
from incident_env.world.draws import key_of

TASKS = ("medium", "hard", "kafka", "cicd", "postmortem")
FRESH_S = 3600


class Seen(NamedTuple):
    place: int  # in the briefing's list
    metrics: Data
    lines: list[str]
    status: str
    changes: list[Data]
    suspicious_age_s: float  # of its latest change that sounds as if it could bring some fault

    @property
    def changed(self) -> bool:
        return any(change["age_s"] < FRESH_S for change in self.changes)

    @property
    def has_a_signature(self) -> bool:
        return bool(signs.own_signs(self.metrics) or signs.exhaustion(self.metrics))


def _suspicious_age_s(changes: list[Data], stems: tuple[str, ...]) -> float:
    suspicious = (
        each for each in changes if any(word.startswith(stems) for word in each["summary"].lower().split())
    )
    return float(min((each["age_s"] for each in suspicious), default=math.inf))


def _oddness(metrics: Data) -> float:
    return sum(
        abs(math.log((abs(metrics[name]) + 0.05) / (abs(usual) + 0.05)))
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
    "latest change that sounds harmful": lambda seen: -seen.suspicious_age_s,
    "changed, and unwell": lambda seen: seen.changed + readings.is_unwell(seen.metrics),
    "changed, with a signature": lambda seen: seen.changed + seen.has_a_signature,
}


def hit_rates(task: str, seeds: int) -> dict[str, float]:
    """A tie is shared out. Gateways are passed over, as they are never the cause."""
    hits: dict[str, list[float]] = {name: [] for name in SIGNALS}
    pages, fault_types = runbook_pages(), open_catalog().task(task).family.fault_types
    stems = tuple(stem for fault_type in fault_types for stem in pages[fault_type].words)
    for seed in range(seeds):
        incident = scenario_of(open_catalog(), task, "test").start(key_of("signals", seed))
        scene, causes = incident.scene, incident.causes
        seen = {
            name: Seen(
                each.index,
                (metrics := dashboard(scene, each)).get("peak", metrics),
                logs(scene, each)["lines"],
                health(scene, each)["status"],
                (latest := changes(scene, each)["changes"]),
                _suspicious_age_s(latest, stems),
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
