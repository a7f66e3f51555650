"""Mending one cause: look it up, check what changed, and apply the likeliest remedy."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from . import readings, remedies
from .console import Console, Steps
from .diagnosis import Diagnosis
from .meanings import claims, evidence
from .pages import Finding
from .quotes import listed
from .readings import Data

MOST_SHEDS = 4
_MOST_RIVALS = 2


class Plan(NamedTuple):
    finding: Finding
    diagnosis: Diagnosis
    place: int  # among the remedies of its page
    why: str
    fallback: str | None  # the remedy to try next

    @property
    def fault_type(self) -> str:
        return self.diagnosis.fault_type


def declaring(causes: Mapping[str, str]) -> dict[str, str]:
    action = {"action_type": "declare_rca", "target": ",".join(causes) or "none"}
    return action | ({"fault_type": ",".join(causes.values())} if causes else {})


class Repair:
    def __init__(self, console: Console) -> None:
        self._console = console
        self.causes: dict[str, str] = {}  # service: fault type
        self.diagnoses: dict[str, Diagnosis] = {}  # of those
        self.suspect: Diagnosis | None = None  # the latest, whether or not it has had a remedy
        self.mending: Diagnosis | None = None  # the latest for which a remedy has been chosen
        self.unexplained: str | None = None  # the first suspect that no page fitted
        self.tried: set[tuple[str, str]] = set()  # each a service and an action

    def plan(self, finding: Finding, trail: Sequence[str] = ()) -> Steps[Plan | None]:
        """Takes the looks that a remedy needs. None if no page fits, or all its remedies have been tried."""
        console, name = self._console, finding.service
        if not (diagnosis := (yield from self._identify(finding))):
            console.note("No fault type that I know has those signs.")
            self.unexplained = self.unexplained or name
            return None
        diagnosis = self.suspect = diagnosis._replace(trail=tuple(trail))
        fault_type, page = diagnosis.fault_type, console.pages.by_type[diagnosis.fault_type]
        changes = (console.seen("list_changes", name) or {}).get("changes", [])
        if remedies.needs_changes(page):
            choices = listed(
                filter(console.can, dict.fromkeys(remedy.action for remedy in page.remedies)), "or"
            )
            changes = yield from self.changes(
                name, f"Its remedy is {choices}, depending on what brought it about."
            )
        elif console.looks_at(name) < 2:
            changes = yield from self.changes(name, "One kind of look is too little to act on.")
        if console.looks_at(name) < 2 or (console.spare > 3 and not self.tried):
            reason = (
                f"I suspect {fault_type} in {name}. Before I touch it, its logs will show how the trouble "
                "looks from inside."
            )
            yield from console.look("read_logs", name, reason)
        ranked = [
            (place, page.remedies[place].action, why)
            for place, why in remedies.ranked(console.pages, fault_type, changes)
        ]
        untried = [each for each in ranked if console.can(each[1]) and (name, each[1]) not in self.tried]
        if spent := [action_type for _, action_type, _ in ranked if (name, action_type) in self.tried]:
            console.note(f"{name} has had {listed(spent)} already, and that did not end it.")
        if not untried:
            return None
        return Plan(finding, diagnosis, untried[0][0], untried[0][2], untried[1][1] if untried[1:] else None)

    def carry_out(self, plan: Plan) -> Steps[str | None]:
        """Returns the pipeline that has failed to ship its rollback, if one has."""
        (name, _, peer, _), page = plan.finding, self._console.pages.by_type[plan.fault_type]
        self.mending = plan.diagnosis
        done: list[str] = []
        for remedy in (page.remedies[plan.place], *page.afterwards):
            target = peer if remedy.to == "peer" and peer else name
            deed = f"{remedy.action} on {target}"
            shown = yield from self._apply(
                remedy.action, target, _purpose(plan, deed, done), remedy.usual_replicas
            )
            if "blocked_by" in shown:
                self.blame(plan.diagnosis)
                return str(shown["blocked_by"])
            done += [deed] if shown else []
            self.blame(
                plan.diagnosis._replace(
                    remedy=f"{plan.why} The remedy was {listed(done)}.".strip() if done else ""
                )
            )
        self.tried.add((name, page.remedies[plan.place].action))
        return None

    def blame(self, diagnosis: Diagnosis) -> None:
        self.causes[diagnosis.service], self.diagnoses[diagnosis.service] = diagnosis.fault_type, diagnosis

    def declaration(self) -> dict[str, str]:
        """A service that is right under the wrong fault type earns more than no answer."""
        any_type = self._console.briefing["fault_types"][0]
        return declaring(self.causes or ({self.unexplained: any_type} if self.unexplained else {}))

    def _identify(self, finding: Finding) -> Steps[Diagnosis | None]:
        """The fault type whose page fits best. Where several fit alike, what was said and changed decides."""
        console, name = self._console, finding.service
        console.conclude(listed(claims(finding)))
        if name not in console.kinds or not console.looks_at(name):
            reason = (
                f"That makes {name} the suspect. Its dashboard will show what kind of service it is, and "
                "how it is doing."
            )
            yield from console.metrics(name, reason)
        finding = finding._replace(signs=(*finding.signs, *(yield from self._further_signs(finding))))
        if not (best := console.pages.best(finding, console.kinds)):
            return None
        fault_type, shown = best[0], tuple(evidence(finding, console))
        rivals = [each for each in console.pages.fitting(finding, console.kinds) if each not in best]
        if len(best) > 1:
            changes = yield from self.changes(name, f"That fits {listed(best)} alike.")
            said = finding.messages, [change.get("summary", "") for change in changes]
            fault_type = max(best, key=lambda each: [console.pages.suspicion(each, texts) for texts in said])
            rivals = [each for each in best if each != fault_type]
            if any(console.pages.suspicion(fault_type, texts) for texts in said):
                console.note(f"Those words speak more of {fault_type} than of {listed(rivals, 'or')}.")
            else:
                console.note(f"Nothing tells {fault_type} from {listed(rivals, 'or')}, so I take the first.")
        else:
            rather = f" rather than {listed(rivals[:_MOST_RIVALS], 'or')}" if rivals else ""
            console.note(f"The signs point to {fault_type} in {name}{rather}.")
        return Diagnosis(name, fault_type, shown, tuple(rivals), peer=finding.peer)

    def changes(self, name: str, doubt: str = "") -> Steps[list[Data]]:
        console = self._console
        if console.can("list_changes"):
            reason = (
                f"{doubt} The changes of {name} will show whether a release, a config change or neither is "
                "behind it."
            )
            return list((yield from console.look("list_changes", name, reason))["changes"])
        reason = f"{doubt} The health of {name} will show whether it has a release to take back."
        release = (yield from console.look("check_health", name, reason))["release"]
        return [{"kind": "release", "age_s": release["age_s"]}] if release["previous"] else []

    def _further_signs(self, finding: Finding) -> Steps[list[str]]:
        """Those that take a look of their own, which is spent only if some page asks for them."""
        console, name, first = self._console, finding.service, finding.signs[0]

        def purpose(sign: str, question: str) -> str:
            candidates = listed(console.pages.having(first, sign), "or")
            return f"It could be {candidates}. {question}, which would speak for that."

        shown: dict[str, object] = {}
        if console.pages.mention(first, "deadlocks") and console.kinds[name] == "database":
            reason = purpose("deadlocks", f"A query will show whether the statements of {name} also deadlock")
            query = yield from console.look("run_db_query", name, reason)
            shown["deadlocks"] = query.get("deadlocks_per_min", 0) > 10
        if console.pages.mention(first, "more_pods"):
            reason = purpose(
                "more_pods", f"The health of {name} will show whether it has more pods than usual"
            )
            health = yield from console.look("check_health", name, reason)
            shown["more_pods"] = health["replicas"] > health["usual_replicas"]
        if console.pages.mention(first, "mixed_versions"):
            reason = purpose(
                "mixed_versions", f"The dashboard of {name} will show whether it runs several versions"
            )
            shown["mixed_versions"] = "versions" in (yield from console.metrics(name, reason))
        return [sign for sign, is_shown in shown.items() if is_shown]

    def _apply(self, action_type: str, name: str, reason: str, usual_replicas: bool) -> Steps[Data]:
        console = self._console
        if not console.can(action_type):
            return {}
        if action_type == "shed_load":
            return (yield from self._break_the_loop(name))
        if not usual_replicas:
            return (yield from console.act(action_type, name, reason))
        question = (
            f"The repair needs {name} at its usual number of pods, and its health will show whether it is."
        )
        health = yield from console.look("check_health", name, question)
        if health["replicas"] == (usual := health["usual_replicas"]):
            return {}
        return (yield from console.act(action_type, name, reason, replicas=str(usual)))

    def _break_the_loop(self, sender: str) -> Steps[Data]:
        """An overload that feeds itself ends only when the load is well below what can be served."""
        console = self._console
        for _ in range(MOST_SHEDS):
            yield from console.act(
                "shed_load",
                sender,
                f"An overload like this feeds itself, so it ends only once {sender} sends well under what "
                "can be served. I halve what it lets in.",
            )
            metrics = yield from console.metrics(
                sender,
                f"Either the loop is broken or the load is still too high. If the calls of {sender} get "
                "through now, it is broken.",
            )
            if not any(
                readings.rise(call, "error_rate") > 0.2
                and readings.amplification(call, metrics) > 0.02
                and readings.is_slow(call)
                for call in metrics["calls"]
            ):
                break
        reason = (
            f"Shed requests fail too, so I restore the load of {sender}. If the loop is broken, it will "
            "stay well."
        )
        return (yield from console.act("restore_load", sender, reason))


def _purpose(plan: Plan, deed: str, done: list[str]) -> str:
    if done:
        return f"That alone does not complete the repair of {plan.fault_type}, which also needs {deed}."
    otherwise = f"{plan.fallback} is next" if plan.fallback else "I will look again"
    expectation = f"If this is {plan.fault_type}, {deed} will remove it. If the signs stay, {otherwise}."
    return f"{plan.why} {expectation}".strip()
