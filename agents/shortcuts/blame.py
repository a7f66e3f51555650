"""What the shortcuts share: all but the choice of a service is done by the runbook's own rules."""

from abc import abstractmethod
from functools import cached_property

from ..runbook import readings, signs
from ..runbook.console import Step, Steps
from ..runbook.pages import Finding
from ..runbook.readings import Data
from ..runbook.repair import Repair
from .guess import Signs, burden, hidden_signs, shown_signs
from .script import Script

CLOSING_STEPS = 4  # two kinds of look, the remedy and the declaration
_QUIET = ("cache", "runner", "consumer")  # whose callers notice nothing when they are burdened


class Blame(Script):
    """Picks a service, looks at it in two ways, applies the likeliest remedy and declares it."""

    applied: str | None = None  # a remedy that the suspect has had already
    _suspect: str | None = None

    @cached_property
    def repair(self) -> Repair:
        return Repair(self.console)

    @abstractmethod
    def suspect(self) -> Steps[str]:
        """The shortcut itself. It must leave `CLOSING_STEPS`, less any of those looks that it has taken."""

    def run(self) -> Steps[None]:
        if self.steps_left > CLOSING_STEPS:
            self._suspect = yield from self.suspect()
            metrics = yield from self.look("check_metrics", self._suspect)
            yield from self.mend((yield from self._diagnose(metrics)))
            if readings.is_behind(metrics) and self.steps_left > 2:
                yield from self.console.act("scale_service", metrics["service"], "")
        yield Step(self.last_word(), "")

    def last_word(self) -> dict[str, str]:
        if not self.repair.causes:  # It has had too few steps, or no page fits.
            self.repair.causes[self._suspect or self.behind_entry[0]] = self.briefing["fault_types"][0]
        return self.repair.declaration()

    def guess(self, metrics: Data) -> Signs:
        shown = shown_signs(metrics)
        return shown if shown and self.console.pages.mention(shown[0]) else self.hidden(metrics)

    def hidden(self, metrics: Data) -> Signs:
        users_wait = any("latency" in alert["summary"] for alert in self.briefing["alerts"])
        return hidden_signs(self.console.pages, metrics["kind"], users_wait)

    def mend(self, finding: Finding) -> Steps[None]:
        if plan := (yield from self.repair.plan(finding)):
            self.repair.causes[finding.service] = plan.fault_type
            if self.console.pages.by_type[plan.fault_type].remedies[plan.place].action != self.applied:
                yield from self.repair.carry_out(plan)

    def changes(self, service: str) -> Steps[list[Data]]:
        """The service's changes, latest first. One look at the whole log counts for every service."""
        if not self.console.can("list_changes"):
            return (yield from self.repair.changes(service))
        log = (yield from self.look("list_changes", "all"))["changes"]
        return [change for change in log if change["service"] == service]

    def _confession(self, metrics: Data) -> Steps[Finding | None]:
        """A change that plainly describes a burden on some kind of service that this one calls."""
        name, pages = metrics["service"], self.console.pages
        if not self.console.can("list_changes"):
            return None
        for change in (yield from self.look("list_changes", name))["changes"]:
            for fault_type, page in pages.by_type.items():
                peers = [call for call in metrics["calls"] if call["kind"] in page.peer_kinds]
                peers = [call for call in peers if call["kind"] in _QUIET or readings.is_unwell(call)]
                if peers and pages.suspicion(fault_type, [change["summary"]]) >= 1:
                    return Finding(name, tuple(page.signs), max(peers, key=readings.failures)["service"])
        return None

    def _diagnose(self, metrics: Data) -> Steps[Finding]:
        """One more look, where that would say more than the service's own dashboard."""
        name = metrics["service"]
        finding = Finding(name, self.guess(metrics))
        if self.steps_left <= CLOSING_STEPS - 1:
            return finding
        if "cache_misses" in finding.signs and self.console.can("list_clients"):
            clients = (yield from self.look("list_clients", name))["clients"]
            return finding._replace(peer=max(clients, key=lambda row: row["request_rate"])["service"])
        if "redelivery" in finding.signs and self.console.can("describe_group"):
            return Finding(name, (signs.group_sign((yield from self.look("describe_group", name))),))
        if signs.own_signs(metrics):
            return finding
        if metrics["kind"] == "pipeline":
            stopped = signs.stopped_runs((yield from self.look("list_runs", name)))
            if stopped and stopped.service == name and readings.is_unwell(metrics):
                return stopped
        return (yield from self._burden(metrics)) or (yield from self._confession(metrics)) or finding

    def _burden(self, metrics: Data) -> Steps[Finding | None]:
        unwell = readings.explaining_calls(metrics) or list(filter(readings.is_unwell, metrics["calls"]))
        if not unwell or readings.is_behind(metrics):
            return None
        victim = yield from self.look("check_metrics", unwell[0]["service"])
        shown = burden(metrics, victim, self.console.pages) or shown_signs(metrics)
        return Finding(metrics["service"], shown, victim["service"]) if shown else None
