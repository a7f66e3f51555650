"""What a curator claims becomes knowledge only by way of a run on a snapshot."""

import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

from incident_env.learning.roles.budgeted_shell import Exchange, Run
from incident_env.learning.roles.interfaces import Claim, Curator
from incident_env.learning.roles.skills import Change, Conflict, LearntSkill, SkillLibrary

_OWN_WORDS = re.compile(r"\b(?:echo|printf)\b|<<<")  # by which a command could print its own proof
_DONE_ALREADY = re.compile(
    r"\A\[no output\]\Z|already (?:exists|has a value)|not labeled|\(no change\)|unchanged$"
)
_PLACEHOLDER = re.compile(r"<\w+>")  # as in name=<service>
_SHOWN_CHARS = 200

Snapshot = Callable[[], Run]  # each call gives a shell on a new copy of the site


class _Check(NamedTuple):
    output: str
    flaw: str  # empty if the skill is valid


class Curation:
    """Each method applies its changes to the library, and notes them."""

    def __init__(self, library: SkillLibrary, curator: Curator, now: Snapshot, at_first: Snapshot) -> None:
        self._library, self._curator = library, curator
        self._now, self._at_first = now, at_first
        self.changes: list[Change] = []

    def known(self) -> list[LearntSkill]:
        return list(self._library.skills.values())

    def consider(self, claims: Iterable[Claim]) -> None:
        for claim in claims:
            skill, known = claim.skill, self._library.skills
            heard = [*known.values(), *(each.challenger for each in self._library.conflicts)]
            if any(_same(skill, each) for each in heard):
                continue
            rival = known.get(claim.contradicts) or known.get(skill.name)
            if flaw := self._check(skill).flaw:
                self._make(Change(what="rejected", skill=skill, why=flaw))
            elif rival is None:
                self._make(Change(what="kept", skill=skill))
            elif rival.name == claim.contradicts or rival.value != skill.value:
                self._make(Change(what="disputed", skill=skill, loser=rival, why=f"known: {rival.statement}"))
            else:
                self._make(Change(what="merged", skill=skill, why="it is the newer of two on one subject"))

    def settle_conflicts(self) -> None:
        """The cluster decides if it can, and else the curator. A conflict that neither can stays open."""
        for conflict in list(self._library.conflicts):
            if conflict in self._library.conflicts:  # the end of one may have ended another
                self._settle(conflict)

    def revalidate(self) -> None:
        for skill in self.known():
            if flaw := self._check(skill).flaw:
                self._make(Change(what="retired", skill=skill, why=flaw))

    def _settle(self, conflict: Conflict) -> None:
        sides = [conflict.known, conflict.challenger]
        checks = list(map(self._check, sides))
        valid = [side for side, check in zip(sides, checks, strict=True) if not check.flaw]
        if not valid:
            for side, check in zip(sides, checks, strict=True):
                self._make(Change(what="retired", skill=side, why=check.flaw))
            return
        winner = valid[0] if len(valid) == 1 else self._curator.resolve(conflict, *(c.output for c in checks))
        if winner is not None:
            lost = 1 - sides.index(winner)
            why = (
                f"the other side fails: {checks[lost].flaw}" if checks[lost].flaw else "the curator chose it"
            )
            self._make(Change(what="resolved", skill=winner, loser=sides[lost], why=why))

    def _check(self, skill: LearntSkill) -> _Check:
        if _OWN_WORDS.search(skill.command):
            return _Check("", "its command prints text of its own")
        output, ok, calls = self._now()(skill.command)
        if skill.kind == "command" and _DONE_ALREADY.search(output):  # try it where it has work to do
            output, ok, calls = self._at_first()(skill.command)
        shown = " ".join(output.split())[:_SHOWN_CHARS]
        if not Exchange(command=skill.command, output=output, ok=ok).informative:
            return _Check(output, f"its command fails or finds nothing: {shown}")
        if not calls:
            return _Check(output, "its command does not ask the cluster")
        for promised in (skill.expect, *_PLACEHOLDER.split(skill.value)):
            if not _has(output, promised):
                return _Check(output, f"its output does not have '{promised}'")
        return _Check(
            output, "" if self._curator.confirms(skill, output) else "its output does not bear it out"
        )

    def _make(self, change: Change) -> None:
        self._library.apply(change)
        self.changes.append(change)


def _same(new: LearntSkill, known: LearntSkill) -> bool:
    if new.kind != known.kind:
        return False
    if new.kind == "command":
        return new.command.split() == known.command.split()
    if new.kind == "configuration":
        return (new.name, new.value) == (known.name, known.value)
    return new.statement == known.statement


def _has(output: str, promised: str) -> bool:
    """Whole words, whatever their case and spacing: 200Mi is not in 1200Mi."""
    wanted = " ".join(promised.split())
    before, after = (r"(?<![^\W_])" * wanted[:1].isalnum(), r"(?![^\W_])" * wanted[-1:].isalnum())
    return bool(re.search(before + re.escape(wanted) + after, " ".join(output.split()), re.IGNORECASE))
