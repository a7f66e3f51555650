"""The rule-based judge: a mark and a sentence on each step of a finished episode, apart from its score."""

from typing import NamedTuple

from incident_env.catalog.actions import ACTION_TYPES, ALL
from incident_env.catalog.vocabulary import Status
from incident_env.episode.actions import Action, Unreadable
from incident_env.episode.records import ObjectCause, Result
from incident_env.episode.transition import Gist, Transition
from incident_env.rules import table
from incident_env.rules.ledger import Event

Health = dict[str, Status]
_Looks = dict[str, set[str]]  # the kinds that each target has had


class Verdict(NamedTuple):
    score: float
    feedback: str


class Played(NamedTuple):
    action: Action | Unreadable
    transition: Transition
    event: Event
    health: Health  # after it


def judge(played: list[Played], first_health: Health, result: Result) -> list[Verdict]:
    verdicts = []
    looks: _Looks = {}
    remedied = False
    healths = [first_health, *(step.health for step in played)]
    for (action, transition, event, _), before in zip(played, healths, strict=False):
        if isinstance(action, Unreadable):
            verdicts.append(Verdict(0.0, f"Wasted a step: {action.reason}."))
        elif (gist := transition.gist) and event != Event.WAITED:
            verdicts.append(_command(gist, event, looks, remedied))
            remedied |= bool(gist.remedies)
            for target, kind in gist.looks:
                looks.setdefault(target, set()).add(kind)
        elif event == Event.INVALID:
            verdicts.append(Verdict(0.0, "Wasted a step on an action that cannot be played."))
        elif event == Event.DECLARED:
            verdicts.append(_declaration(result))
        elif event == Event.WAITED:
            verdicts.append(
                Verdict(0.6, "Gave a remedy time.") if remedied else Verdict(0.1, "Waited while users hurt.")
            )
        elif ACTION_TYPES[action.action_type].role == "look":
            looks.setdefault(action.target, set()).add(action.action_type)
            verdicts.append(_look(action.target, event, before.get(action.target) != "healthy", remedied))
        else:
            remedied = True
            verdicts.append(_remedy(action.target, event, looks))
    if played[-1].event != Event.DECLARED:
        verdicts[-1] = Verdict(0.0, "Spent the last step without declaring a cause, which scores nothing.")
    return verdicts


def judge_raw(played: list[Played], result: Result) -> list[Verdict]:
    """A raw task counts no looks, so a step is marked by whether it came upon the object at fault."""
    names = [cause.object.rpartition("/")[2] for cause in result.causes if isinstance(cause, ObjectCause)]
    verdicts = []
    for action, transition, event, _ in played:
        if isinstance(action, Unreadable) or event == Event.INVALID:
            verdicts.append(Verdict(0.0, "Wasted a step on an action that failed."))
        elif event == Event.DECLARED:
            verdicts.append(_declaration(result))
        elif event == Event.WAITED:
            verdicts.append(Verdict(0.4, "Let time pass."))
        elif event == Event.RELIEF:
            verdicts.append(Verdict(result.care * (0.3 + 0.7 * result.recovered), "Changed the cluster."))
        elif any(name in action.command or name in transition.message for name in names):
            verdicts.append(Verdict(0.7, "This command asked about the object at fault, or showed it."))
        else:
            verdicts.append(Verdict(0.4, "This command showed nothing of an object at fault."))
    if played[-1].event != Event.DECLARED:
        verdicts[-1] = Verdict(0.0, "Spent the last step without declaring a cause, which scores nothing.")
    return verdicts


def _command(gist: Gist, event: Event, looks: _Looks, remedied: bool) -> Verdict:
    if gist.remedies:
        return min(_remedy(target, each, looks) for target, each in gist.remedies)
    if event == Event.INVALID:
        return Verdict(0.0, "Wasted a step on a command that failed.")
    if not gist.looks:
        return Verdict(0.3, "This command showed nothing of any service's state.")
    shown = " and ".join(dict.fromkeys("many services" if name == ALL else name for name, _ in gist.looks))
    if event == Event.NO_SIGNAL and not remedied:
        return Verdict(0.4, f"This look at {shown} gave no new evidence on a cause.")
    return _look(shown, event, True, remedied)


def _look(target: str, event: Event, unwell: bool, remedied: bool) -> Verdict:
    if event == Event.EVIDENCE:
        return Verdict(1.0, f"Gathered a new kind of evidence on a cause, by looking at {target}.")
    if event == Event.WEAK_SIGNAL:
        return Verdict(0.7, f"Sound triage: this look at {target} narrows the search, but proves little.")
    if event == Event.REPEAT:
        return Verdict(0.1, f"Repeated a look at {target} though nothing had been changed since.")
    if remedied:
        return Verdict(0.6, f"Checked on {target} after a remedy.")
    if unwell:
        return Verdict(0.5, f"{target} was in trouble, so it was worth a look, but this showed no cause.")
    return Verdict(0.2, f"{target} was healthy, so this look found nothing.")


def _remedy(target: str, event: Event, looks: _Looks) -> Verdict:
    if event == Event.WRONG_SERVICE:
        return Verdict(0.0, f"Disturbed {target}, which was not a cause.")
    if event == Event.RELIEF:
        return Verdict(0.6, f"A fair way to manage the load on {target}, though it cleared no cause.")
    if event != Event.CLEARED:
        return Verdict(0.2, f"{target} was the right service, but this remedy cleared nothing.")
    own = looks.get(target, set())
    if len(own) + bool(looks.get(ALL, set()) - own) < table.KINDS_OF_LOOK:
        return Verdict(0.6, f"Cleared the cause in {target}, but had hardly looked at it first.")
    return Verdict(1.0, f"Cleared the cause in {target}, on good evidence.")


def _declaration(result: Result) -> Verdict:
    causes = " and ".join(
        f"{cause.fault_type} in {getattr(cause, 'object', cause.service)}" for cause in result.causes
    )
    truth = f"the cause was {causes}" if causes else "it was a false alarm"
    how = "Right" if result.rca_correct else "Partly right" if result.found else "Wrong"
    is_raw = any(isinstance(cause, ObjectCause) for cause in result.causes)
    lapse = "damage cost care" if is_raw else "thin evidence or needless remedies cost care"
    flaws = [
        *(["the system had not recovered"] if not result.recovered else []),
        *([lapse] if result.care < 1 else []),
        *(["it came late"] if result.pace < 1 else []),
    ]
    remarks = f" {'; '.join(flaws).capitalize()}." if flaws else ""
    return Verdict(result.score, f"{how}: {truth}.{remarks}")
