"""Restarting one service after another until users are well."""

from ..runbook import readings
from ..runbook.readings import Data
from .blame import CLOSING_STEPS, Blame
from .script import Steps, action
from .signals import distress_of

_STEPS_PER_TRY = 3  # a look before the restart, the restart, and a look at users


class RestartUntilHealed(Blame):
    """Begins with what the alerting service calls, worst first. If no restart helps, it blames that one."""

    _healed = False

    def suspect(self) -> Steps[str]:
        calls = (yield from self.look("check_metrics", self.entry))["calls"]
        distress = {call["service"]: distress_of(call) for call in calls}
        queue = sorted(self.behind_entry, key=lambda name: -distress.get(name, -1.0))
        for service in queue:
            if self.steps_left < _STEPS_PER_TRY + CLOSING_STEPS - 1:
                break
            yield from self.changes(service)
            yield from self.look("check_metrics", service)
            yield action("restart_service", service)
            if not readings.is_unwell((yield action("check_metrics", self.entry))):
                self._healed = True
                return service
        return queue[0]

    def remedy(self, fault_type: str, changes: list[Data]) -> str | None:
        """A restart that heals may only have emptied a leak, so a recent change is undone all the same."""
        remedy = super().remedy(fault_type, changes)
        return None if self._healed and remedy == "restart_service" else remedy
