"""A cause as the runbook has come to see it, and how it explains that in a declaration."""

from typing import NamedTuple

from .console import Console
from .quotes import firing, listed


class Diagnosis(NamedTuple):
    service: str
    fault_type: str
    evidence: tuple[str, ...] = ()  # clauses, with their figures
    rivals: tuple[str, ...] = ()  # other fault types that have some of its signs
    trail: tuple[str, ...] = ()  # the services through which it was traced, from the one that alerted
    peer: str | None = None
    remedy: str = ""  # a sentence on what was done about it


def explanation(diagnosis: Diagnosis, console: Console) -> str:
    """What is wrong, what showed that, how it came to hurt users, and what was done."""
    service, fault_type, evidence, _, trail, peer, remedy = diagnosis
    page = console.pages.by_type.get(fault_type)
    sentences = [
        f"I declare {fault_type} in {service}.",
        f"In that fault, {page.summary[0].lower()}{page.summary[1:]}" if page and page.summary else "",
    ]
    if evidence:
        sentences.append(f"I saw that {', and that '.join(evidence)}.")
    if sufferers := [name for name in reversed(trail) if name != service]:
        if peer and service not in trail:
            sufferers = list(dict.fromkeys([peer, *sufferers]))
        sentences.append(f"The trouble spread from {service} to {', then '.join(sufferers)}.")
    return " ".join(filter(None, [*sentences, remedy or "It has had no remedy."]))


def outlook(console: Console) -> str:
    """It claims no recovery, which only the minutes after the declaration will show."""
    if console.alerts:
        return f"Still, {firing(console.alerts)}, so the repair may be incomplete or a cause may be missing."
    return "No alert is firing as I declare."


def false_alarm(console: Console) -> str:
    page = console.briefing["alerts"]
    return (
        f"At the page {firing(page)}, but no alert has fired since. A real fault in or behind "
        f"{listed(dict.fromkeys(alert['service'] for alert in page))} would have lasted, or have come back "
        "by now, so I declare a false alarm."
    )
