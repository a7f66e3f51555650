"""The method: start at an alert, find a cause, mend it, and go on for as long as alerts are firing."""

from . import readings, signs
from .console import Console, Step, Steps
from .pages import Finding
from .readings import Data
from .repair import Repair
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
        self._dead_ends = 0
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
        trouble = (yield from self._follow(console.alerts)) or (yield from self._alerting(first))
        while trouble and self._dead_ends <= DEAD_ENDS:
            finding = yield from self._search.trace(trouble)
            if (yield from self._is_real()) and not (yield from self._mend(finding)):
                self._dead_ends += 1
                self._search.ruled_out.add(finding.service)
                console.forget()
                trouble = yield from self._follow(console.alerts or [first])
            else:
                trouble = yield from self._verify()
        reason = "I have nothing left to try." if trouble else "Users are being served."
        yield Step(self._repair.declaration(), reason)

    def _is_real(self) -> Steps[bool]:
        """Nothing is touched for an alert that has not fired since the page, or has ended since a repair."""
        while not self._is_confirmed:
            yield self._watching()
        return bool(self._console.alerts or not self._repair.causes or self._console.has_seen_a_lull)

    def _watching(self) -> Step:
        look = ("read_logs", "check_health")[self._console.taken % 2]
        target = self._console.briefing["alerts"][0]["service"]
        return Step({"action_type": look, "target": target}, "No alert is firing now. Will it be back?")

    def _mend(self, finding: Finding) -> Steps[bool]:
        """Returns whether there was anything to try."""
        console, repair = self._console, self._repair
        if console.kinds.get(finding.service) == "gateway" and finding.signs == ("own_errors",):
            return False  # The trail has ended where it began.
        if not (yield from repair.mend(finding)):
            return False
        self._involved |= {finding.service, finding.peer}
        if repair.blocked:
            finding, pipeline = repair.blocked
            metrics = yield from console.metrics(
                pipeline, f"The rollback needs {pipeline}, so that comes first."
            )
            yield from repair.mend((yield from self._search.trace(metrics)))
            yield from repair.mend(finding)
        return True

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
        if console.alerts and console.left > 2:
            yield from self._pause("Caches and queues need a moment to settle.")
        for _ in range(WATCHES):
            if not console.alerts and console.spare > 0:
                yield from self._pause("No alert is firing. A fault that is only masked would be back soon.")
        return (yield from self._follow(console.alerts)) if console.alerts and console.left > 2 else None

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
