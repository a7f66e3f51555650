"""Shortcuts that blame whichever service one signal points at."""

from abc import abstractmethod

from ..runbook.console import Steps
from ..runbook.readings import Data
from .blame import CLOSING_STEPS, Blame


class BlameAlert(Blame):
    def suspect(self) -> Steps[str]:
        yield from ()
        alerts = self.briefing["alerts"]  # one on a service's own resources comes after the entry points'
        return str(alerts[-1]["service"]) if alerts else self.entry


class LatestChange(Blame):
    """Blames the latest change, and undoes it if it is recent."""

    def suspect(self) -> Steps[str]:
        ages_s = {}
        for service in self.behind_entry:
            if not self.console.can("list_changes") and self.steps_left < CLOSING_STEPS:
                break
            if changes := (yield from self.changes(service)):
                ages_s[service] = changes[0]["age_s"]
        return min(ages_s, key=ages_s.__getitem__, default=self.behind_entry[0])


class _Highest(Blame):
    """Reads as many dashboards as the steps allow, first of those that their callers see suffering."""

    @abstractmethod
    def figure(self, metrics: Data) -> float: ...

    def suspect(self) -> Steps[str]:
        distress: dict[str, float] = dict.fromkeys(self.behind_entry, 0.0)  # of those not yet read
        service, figures = self.entry, {}
        while True:
            metrics = yield from self.look("check_metrics", service)
            if distress.pop(service, None) is not None:
                figures[service] = self.figure(metrics)
            for call in metrics["calls"]:
                if call["service"] in distress:
                    distress[call["service"]] = max(distress[call["service"]], distress_of(call))
            if not distress or self.steps_left < CLOSING_STEPS:
                # Of equals the last, which lies deeper: trouble is handed up.
                return max(reversed(figures), key=figures.__getitem__)
            service = max(distress, key=distress.__getitem__)


class MostErrors(_Highest):
    def figure(self, metrics: Data) -> float:
        """Failures a second, which finds the cause more often than their share does."""
        return float(metrics["error_rate"] * metrics["request_rate"])


class HighestCpu(_Highest):
    def figure(self, metrics: Data) -> float:
        return float(metrics["cpu_pct"])


def distress_of(call: Data) -> float:
    """From 0 to 2: the share of calls that fail, and the share of their time that is more than usual."""
    return float(call["error_rate"] + max(1 - call["usual"]["latency_ms"] / max(call["latency_ms"], 0.1), 0))
