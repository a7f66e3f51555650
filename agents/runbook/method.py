"""The method: follow the failing call, compare both views of it, check what changed, repair, and verify.

It is written as a generator, which yields each step and is sent what that step showed.
"""

from collections.abc import Generator
from typing import NamedTuple, TypeVar

from . import diagnosis, readings
from .readings import Data

PATIENCE = 2  # further looks that a remedy is given to work
AMPLIFIED = 1.25  # times the usual calls per request

_Found = TypeVar("_Found")


class Step(NamedTuple):
    action: dict[str, str]
    reason: str


class Finding(NamedTuple):
    service: str
    fault_type: str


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
        trouble = yield from self._confirm(nearest)
        while trouble:
            yield from self._repair((yield from self._trace(trouble)))
            trouble = yield from self._verify(entry)
        yield self._declare("Users are being served, and nothing else looks wrong.")

    def _confirm(self, service: str) -> Steps[Data | None]:
        """An alert may have passed by itself, or be in a lull."""
        metrics = yield from self._read(service, f"{service} is alerting, so I start there.")
        if readings.is_unwell(metrics) or diagnosis.own_fault(metrics):
            return metrics
        yield _step("check_health", service, f"{service} looks well now. Is that all there is to it?")
        if "wait" in self._briefing["action_types"]:
            yield _step("wait", "", "Trouble that comes and goes would be back soon.")
        self._metrics.clear()
        metrics = yield from self._read(service, "Has it come back?")
        return metrics if readings.is_unwell(metrics) else None

    def _trace(self, metrics: Data) -> Steps[Finding]:
        """Follow the call that explains the trouble, for as long as the callee agrees that it has some."""
        visited = set()
        while True:
            caller = metrics["service"]
            visited.add(caller)
            if fault_type := diagnosis.own_fault(metrics):
                return Finding(caller, fault_type)
            if finding := (yield from self._explain_extra_calls(metrics)):
                return finding
            call = readings.explaining_call(metrics)
            if not call or call["service"] in visited:
                return (yield from self._look_inside(metrics))
            name, how = call["service"], "failing" if readings.is_failing(call) else "slow"
            callee = yield from self._read(
                name, f"Calls from {caller} to {name} are {how}; does {name} agree?"
            )
            if not _agrees(callee, call):
                return (yield from self._compare_views(metrics, call))
            metrics = callee

    def _explain_extra_calls(self, caller: Data) -> Steps[Finding | None]:
        """A service that calls more than usual has lost its cache, or has turned chatty."""
        factors = {call["service"]: readings.amplification(call, caller) for call in caller["calls"]}
        if max(factors.values(), default=0) < AMPLIFIED or caller["request_rate"] < 1:
            return None
        quickest = min(caller["calls"], key=lambda call: call["usual"]["latency_ms"])
        name = quickest["service"]
        if factors[name] < AMPLIFIED and not readings.is_slow(quickest):
            cache = yield from self._read(
                name, f"{caller['service']} calls more than usual. Has {name} failed it?"
            )
            if readings.is_missing(cache) or readings.is_unwell(cache):
                return Finding(
                    name, diagnosis.own_fault(cache) or diagnosis.exhaustion(cache) or "memory_eviction"
                )
        elif "cache_miss_rate" in self._metrics.get(name, ()) or factors[name] < AMPLIFIED:
            return None
        return Finding(caller["service"], "chatty_caller") if max(factors.values()) > 2 else None

    def _compare_views(self, caller: Data, call: Data) -> Steps[Finding]:
        """The callee is sound, so the fault is in the caller or between the two."""
        name, callee = caller["service"], call["service"]
        if not readings.is_slow(call):
            refused_at_once = call["latency_ms"] < 0.2 * call["usual"]["latency_ms"]
            return Finding(name, "credential_rejected" if refused_at_once else "short_timeout")
        pool_is_full = readings.is_full(caller, "active_connections", "max_connections")
        if "read_traces" not in self._briefing["action_types"]:
            return Finding(name, "connection_pool_exhausted")
        shown = yield _step(
            "read_traces", callee, f"{callee} is quick by its own account. Where does the time go?"
        )
        seen = [span for span in shown["spans"] if span["service"] == callee and span["caller_ms"]]
        if pool_is_full and call["error_rate"] > 0.5 and not any(span["timed_out"] for span in seen):
            return Finding(name, "connection_pool_exhausted")
        gaps_ms = [span["caller_ms"] - span["duration_ms"] for span in seen if not span["timed_out"]]
        steady = max(gaps_ms) < 1.05 * min(gaps_ms) if len(gaps_ms) > 1 else call["error_rate"] > 0.9
        return Finding(callee, "network_delay" if steady else "network_loss")

    def _look_inside(self, metrics: Data) -> Steps[Finding]:
        """No call explains it. Unless something has run out, its errors may still name a sound dependency."""
        name = metrics["service"]
        if fault_type := diagnosis.exhaustion(metrics):
            return Finding(name, fault_type)
        sound = [call["service"] for call in metrics["calls"] if not readings.is_unwell(call)]
        if sound:
            shown = yield _step(
                "read_logs", name, f"{name} fails though its calls succeed. What does it say?"
            )
            words = {word.strip(":,") for line in shown["lines"] if "ERROR" in line for word in line.split()}
            for peer in sound:
                if peer in words:
                    yield from self._read(
                        peer, f"{name} cannot use what {peer} sends, though {peer} sees no error."
                    )
                    return Finding(peer, "bad_payload")
        return Finding(name, "bad_deployment")

    def _repair(self, finding: Finding) -> Steps[None]:
        name, fault_type = finding
        if fault_type == "lock_contention":
            shown = yield _step("run_db_query", name, "Statements wait for locks. Do they also deadlock?")
            fault_type = "deadlock" if shown.get("deadlocks_per_min") else fault_type
        allowed, question = (
            self._briefing["action_types"],
            f"I suspect {fault_type} in {name}. Has it changed?",
        )
        if "list_changes" in allowed:
            changes = (yield _step("list_changes", name, question))["changes"]
        else:
            release = (yield _step("check_health", name, question))["release"]
            changes = [{"kind": "release", "age_s": release["age_s"]}] if release["previous"] else []
        if self._spare > 2:
            yield _step("read_logs", name, f"There is time to hear what {name} says before I touch it.")
        self._causes.setdefault(name, fault_type)
        self._metrics.clear()
        action_type, why = diagnosis.remedy(fault_type, changes, allowed)
        yield _step(action_type, name, f"This is the remedy for {fault_type} in {name} when {why}.")

    def _verify(self, entry: str) -> Steps[Data | None]:
        """Returns the metrics of a service that is still in trouble."""
        if self._spare < 1 and self._briefing["max_steps"] - self._taken < 6:
            return None  # there would be no steps to mend anything more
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
                name, f"One fault can hide another. Is {name} sound under full load?"
            )
            if readings.is_filling(metrics):
                return metrics
        return None

    def _read(self, service: str, reason: str) -> Steps[Data]:
        if service not in self._metrics:
            self._metrics[service] = yield _step("check_metrics", service, reason)
        return self._metrics[service]

    def _declare(self, reason: str) -> Step:
        step = _step("declare_rca", ",".join(self._causes) or "none", reason)
        if self._causes:
            step.action["fault_type"] = ",".join(self._causes.values())
        return step


def _agrees(callee: Data, call: Data) -> bool:
    """Whether a callee's own figures account for what its caller sees."""
    if diagnosis.own_fault(callee) or readings.is_failing(callee):
        return True
    return readings.is_slow(callee) and bool(callee["latency_p99_ms"] > 0.5 * call["latency_ms"])


def _step(action_type: str, target: str, reason: str) -> Step:
    return Step({"action_type": action_type, "target": target}, reason)
