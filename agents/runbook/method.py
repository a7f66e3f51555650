"""The method: start at an alert, find a cause, mend it, and go on for as long as alerts are firing."""

from . import readings, signs
from .console import LOOK_S, WAIT_S, Console, Step, Steps
from .pages import Finding
from .readings import Data
from .repair import Plan, Repair
from .search import Search

QUIET_LOOKS = 4  # after which trouble that comes and goes would have been back
WATCHES = 2
DEAD_ENDS = 2  # after which the search is begun again
DRAINED_WITHIN_S = 900


class Investigation:
    def __init__(self, console: Console) -> None:
        self._console = console
        self._search, self._repair = Search(console), Repair(console)
        self._involved: set[str | None] = set()  # causes and their peers
        self._is_confirmed = False  # by an alert that has fired since the page
        self._steps = self._run()

    def next(self, shown: Data) -> Step:
        console = self._console
        if not console.left:
            return Step(self._repair.declaration(), "This is the last step, so I declare what I have.")
        if console.taken == 1:
            return next(self._steps)
        self._is_confirmed |= bool(console.alerts)
        if not self._is_confirmed and console.taken > QUIET_LOOKS:
            if console.taken == QUIET_LOOKS + 1:  # A declaration needs two kinds of look.
                return self._watching()
            return Step(self._repair.declaration(), "The alert has passed by itself, and has not come back.")
        return self._steps.send(shown)

    def _run(self) -> Steps[None]:
        console, first = self._console, self._console.briefing["alerts"][0]
        trouble = yield from self._follow(console.alerts)
        if not trouble:
            trouble = yield from self._alerting(first)
        for _ in range(1 + DEAD_ENDS):
            while trouble and (plan := (yield from self._plan(trouble))):
                if (yield from self._is_real()):
                    yield from self._carry_out(plan)
                trouble = yield from self._verify()
            if not trouble:
                break
            console.forget()
            is_over = self._repair.causes and not console.alerts
            trouble = None if is_over else (yield from self._follow(console.alerts or [first]))
        yield from self._is_real()
        if not console.alerts:
            yield from self._sweep()
        reason = "I have nothing left to try." if trouble else "Users are being served."
        yield Step(self._repair.declaration(), reason)

    def _plan(self, trouble: Data) -> Steps[Plan | None]:
        finding = yield from self._search.trace(trouble)
        leads_nowhere = (
            self._console.kinds.get(finding.service) == "gateway" and "own_errors" in finding.signs
        )
        if not leads_nowhere and (plan := (yield from self._repair.plan(finding))):
            return plan
        self._search.ruled_out.add(finding.service)
        return None

    def _is_real(self) -> Steps[bool]:
        """Nothing is touched for an alert that has not fired since the page, or has ended since a repair."""
        while not self._is_confirmed:
            yield self._watching()
        return bool(self._console.alerts or not self._repair.causes or self._console.has_seen_a_lull)

    def _watching(self) -> Step:
        look = ("read_logs", "check_health")[self._console.taken % 2]
        target = self._console.briefing["alerts"][0]["service"]
        return Step({"action_type": look, "target": target}, "No alert is firing now. Will it be back?")

    def _carry_out(self, plan: Plan) -> Steps[None]:
        self._involved |= {plan.finding.service, plan.finding.peer}
        if pipeline := (yield from self._repair.carry_out(plan)):
            reason = f"The rollback needs {pipeline}, so that comes first."
            if first := (yield from self._plan((yield from self._console.metrics(pipeline, reason)))):
                yield from self._repair.carry_out(first)
                yield from self._repair.carry_out(plan)

    def _follow(self, alerts: list[Data]) -> Steps[Data | None]:
        """The metrics of a service in trouble. An alert that quotes no figure is about work in a queue."""
        measured = [alert for alert in alerts if any(map(str.isdigit, alert["summary"]))]
        if measured:
            return (yield from self._alerting(measured[0 if self._repair.causes else -1]))
        return (yield from self._late_queue())

    def _alerting(self, alert: Data) -> Steps[Data]:
        return self._console.metrics(alert["service"], f"{alert['service']} is alerting, so I start there.")

    def _late_queue(self) -> Steps[Data | None]:
        """The one that is furthest past its objective, unless it is only working off what has piled up."""
        console = self._console
        if not console.can("check_lag"):
            return None
        queues = (yield from console.look("check_lag", "all", "Which queue is late?"))["queues"]
        late = [each for each in queues if each["lag_s"] > each["objective_s"]]
        for queue in sorted(
            late, key=lambda each: (_drains_in_time(each), -each["lag_s"] / each["objective_s"])
        ):
            name = queue["service"]
            metrics = yield from console.metrics(name, f"{name} is behind its objective.")
            is_draining = queue["taken_rate"] > 1.02 * queue["arriving_rate"]
            if not (self._repair.causes and is_draining) or _is_held_up(metrics, queue):
                return metrics
            if name in self._involved and not _drains_in_time(queue):
                yield from console.act(
                    "scale_service", name, "Too much has piled up to be worked off in time."
                )
        return None

    def _verify(self) -> Steps[Data | None]:
        """Returns the metrics of a service that is still in trouble."""
        console = self._console
        for _ in range(1 if console.can("wait") else WAIT_S // LOOK_S):
            if console.alerts and console.left > 2:
                yield from self._pause("Caches and queues need a moment to settle.")
        for _ in range(WATCHES):
            if not console.alerts and console.spare > 0:
                yield from self._pause("No alert is firing. A fault that is only masked would be back soon.")
        return (yield from self._follow(console.alerts)) if console.alerts and console.left > 2 else None

    def _sweep(self) -> Steps[None]:
        """With steps to spare, look for a leak that a cause was hiding, and that has not yet hurt anyone."""
        console = self._console
        others = [name for name in console.briefing["services"] if name not in self._repair.causes]
        for name in others if console.spare >= 2 * len(others) else ():
            metrics = yield from console.metrics(name, f"One fault can hide another. Is {name} sound now?")
            is_leaking = readings.is_filling(metrics) and readings.rise(metrics, "heap_pct") > 0
            if is_leaking and (plan := (yield from self._repair.plan(Finding(name, ("heap_growth",))))):
                yield from self._carry_out(plan)

    def _pause(self, reason: str) -> Steps[None]:
        console = self._console
        console.forget()
        if console.can("wait"):
            yield from console.act("wait", "", reason)
        else:
            yield from console.metrics(console.briefing["alerts"][0]["service"], reason)


def _is_held_up(metrics: Data, queue: Data) -> bool:
    """Whether more is amiss with it than the work of catching up, which may well slow what it calls."""
    waits = any(map(readings.is_noticed, metrics["calls"])) and not _drains_in_time(queue)
    return bool(signs.own_signs(metrics) or readings.rise(metrics, "error_rate") > 0.2 or waits)


def _drains_in_time(queue: Data) -> bool:
    excess = queue["queued_messages"] * (1 - queue["objective_s"] / queue["lag_s"])
    return bool(excess < DRAINED_WITHIN_S * (queue["taken_rate"] - queue["arriving_rate"]))
