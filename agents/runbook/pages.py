"""Looking a finding up in the runbook, which holds all that the agent knows of any fault type."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from incident_env import RunbookPage

# What each counts for or against a page, beside 1 for each of its signs that was seen.
MISSING_SIGN, FURTHER_SIGN, RIGHT_KIND, WRONG_KIND = -0.6, 0.1, 0.2, -0.9


class Finding(NamedTuple):
    service: str
    signs: tuple[str, ...]
    peer: str | None = None  # the other service that it involves
    messages: tuple[str, ...] = ()  # of the failures


class Pages:
    """Those of the fault types that a briefing lists."""

    def __init__(self, pages: Mapping[str, RunbookPage], fault_types: Iterable[str]) -> None:
        self.by_type = {name: pages[name] for name in fault_types if name in pages}
        self._signs = [{*page.signs, *page.sometimes} for page in self.by_type.values()]

    def mention(self, *signs: str) -> bool:
        """Whether some page has all of these, which is what makes them worth a look."""
        return any(each.issuperset(signs) for each in self._signs)

    def having(self, *signs: str) -> list[str]:
        return [name for name, each in zip(self.by_type, self._signs, strict=True) if each.issuperset(signs)]

    def fitting(self, finding: Finding, kinds: Mapping[str, str]) -> list[str]:
        """The fault types whose pages have any of the signs, the best fit first."""
        fits = {name: _fit(page, finding, kinds) for name, page in self.by_type.items()}
        return sorted((name for name in fits if fits[name] > -math.inf), key=lambda name: -fits[name])

    def vocabulary(self, fault_type: str) -> list[str]:
        """How the words begin that a line about it might have."""
        page = self.by_type[fault_type]
        described = re.findall(r"[a-z]{5,}", " ".join([fault_type, *page.signs, page.summary]).lower())
        return list({word[:5] for word in (*page.words, *described)} - {"error", "servi", "reque"})

    def best(self, finding: Finding, kinds: Mapping[str, str]) -> list[str]:
        """The fault types whose pages fit best. A page that has none of the signs is never among them."""
        fits = {name: round(_fit(page, finding, kinds), 6) for name, page in self.by_type.items()}
        best = max(fits.values(), default=0.0)
        return [name for name, fit in fits.items() if fit == best > -math.inf]

    def suspicion(self, fault_type: str, texts: Sequence[str]) -> float:
        """How much the texts speak of a fault type. What speaks more of another type counts for less."""
        words = re.findall(r"[a-z0-9]+", " ".join(texts).lower())
        own = _hits(self.by_type[fault_type], words)
        return own and own * own / max(_hits(page, words) for page in self.by_type.values())


def _fit(page: RunbookPage, finding: Finding, kinds: Mapping[str, str]) -> float:
    seen = set(finding.signs)
    if seen.isdisjoint(page.signs):
        return -math.inf
    fit = sum(1.0 if sign in seen else MISSING_SIGN for sign in page.signs)
    fit += FURTHER_SIGN * len(seen.intersection(page.sometimes))
    for expected, service in ((page.kinds, finding.service), (page.peer_kinds, finding.peer)):
        if expected and service and service in kinds:
            fit += RIGHT_KIND if kinds[service] in map(str, expected) else WRONG_KIND
    return fit


def _hits(page: RunbookPage, words: list[str]) -> int:
    return sum(any(word.startswith(stem) for word in words) for stem in page.words)
