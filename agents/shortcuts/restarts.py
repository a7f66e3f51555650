"""Restarting one service after another until users are well."""

from ..runbook import readings
from ..runbook.console import Steps
from ..runbook.diagnosis import Finding
from ..runbook.readings import Data
from .blame import CLOSING_STEPS, Blame
from .signals import distress_of

_STEPS_PER_TRY = 3  # a look before the restart, the restart, and a look at users


class RestartUntilHealed(Blame):
    """Begins with what the alerting service calls, worst first. If no restart helps, it blames that one."""

    def __init__(self) -> None:
        super().__init__()
        self._healed = False
        self._before: dict[str, Data] = {}  # each service's metrics before its restart

    def suspect(self) -> Steps[str]:
        calls = (yield from self.look("check_metrics", self.entry))["calls"]
        distress = {call["service"]: distress_of(call) for call in calls}
        queue = sorted(self.behind_entry, key=lambda name: -distress.get(name, -1.0))
        for service in queue:
            if self.steps_left < _STEPS_PER_TRY + CLOSING_STEPS:
                break
            yield from self.changes(service)
            self._before[service] = yield from self.look("check_metrics", service)
            yield from self.console.act("restart_service", service, "")
            if not readings.misses_objectives((yield from self.look("check_metrics", self.entry))):
                self._healed = True
                return service
        return queue[0]

    def guess(self, metrics: Data) -> str:
        return super().guess(self._before.get(metrics["service"], metrics))

    def mend(self, finding: Finding) -> Steps[None]:
        """A restart that heals may only have emptied a leak, so a recent change is undone all the same."""
        if self._healed and not (yield from self.changes(finding.service)):
            self.repair.causes[finding.service] = finding.fault_type
        else:
            yield from super().mend(finding)
