"""Patterns such as `<_> status=<status> <_>`, for the parser and the line filter that take them."""

import re

from incident_env.backends.promql.values import Labels, ParseError

_CAPTURE = re.compile(r"<([a-zA-Z_]\w*+)>", re.ASCII)


class Pattern:
    def __init__(self, text: str) -> None:
        self._first, *rest = _CAPTURE.split(text)
        self._parts = list(zip(rest[::2], rest[1::2], strict=True))  # each capture, and the text after it
        self.names = [name for name, _ in self._parts if name != "_"]
        self.samples = 5 + 3 * len(self._parts)  # what one line counts as
        if not all(literal for _, literal in self._parts[:-1]):
            raise ParseError("parse error : found consecutive capture: invalid expression")
        if len(set(self.names)) < len(self.names):
            raise ParseError("parse error : duplicate capture name: invalid expression")

    def captures(self, line: str) -> Labels:
        """A capture takes the rest of the line if the text after it is not found."""
        found: Labels = {}
        if line.startswith(self._first):
            rest = line.removeprefix(self._first)
            for name, literal in self._parts:
                found[name], met, rest = rest.partition(literal) if literal else (rest, "", "")
                if not met:
                    break
        found.pop("_", None)
        return found

    def fits(self, line: str) -> bool:
        """No capture may be empty. As in Loki, something may come before a pattern's first text."""
        if (place := line.find(self._first)) < 0:
            return False
        place += len(self._first)
        for _, literal in self._parts:
            if not literal:
                return place < len(line)
            if (found := line.find(literal, place)) <= place:
                return False
            place = found + len(literal)
        return place == len(line)
