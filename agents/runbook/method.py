"""The method: confirm the alert, find a cause, mend it, and verify, until users are well."""

from . import diagnosis, readings
from .console import Console, Step, Steps
from .readings import Data
from .repair import Repair
from .search import Search

PATIENCE = 2  # further looks that a remedy is given to work
WATCHES = 2
DRAINED_WITHIN_S = 100  # of the two minutes that recovery allows


class Investigation:
    def __init__(self, briefing: Data) -> None:
        self._console = Console(briefing)
        self._search, self._repair = Search(self._console), Repair(self._console)
        self._handled: set[str | None] = set()  # causes and their victims
        self._steps = self._run()

    def next(self, shown: Data) -> Step:
        self._console.taken += 1
        if not self._console.left:
            return Step(self._repair.declaration(), "This is the last step, so I declare what I have.")
        return self._steps.send(shown) if self._console.taken > 1 else next(self._steps)

    def _run(self) -> Steps[None]:
        console, repair = self._console, self._repair
        trouble = yield from self._confirm(console.briefing["alerts"][-1])
        console.trust_the_past()
        while trouble:
            finding = yield from self._search.trace(trouble)
            # The same again would only do harm, and a trail that ends where it began has led nowhere.
            if finding.service in repair.causes or (
                finding.service == trouble["service"] and trouble["kind"] == "gateway"
            ):
                break
            self._handled |= {finding.service, finding.victim}
            yield from repair.mend(finding)
            if repair.blocked:
                finding, pipeline = repair.blocked
                metrics = yield from console.metrics(
                    pipeline, f"The rollback needs {pipeline}, so that comes first."
                )
                yield from repair.mend((yield from self._search.trace(metrics)))
                yield from repair.mend(finding)
            trouble = yield from self._verify(trouble)
        yield Step(repair.declaration(), "Users are being served, and nothing else looks wrong.")

    def _confirm(self, alert: Data) -> Steps[Data | None]:
        """An alert may have passed by itself, or be in a lull."""
        console, service = self._console, alert["service"]
        if not any(character.isdigit() for character in alert["summary"]):  # no figure of its own is amiss
            queue = yield from self._late_queue()
            if not queue:
                yield from console.metrics(service, "The queues have caught up. Is anything else amiss?")
            return queue
        metrics = yield from console.metrics(service, f"{service} is alerting, so I start there.")
        if _is_fading(metrics, alert["summary"]) and console.can("wait"):
            console.forget()
            metrics = yield from console.metrics(service, "That is far milder than the alert. Is it passing?")
        if readings.misses_objectives(metrics) or diagnosis.own_fault(metrics):
            return metrics
        yield from console.look(
            "check_health", service, f"{service} looks well now. Is that all there is to it?"
        )
        if console.can("wait"):
            yield from console.act("wait", "", "Trouble that comes and goes would be back soon.")
        console.forget()
        metrics = yield from console.metrics(service, "Has it come back?")
        return metrics if readings.misses_objectives(metrics) else None

    def _late_queue(self) -> Steps[Data | None]:
        """The queue that is furthest past its objective. One that is only far behind may be meant to be."""
        if not self._console.can("check_lag"):
            return None
        queues = (yield from self._console.look("check_lag", "all", "Is a queue late?"))["queues"]
        late = [each for each in queues if _is_late(each) and each["service"] not in self._handled]
        if not late:
            return None
        name = max(late, key=lambda queue: queue["lag_s"] / queue["objective_s"])["service"]
        return (yield from self._console.metrics(name, f"{name} is behind its objective."))

    def _verify(self, trouble: Data) -> Steps[Data | None]:
        """Returns the metrics of a service that is still in trouble."""
        console = self._console
        if "queued_messages" in trouble and console.can("check_lag"):
            self._handled.add(trouble["service"])
            yield from self._drain(trouble["service"])
        if console.spare < 1 and console.left < 7:
            return None  # there would be no steps to mend anything more
        alerts = console.briefing["alerts"]
        entries = dict.fromkeys(
            alert["service"] for alert in (alerts[:1] if console.briefing["classic"] else alerts)
        )
        for entry in entries:
            if metrics := (yield from self._still_unwell(entry)):
                return metrics
        if metrics := (yield from self._watch(list(entries))):
            return metrics
        if console.spare > 0 and (queue := (yield from self._late_queue())):
            return queue
        return (yield from self._sweep(set(entries)))

    def _watch(self, entries: list[str]) -> Steps[Data | None]:
        """With steps to spare, give a leak that the first cause was hiding the time to show."""
        console = self._console
        for _ in range(WATCHES):
            if console.spare < 2 + len(entries) or not console.can("wait"):
                break
            yield from console.act(
                "wait", "", "Traffic is back. A fault that it had stopped would show soon."
            )
            for entry in entries:
                metrics = yield from console.metrics(entry, "Are users still well?")
                if readings.misses_objectives(metrics):
                    return metrics
        return None

    def _still_unwell(self, entry: str) -> Steps[Data | None]:
        console, settling = self._console, "Caches and queues need a moment to settle."
        metrics = yield from console.metrics(entry, "Have users recovered?")
        for _ in range(1 if console.can("wait") else PATIENCE):
            if readings.misses_objectives(metrics):
                if console.can("wait") and console.is_just_after_a_remedy:
                    yield from console.act("wait", "", settling)
                console.forget()
                metrics = yield from console.metrics(entry, f"{settling} And now?")
        return metrics if readings.misses_objectives(metrics) else None

    def _drain(self, name: str) -> Steps[None]:
        """What has piled up must be worked off before the declaration, with more pods if that is slow."""
        console = self._console
        for turn in range(console.left // 2 - 1):
            (queue, *_) = (yield from console.look("check_lag", name, f"Is {name} catching up?"))["queues"]
            excess = queue["queued_messages"] - 0.8 * queue["objective_s"] * queue["arriving_rate"]
            if excess < DRAINED_WITHIN_S * (queue["taken_rate"] - queue["arriving_rate"]) or excess < 0:
                return
            if turn > 2:
                return
            action = ("wait", "") if turn else ("scale_service", name)
            yield from console.act(*action, "Too much has piled up to be worked off in time.")

    def _sweep(self, entries: set[str]) -> Steps[Data | None]:
        """With steps to spare, look for a leak that the first cause was hiding."""
        console = self._console
        others = [
            name for name in console.briefing["services"] if name not in (*entries, *self._repair.causes)
        ]
        for name in others if console.spare >= 2 * len(others) else ():
            metrics = yield from console.metrics(
                name, f"One fault can hide another. Is {name} sound under full load?"
            )
            if readings.is_filling(metrics):
                return metrics
        return None


def _is_late(queue: Data) -> bool:
    """One that is within its objective and catching up needs no help."""
    catching_up = queue["taken_rate"] > 1.2 * queue["arriving_rate"] and queue["lag_s"] < queue["objective_s"]
    return bool(queue["lag_s"] > queue["objective_s"] / 2 and not catching_up)


def _is_fading(metrics: Data, summary: str) -> bool:
    """Whether what is left is under half of what the alert reported."""
    failing_pct, latency_s = readings.alert_figures(summary)
    fewer_errors = failing_pct is None or 100 * metrics["error_rate"] < failing_pct / 2
    quicker = latency_s is None or metrics["latency_p99_ms"] < 1000 * latency_s / 2
    return readings.is_unwell(metrics) and fewer_errors and quicker
