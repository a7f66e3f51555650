"""Mending one cause: look it up, check what changed, and apply the likeliest remedy."""

from typing import NamedTuple

from . import readings, remedies
from .console import Console, Steps
from .pages import Finding
from .readings import Data

MOST_SHEDS = 4


class Plan(NamedTuple):
    finding: Finding
    fault_type: str
    place: int  # among the remedies of its page
    why: str


class Repair:
    def __init__(self, console: Console) -> None:
        self._console = console
        self.causes: dict[str, str] = {}  # service: fault type
        self._unexplained: str | None = None  # the first suspect that no page fitted
        self._tried: set[tuple[str, str]] = set()  # each a service and an action

    def plan(self, finding: Finding) -> Steps[Plan | None]:
        """Takes the looks that a remedy needs. None if no page fits, or all its remedies have been tried."""
        console, name = self._console, finding.service
        if not (fault_type := (yield from self._identify(finding))):
            self._unexplained = self._unexplained or name
            return None
        page = console.pages.by_type[fault_type]
        worthwhile = remedies.needs_changes(page) or console.looks_at(name) < 2
        changes = (yield from self.changes(name)) if worthwhile else []
        if console.looks_at(name) < 2 or (console.spare > 3 and not self._tried):
            yield from console.look("read_logs", name, f"I hear what {name} says before I touch it.")
        for place, why in remedies.ranked(console.pages, fault_type, changes):
            action_type = page.remedies[place].action
            if console.can(action_type) and (name, action_type) not in self._tried:
                return Plan(finding, fault_type, place, why)
        return None

    def carry_out(self, plan: Plan) -> Steps[str | None]:
        """Returns the pipeline that has failed to ship its rollback, if one has."""
        (name, _, peer, _), page = plan.finding, self._console.pages.by_type[plan.fault_type]
        self.causes[name] = plan.fault_type
        reason = f"This is the remedy for {plan.fault_type} in {name} when {plan.why}."
        for remedy in (page.remedies[plan.place], *page.afterwards):
            target = peer if remedy.to == "peer" and peer else name
            shown = yield from self._apply(remedy.action, target, reason, remedy.usual_replicas)
            if "blocked_by" in shown:
                return str(shown["blocked_by"])
            reason = f"The repair of {plan.fault_type} needs this too."
        self._tried.add((name, page.remedies[plan.place].action))
        return None

    def declaration(self) -> dict[str, str]:
        """A service that is right under the wrong fault type earns more than no answer."""
        causes, any_type = self.causes, self._console.briefing["fault_types"][0]
        causes = causes or ({self._unexplained: any_type} if self._unexplained else {})
        action = {"action_type": "declare_rca", "target": ",".join(causes) or "none"}
        return action | ({"fault_type": ",".join(causes.values())} if causes else {})

    def _identify(self, finding: Finding) -> Steps[str | None]:
        """The fault type whose page fits best. Where several fit alike, what was said and changed decides."""
        console, name = self._console, finding.service
        if name not in console.kinds or not console.looks_at(name):
            yield from console.metrics(name, f"The trail leads to {name}. How is it doing?")
        further = yield from self._further_signs(finding)
        best = console.pages.best(finding._replace(signs=(*finding.signs, *further)), console.kinds)
        if len(best) < 2:
            return next(iter(best), None)
        summaries = [change.get("summary", "") for change in (yield from self.changes(name))]
        return max(
            best,
            key=lambda each: [console.pages.suspicion(each, said) for said in (finding.messages, summaries)],
        )

    def changes(self, name: str) -> Steps[list[Data]]:
        console, question = self._console, f"I suspect {name}. What has changed there?"
        if console.can("list_changes"):
            return list((yield from console.look("list_changes", name, question))["changes"])
        release = (yield from console.look("check_health", name, question))["release"]
        return [{"kind": "release", "age_s": release["age_s"]}] if release["previous"] else []

    def _further_signs(self, finding: Finding) -> Steps[list[str]]:
        """Those that take a look of their own, which is spent only if some page asks for them."""
        console, name, first = self._console, finding.service, finding.signs[0]
        shown: dict[str, object] = {}
        if console.pages.mention(first, "deadlocks") and console.kinds[name] == "database":
            query = yield from console.look("run_db_query", name, "Do its statements also deadlock?")
            shown["deadlocks"] = query.get("deadlocks_per_min", 0) > 10
        if console.pages.mention(first, "more_pods"):
            health = yield from self._health(name)
            shown["more_pods"] = health["replicas"] > health["usual_replicas"]
        if console.pages.mention(first, "mixed_versions"):
            metrics = yield from console.metrics(name, f"Do all pods of {name} run the same version?")
            shown["mixed_versions"] = "versions" in metrics
        return [sign for sign, is_shown in shown.items() if is_shown]

    def _apply(self, action_type: str, name: str, reason: str, usual_replicas: bool) -> Steps[Data]:
        console = self._console
        if not console.can(action_type):
            return {}
        if action_type == "shed_load":
            return (yield from self._break_the_loop(name))
        if not usual_replicas:
            return (yield from console.act(action_type, name, reason))
        health = yield from self._health(name)
        if health["replicas"] == (usual := health["usual_replicas"]):
            return {}
        return (yield from console.act(action_type, name, reason, replicas=str(usual)))

    def _health(self, name: str) -> Steps[Data]:
        return self._console.look("check_health", name, f"Does {name} have its usual number of pods?")

    def _break_the_loop(self, sender: str) -> Steps[Data]:
        """An overload that feeds itself ends only when the load is well below what can be served."""
        console = self._console
        for _ in range(MOST_SHEDS):
            yield from console.act(
                "shed_load", sender, "The overload feeds itself, so I cut the load under it."
            )
            metrics = yield from console.metrics(sender, "Do its calls get through now?")
            if not any(
                readings.rise(call, "error_rate") > 0.2
                and readings.amplification(call, metrics) > 0.02
                and readings.is_slow(call)
                for call in metrics["calls"]
            ):
                break
        return (
            yield from console.act("restore_load", sender, "The loop is broken, so the load can come back.")
        )
