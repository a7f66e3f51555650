"""Mistakes that would tempt a person in the runbook's place, each with the reasoning that leads to it.

They quote what the right step quotes and are about as long, so that only the argument tells them from it.
"""

from collections.abc import Iterator

from . import readings
from .console import Console, Step, is_a_look
from .diagnosis import Diagnosis, explanation
from .repair import Repair, declaring


def tempting(console: Console, repair: Repair, trail: list[str], right: Step) -> list[Step]:
    steps = [
        *_looks(console, trail),
        *_remedies(console, repair, trail, right),
        *_declarations(console, repair, trail, right),
    ]
    if console.can("wait") and console.alerts and not repair.causes:
        reason = (
            "Trouble of this kind is often a passing spike, and a remedy could make it worse. Either it is "
            "a real fault or it will end by itself. Waiting will tell which, at no risk."
        )
        steps.append(_step("wait", "", reason))
    return [step for step in steps if step.action != right.action and console.can(step.action["action_type"])]


def _step(action_type: str, target: str, reason: str) -> Step:
    return Step({"action_type": action_type, "target": target}, reason)


def _looks(console: Console, trail: list[str]) -> Iterator[Step]:
    here = trail[-1] if trail else console.briefing["alerts"][0]["service"]
    metrics = console.seen("check_metrics", here)
    unseen = [call for call in (metrics["calls"] if metrics else ()) if not console.looks_at(call["service"])]
    if loudest := max(filter(readings.is_failing, unseen), key=lambda call: call["error_rate"], default=None):
        name = loudest["service"]
        reason = (
            f"Of the calls that I have not followed, that to {name} has the highest error rate, and the "
            f"loudest service is usually the cause, whether or not {here} needs it. If the figures of "
            f"{name} are bad too, that will settle it."
        )
        yield _step("check_metrics", name, reason)
    if stranger := next(
        (name for name in console.briefing["services"] if not console.looks_at(name) and name != here), None
    ):
        reason = (
            f"Any of the services could be the cause, and I have not yet seen {stranger}. Going through "
            f"the list in order will miss nothing. Its health will show whether {stranger} is the one."
        )
        yield _step("check_health", stranger, reason)
    if metrics:
        reason = (
            f"One reading of {here} may be chance. Either those figures are real or they were a blip, "
            "and reading the same dashboard again will tell which before I go on."
        )
        yield _step("check_metrics", here, reason)


def _remedies(console: Console, repair: Repair, trail: list[str], right: Step) -> Iterator[Step]:
    suspect = repair.suspect
    if suspect and suspect.service in repair.causes and not console.alerts:
        reason = (
            f"Something of the {suspect.fault_type} may be left in the pods of {suspect.service}, and "
            "it could bring the alert back. A restart cannot hurt, and will make sure that they are clean."
        )
        yield _step("restart_service", suspect.service, reason)
    elif victim := (suspect and suspect.peer) or (trail[-1] if trail else None):
        reason = (
            f"{victim} is where the figures are bad, so the fault must be in {victim} itself. A restart "
            "clears most faults and is quicker than looking further. If the alerts end, that was the cause."
        )
        yield _step("restart_service", victim, reason)
    if not suspect or is_a_look(right.action["action_type"]) or right.action["target"] != suspect.service:
        return
    for remedy in console.pages.by_type[suspect.fault_type].remedies:
        reason = (
            f"This is {suspect.fault_type} in {suspect.service}, and {remedy.action} is a remedy for that. "
            "What brought it about need not matter, since I can try the remedies one after another. If the "
            "alerts go on, I will try the next."
        )
        yield _step(remedy.action, suspect.service, reason)


def _declarations(console: Console, repair: Repair, trail: list[str], right: Step) -> Iterator[Step]:
    suspect = repair.suspect
    if right.action["action_type"] != "declare_rca":
        if suspect and suspect.service not in repair.causes:
            reason = f"{explanation(suspect, console)} Naming the cause is what counts, so I stop here."
            yield Step(declaring({**repair.causes, suspect.service: suspect.fault_type}), reason)
        if not (console.alerts or repair.causes):
            reason = (
                "No alert is firing at this moment, so whatever caused the page has passed. A fault does "
                "not come and go, and there is no need to watch any longer. I declare a false alarm."
            )
            yield Step(declaring({}), reason)
        return
    for service, diagnosis in repair.diagnoses.items():
        others = {name: fault_type for name, fault_type in repair.causes.items() if name != service}
        for wrong, argument in _misreadings(diagnosis):
            if wrong.service not in others:
                reason = f"{argument} {explanation(wrong, console)}"
                yield Step(declaring({**others, wrong.service: wrong.fault_type}), reason)


def _misreadings(diagnosis: Diagnosis) -> Iterator[tuple[Diagnosis, str]]:
    for rival in diagnosis.rivals[:1]:
        yield diagnosis._replace(fault_type=rival), f"{rival} has such signs too, and it came to mind first."
    victims = [
        name for name in (diagnosis.peer, *reversed(diagnosis.trail)) if name and name != diagnosis.service
    ]
    for victim in victims[:1]:
        yield (
            diagnosis._replace(service=victim, trail=()),
            f"{victim} is what suffered, so the fault is its own.",
        )
