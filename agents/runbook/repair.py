"""Mending one cause: check what changed, undo it or apply its own remedy, and see to what it leaves."""

from . import diagnosis, readings, remedies
from .console import Console, Steps
from .diagnosis import Finding
from .readings import Data

MOST_SHEDS = 4


class Repair:
    def __init__(self, console: Console) -> None:
        self._console = console
        self.causes: dict[str, str] = {}  # service: fault type
        self.blocked: tuple[Finding, str] | None = None  # with the pipeline that failed to ship its rollback

    def mend(self, finding: Finding) -> Steps[None]:
        console, name = self._console, finding.service
        fault_type, kind = yield from self._name(finding)
        self.causes.setdefault(name, fault_type)
        changes = yield from self._changes(name, fault_type)
        if console.looks_at(name) < 2 or console.spare > 3:
            yield from console.look("read_logs", name, f"I hear what {name} says before I touch it.")
        if fault_type in ("cold_cache", "retry_storm"):
            yield from self._break_the_loop(finding, fault_type)
        elif fault_type == "thread_limit":
            yield from self._rescale(name, "Every pod needs threads for each other pod.")
            yield from console.act("restart_service", name, "The pods have to find each other anew.")
        else:
            action_type, why = remedies.remedy(fault_type, kind, changes, console.briefing["action_types"])
            shown = yield from console.act(
                action_type, name, f"This mends {fault_type} in {name} when {why}."
            )
            self.blocked = (finding, shown["blocked_by"]) if "blocked_by" in shown else None
            yield from self._clear_up(finding, fault_type)

    def declaration(self) -> dict[str, str]:
        """A type that the task does not have would cost a step, so any other stands in for it."""
        known = self._console.briefing["fault_types"]
        fault_types = ",".join(each if each in known else known[0] for each in self.causes.values())
        action = {"action_type": "declare_rca", "target": ",".join(self.causes) or "none"}
        return action | ({"fault_type": fault_types} if fault_types else {})

    def _name(self, finding: Finding) -> Steps[tuple[str, str]]:
        """The fault's exact type, and the kind of its service."""
        console, (name, fault_type, _) = self._console, finding
        metrics = console.seen("check_metrics", name)
        if not metrics and (console.looks_at(name) == 0 or not console.knows(fault_type)):
            metrics = yield from console.metrics(name, f"The trail leads to {name}. How is it doing?")
        kind = metrics["kind"] if metrics else "service"
        if fault_type == "lock_contention" and console.knows("deadlock"):
            shown = yield from console.look(
                "run_db_query", name, "Statements wait for locks. Do they also deadlock?"
            )
            fault_type = "deadlock" if shown.get("deadlocks_per_min") else fault_type
        elif fault_type == "chatty_caller" and kind == "job":
            fault_type = "runaway_job"
        elif (
            fault_type == "bad_payload" and metrics and "versions" in metrics and console.knows("reused_flag")
        ):
            fault_type = "reused_flag"
        return diagnosis.named(fault_type, kind, console.briefing["fault_types"]), kind

    def _changes(self, name: str, fault_type: str) -> Steps[list[Data]]:
        console, question = self._console, f"I suspect {fault_type} in {name}. Has it changed?"
        if console.can("list_changes"):
            return list((yield from console.look("list_changes", name, question))["changes"])
        release = (yield from console.look("check_health", name, question))["release"]
        return [{"kind": "release", "age_s": release["age_s"]}] if release["previous"] else []

    def _break_the_loop(self, finding: Finding, fault_type: str) -> Steps[None]:
        """An overload that feeds itself ends only when the load is well below what can be served."""
        console = self._console
        sender = finding.victim or finding.service if fault_type == "cold_cache" else finding.service
        for _ in range(MOST_SHEDS):
            yield from console.act(
                "shed_load", sender, "The overload feeds itself, so I cut the load under it."
            )
            metrics = yield from console.metrics(sender, "Do its calls get through now?")
            if not any(
                call["error_rate"] > 0.2
                and readings.amplification(call, metrics) > 0.02
                and readings.is_slow(call)
                for call in metrics["calls"]
            ):
                break
        yield from console.act("restore_load", sender, "The loop is broken, so the load can come back.")

    def _rescale(self, name: str, why: str) -> Steps[None]:
        health = yield from self._console.look(
            "check_health", name, f"Does {name} have its usual number of pods?"
        )
        if health["replicas"] != (usual := health["usual_replicas"]):
            yield from self._console.act(
                "scale_service", name, f"{why} I go back to {usual}.", replicas=str(usual)
            )

    def _clear_up(self, finding: Finding, fault_type: str) -> Steps[None]:
        """What a fault has left in another service, or in its own back-off."""
        if fault_type in ("poison_data", "crashing_message"):
            yield from self._console.act(
                "restart_service", finding.victim or finding.service, "Its pods are backing off."
            )
        elif fault_type == "lossy_downscaling" and finding.victim:
            yield from self._rescale(finding.victim, "The autoscaler took its pods away.")
