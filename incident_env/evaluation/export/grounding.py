"""A mechanical check of exported reasoning against what its prompt had shown by then.

It reads figures, identifiers and words in backticks. It cannot tell whether an argument is sound.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from incident_env.llm.schemas import Json

_THOUGHT = re.compile(r"<think>(.*)</think>", re.DOTALL)
_QUOTATION = re.compile(r"`([^`]+)`")
_NUMBER = r"-?\d+(?:\.\d+)?(?:e-?\d+)?"
_READING = re.compile(rf"\b([a-z]+(?:_[a-z0-9]+)+):? ({_NUMBER})(?: \(usually ({_NUMBER})\))?")
_FIGURE = re.compile(r"(?<![\w.])\d+(?:\.\d+)*")
_IDENTIFIER = re.compile(r"\b[A-Za-z][\w-]*[_\d][\w-]*(?:\.\d+)*")
_WORD = re.compile(r"[\w-]+")
_SERVICES = re.compile(r"^Services: (.*)", re.MULTILINE)


@dataclass
class Grounding:
    """Counts of the steps that have reasoning."""

    steps: int = 0
    quoting: int = 0  # a service's name, a figure or words from an earlier observation
    quoting_more_than_names: int = 0
    unseen: int = 0  # that state a figure, an identifier or a quotation that nothing had shown

    def add(self, row: Json) -> None:
        """Of a row in any format. Only what a trainer would learn from counts."""
        context: list[Json] = row.get("prompt", [])
        learnt: list[Json] = row.get("messages") or row.get("completion") or row["chosen"]
        manual, observed = "", ""
        for place, message in enumerate([*context, *learnt]):
            if message["role"] == "system":
                manual = message["content"]
            elif message["role"] != "assistant":
                observed += f"\n{message['content']}"
            elif place >= len(context) and (thought := _THOUGHT.match(message["content"] or "")):
                self._count(thought[1], observed, manual)

    def _count(self, reasoning: str, observed: str, manual: str) -> None:
        missing = unseen(reasoning, observed)
        quotes = any(
            _FIGURE.search(each) or _QUOTATION.match(each)
            for each, _ in _statements(reasoning)
            if each not in missing
        )
        listed = _SERVICES.search(observed)
        names = listed and not set(listed[1].split(", ")).isdisjoint(_WORD.findall(reasoning))
        self.steps += 1
        self.quoting += bool(quotes or names)
        self.quoting_more_than_names += quotes
        self.unseen += bool(missing and set(missing) & set(unseen(reasoning, manual)))


def unseen(reasoning: str, shown: str) -> list[str]:
    """What the reasoning states and the text does not."""
    return [
        statement
        for statement, spellings in _statements(reasoning)
        if not any(_has(shown, each) for each in spellings)
    ]


def _statements(reasoning: str) -> Iterator[tuple[str, list[str]]]:
    """Each with the ways in which an observation may have spelled it."""
    for quotation in _QUOTATION.finditer(reasoning):
        yield quotation[0], [quotation[1]]
    rest = _QUOTATION.sub(" ", reasoning)
    for reading in _READING.finditer(rest):  # The figure must have been this very metric's.
        name, figure, usual = reading.groups()
        yield (
            reading[0],
            [f"{name}{between}{figure}{f' ({usual})' if usual else ''}" for between in (" ", ": ")],
        )
    rest = _READING.sub(" ", rest)
    for token in [*_IDENTIFIER.findall(rest), *_FIGURE.findall(_IDENTIFIER.sub(" ", rest))]:
        yield token, [token]


def _has(text: str, part: str) -> bool:
    """Not as a piece of a longer number."""
    start = text.find(part)
    while start >= 0:
        before, after = text[max(start - 2, 0) : start], text[start + len(part) :][:2]
        goes_back = part[0].isdigit() and (
            before[-1:].isdigit() or (before[:1].isdigit() and before[1:] == ".")
        )
        goes_on = part[-1].isdigit() and (after[:1].isdigit() or (after[:1] == "." and after[1:].isdigit()))
        if not (goes_back or goes_on):
            return True
        start = text.find(part, start + 1)
    return False
