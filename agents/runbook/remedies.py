"""Which of a page's remedies to try first, given a service's changes."""

from collections.abc import Iterable

from incident_env import RunbookPage

from .pages import Pages
from .quotes import quoted
from .readings import Data

# The kind of change that each of these takes back.
UNDOES = {"rollback_deployment": "release", "rollback_workflow": "release", "revert_config": "config"}


def needs_changes(page: RunbookPage) -> bool:
    """Whether the change log could decide between its remedies."""
    return len(page.remedies) > 1 and any(remedy.action in UNDOES for remedy in page.remedies)


def ranked(pages: Pages, fault_type: str, changes: Iterable[Data]) -> list[tuple[int, str]]:
    """The place of each of the page's remedies with a reason for it, the likeliest first.

    A guilty change may be old and a fresh one innocent, so what a change says it does comes before its age.
    Age only puts two changes in order, and no age is too great.
    """
    page, by_kind = pages.by_type[fault_type], {change["kind"]: change for change in changes}

    def judge(place: int) -> tuple[float, float, str]:
        if not (kind := UNDOES.get(page.remedies[place].action)):
            return (
                0.45,
                0.0,
                "No change that I could undo sounds like its cause."
                if by_kind and needs_changes(page)
                else "",
            )
        if not (change := by_kind.get(kind)):
            return -1.0, 0.0, f"A {kind} change is what brings that about."
        if not (page.words and change.get("summary")):
            return 1.0, -change["age_s"], f"It may have come with the latest {kind} change."
        suspicion = pages.suspicion(fault_type, [change["summary"]])
        how = "could bring that about" if suspicion else "looks harmless, but nothing likelier is left"
        return suspicion, -change["age_s"], f"The {kind} change {quoted(change['summary'])} {how}."

    judged = {place: judge(place) for place in range(len(page.remedies))}
    return [
        (place, judged[place][2]) for place in sorted(judged, key=lambda at: judged[at][:2], reverse=True)
    ]
