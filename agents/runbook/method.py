"""The method: follow the failing call, compare both views of it, check what changed, repair, and verify.

It is written as a generator, which yields each step and is sent what that step showed.
"""

from collections.abc import Generator
from typing import NamedTuple, TypeVar

from . import readings
from .readings import Data

PATIENCE = 2  # further looks that a remedy is given to work
RECENT_S = 3600  # a release this young is the first thing to undo

_Found = TypeVar("_Found")


class Step(NamedTuple):
    action: dict[str, str]
    reason: str


Steps = Generator[Step, Data, _Found]


class Investigation:
    def __init__(self, briefing: Data) -> None:
        self._briefing = briefing
        self._taken = 0
        self._causes: dict[str, str] = {}  # service: fault type
        self._metrics: dict[str, Data] = {}  # read since the latest remedy
        self._steps = self._run()

    def next(self, shown: Data) -> Step:
        self._taken += 1
        if self._taken == self._briefing["max_steps"]:
            return self._declare("This is the last step, so I declare what I have.")
        return self._steps.send(shown) if self._taken > 1 else next(self._steps)

    @property
    def _spare(self) -> int:
        """Steps that can be taken before the declaration without slowing the pace."""
        return int(self._briefing["max_steps"]) // 2 - self._taken

    def _run(self) -> Steps[None]:
        alerts = self._briefing["alerts"]
        entry, nearest = alerts[0]["service"], alerts[-1]["service"]
        trouble: Data | None = yield from self._read(nearest, f"{nearest} is alerting, so I start there.")
        while trouble:
            culprit = yield from self._trace(trouble)
            yield from self._repair(culprit)
            trouble = yield from self._verify(entry)
        yield self._declare("Users are served again, and nothing else looks wrong.")

    def _trace(self, metrics: Data) -> Steps[Data]:
        """Follow the worst call down for as long as the callee agrees that it is in trouble."""
        visited = {metrics["service"]}
        while (call := readings.worst_call(metrics)) and call["service"] not in visited:
            caller, name = metrics["service"], call["service"]
            visited.add(name)
            how = "failing" if readings.is_failing(call) else "slow"
            reason = f"Calls from {caller} to {name} are {how}; does {name} agree?"
            callee = yield from self._read(name, reason)
            if readings.is_amplified(call, metrics) and (
                cache := (yield from self._missing_cache(metrics, name))
            ):
                return cache
            if not readings.is_unwell(callee) and not readings.is_filling(callee):
                break  # the trouble is on the caller's side of the call
            metrics = callee
        return metrics

    def _missing_cache(self, caller: Data, swamped: str) -> Steps[Data | None]:
        """A store that is asked more often than usual may have lost the cache in front of it."""
        quickest = min(caller["calls"], key=lambda call: call["usual"]["latency_ms"])["service"]
        if quickest == swamped:
            return None
        reason = f"{swamped} is asked more often than usual. Is {quickest} no longer shielding it?"
        metrics = yield from self._read(quickest, reason)
        return metrics if readings.is_missing(metrics) else None

    def _repair(self, metrics: Data) -> Steps[None]:
        name = metrics["service"]
        health = yield _step(
            "check_health", name, f"Nothing that {name} calls explains it. Has it changed lately?"
        )
        if self._spare > 2:
            yield _step("read_logs", name, f"There is time to hear what {name} says before I touch it.")
        self._causes.setdefault(name, readings.mechanism(metrics, health))
        release = health["release"]
        self._metrics.clear()
        if release["previous"] and release["age_s"] < RECENT_S:
            yield _step(
                "rollback_deployment",
                name,
                f"The trouble in {name} follows its release {release['version']}.",
            )
        else:
            yield _step(
                "restart_service", name, f"{name} has no recent release, so the fault is in its processes."
            )

    def _verify(self, entry: str) -> Steps[Data | None]:
        """Returns the metrics of a service that is still in trouble."""
        metrics = yield from self._read(entry, "Have users recovered?")
        for _ in range(PATIENCE):
            if readings.is_unwell(metrics):
                self._metrics.clear()
                metrics = yield from self._read(entry, "Caches and queues need a moment to settle. And now?")
        if readings.is_unwell(metrics):
            return metrics
        others = [name for name in self._briefing["services"] if name != entry and name not in self._causes]
        if self._spare < 2 * len(others):
            return None
        for name in others:
            metrics = yield from self._read(
                name, f"One fault can hide another. Is {name} sound under full traffic?"
            )
            if readings.is_filling(metrics):
                return metrics
        return None

    def _read(self, service: str, reason: str) -> Steps[Data]:
        if service not in self._metrics:
            self._metrics[service] = yield _step("check_metrics", service, reason)
        return self._metrics[service]

    def _declare(self, reason: str) -> Step:
        if not self._causes:
            return _step("declare_rca", next(reversed(self._metrics), "none"), reason)
        step = _step("declare_rca", ",".join(self._causes), reason)
        step.action["fault_type"] = ",".join(self._causes.values())
        return step


def _step(action_type: str, target: str, reason: str) -> Step:
    return Step({"action_type": action_type, "target": target}, reason)
