"""What the shortcuts share: all but the choice of a service is done as well as the runbook would do it."""

from abc import abstractmethod

from ..runbook import diagnosis
from ..runbook.readings import Data
from .guess import hidden_fault, shown_fault
from .script import Script, Steps, action

CLOSING_STEPS = 4  # two kinds of look, the remedy and the declaration


class Blame(Script):
    """Picks a service, looks at it in two ways, applies the likeliest remedy and declares it."""

    @abstractmethod
    def suspect(self) -> Steps[str]:
        """The shortcut itself. It must leave `CLOSING_STEPS`, less any of those looks that it has taken."""

    def run(self) -> Steps[None]:
        if self.steps_left <= CLOSING_STEPS:  # too few to look for anyone
            yield from self.declare(self.behind_entry[0], hidden_fault(self.briefing))
        service = yield from self.suspect()
        metrics = yield from self.look("check_metrics", service)
        changes = yield from self.changes(service)
        fault_type = self.guess(metrics)
        if fault_type == "lock_contention" and self.steps_left > 2 and self.can("run_db_query"):
            shown = yield from self.look("run_db_query", service)
            fault_type = "deadlock" if shown.get("deadlocks_per_min") else fault_type
        if remedy := self.remedy(fault_type, changes):
            yield action(remedy, service)
        yield from self.declare(service, fault_type)

    def guess(self, metrics: Data) -> str:
        return shown_fault(metrics) or hidden_fault(self.briefing)

    def remedy(self, fault_type: str, changes: list[Data]) -> str | None:
        return diagnosis.remedy(fault_type, changes, self.briefing["action_types"])[0]

    def changes(self, service: str) -> Steps[list[Data]]:
        """The service's changes, latest first. One look at the whole log counts for every service."""
        if self.can("list_changes"):
            shown = yield from self.look("list_changes", "all")
            return [change for change in shown["changes"] if change["service"] == service]
        release = (yield from self.look("check_health", service))["release"]
        change = {"service": service, "kind": "release", "age_s": release["age_s"]}
        return [change] if release["previous"] else []

    def declare(self, service: str, fault_type: str) -> Steps[None]:
        known = self.briefing["fault_types"]  # a type that the task does not have would cost a step
        yield action("declare_rca", service) | {"fault_type": fault_type if fault_type in known else known[0]}
