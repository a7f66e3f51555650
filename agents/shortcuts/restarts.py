"""Restarting one service after another until users are well."""

from ..runbook.console import Steps
from ..runbook.readings import Data
from .blame import CLOSING_STEPS, Blame
from .guess import Signs
from .signals import distress_of

_STEPS_PER_TRY = 3  # two looks and the restart, after which the alerts say whether users are well


class RestartUntilHealed(Blame):
    """Begins with what the alerting service calls, worst first. If no restart helps, it blames that one."""

    _healed: Data | None = None  # that service's metrics before its restart

    def suspect(self) -> Steps[str]:
        calls = (yield from self.look("check_metrics", self.entry))["calls"]
        distress = {call["service"]: distress_of(call) for call in calls}
        queue = sorted(self.behind_entry, key=lambda name: -distress.get(name, -1.0))
        for service in queue:
            if self.steps_left < _STEPS_PER_TRY + CLOSING_STEPS:
                break
            yield from self.look("check_health", service)
            before = yield from self.look("check_metrics", service)
            yield from self.console.act("restart_service", service, "")
            if not self.console.alerts:
                self._healed, self.applied = before, "restart_service"
                return service
        return queue[0]

    def guess(self, metrics: Data) -> Signs:
        return super().guess(self._healed or metrics)
