"""Taking over from somebody else's remedies: undoing those that do harm, and crediting one that worked."""

from . import signs
from .console import Console, Steps
from .diagnosis import Diagnosis
from .meanings import evidence
from .pages import Finding


class OthersRemedies:
    def __init__(self, console: Console) -> None:
        self._console = console
        self._guesses: list[Diagnosis] = []  # what each would have cured, if it did

    def note(self, action_type: str, service: str) -> None:
        """Call this before the console forgets what it saw ahead of the remedy."""
        console, pages = self._console, self._console.pages
        cured = [
            name
            for name, page in pages.by_type.items()
            if any(each.action == action_type for each in page.remedies)
        ]
        metrics = console.seen("check_metrics", service)
        finding = Finding(service, (signs.own_signs(metrics) or signs.exhaustion(metrics)) if metrics else ())
        fitting = [name for name in pages.fitting(finding, console.kinds) if name in cured]
        if cured:
            doubt = "" if fitting else " Nobody saw its signs before that, so the fault type is a guess."
            remedy = f"The alerts ended after {action_type} on {service}.{doubt}"
            shown = tuple(evidence(finding, console)) if fitting else ()
            self._guesses.append(Diagnosis(service, (fitting or cured)[0], shown, remedy=remedy))

    def likeliest(self) -> Diagnosis | None:
        """The latest, unless an earlier one had signs behind it."""
        return max(reversed(self._guesses), key=lambda guess: bool(guess.evidence), default=None)

    def dismiss(self) -> None:
        """The trouble has outlasted all of them."""
        self._guesses.clear()

    def undo_harm(self) -> Steps[None]:
        console = self._console
        for name in sorted(console.shed):
            reason = (
                f"{name} is refusing requests because its load was shed. That fails users and blurs the "
                "figures, so I restore it."
            )
            yield from console.act("restore_load", name, reason)
        for name in sorted(console.stopped):
            reason = (
                f"{name} was scaled to no pods, which is an outage in itself. Its health will show how many "
                "it usually has."
            )
            usual = str((yield from console.look("check_health", name, reason))["usual_replicas"])
            yield from console.act(
                "scale_service", name, f"I give {name} its usual pods back.", replicas=usual
            )
