"""The stages that keep some entries and drop others."""

import operator
import re
from bisect import bisect
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import accumulate
from typing import Any, NamedTuple

from incident_env.backends.loki.logql.limits import Meter
from incident_env.backends.loki.logql.patterns import Pattern
from incident_env.backends.loki.logql.quantities import Reader
from incident_env.backends.loki.logql.stages import ERROR, LEVEL, Entry, Stage, chars_in, failed
from incident_env.backends.promql.limits import MAX_PATTERN_BYTES
from incident_env.backends.promql.matchers import Matcher, compiled
from incident_env.backends.promql.values import Labels, ParseError
from incident_env.backends.regex import compile_pattern

COMPARISONS = {
    "==": operator.eq,
    "=": operator.eq,
    "!=": operator.ne,
    ">": operator.gt,
    ">=": operator.ge,
    "<": operator.lt,
    "<=": operator.le,
}
SEARCH_SAMPLES = 30  # what one call of RE2 counts as, whatever it searches

_STEPS_PER_SAMPLE = 500  # of a regular expression's program over a character
_WORDS_ONLY = re.compile(r"""(?:\(\?i?[:)]|[a-z]\?|[A-Za-z _|()=:"/-]|\\[][b.]|\.\*)*+""")
_WHOLE_TEXT = re.compile(r"\\[AzCQ]|\(\?[a-zA-Z]*-")  # These would mean something else among many lines.


def regex_of(pattern: str) -> Any:
    try:
        return compiled(pattern)
    except ParseError as error:
        raise ParseError(f"parse error : {error}") from None


def search_samples(regex: Any, chars: int) -> float:
    return float(chars * regex.programsize / _STEPS_PER_SAMPLE)


def line_filter(sign: str, texts: Sequence[str]) -> Stage:
    """It looks for any of the texts."""
    finders = [_FINDERS[sign[1]](text) for text in texts]

    def apply(entries: list[Entry], stream: Labels, meter: Meter) -> list[Entry]:
        found = set[int]().union(*(find(entries, meter) for find in finders))
        if sign[0] == "|":
            return [entries[place] for place in sorted(found)]
        return [entry for place, entry in enumerate(entries) if place not in found]

    plain = all(
        _WORDS_ONLY.fullmatch(text) if sign[1] == "~" else not re.search("[0-9]", text) for text in texts
    )
    return Stage(apply, reads_labels=False, ignores_digits=plain and sign[1] != ">")


_Finder = Callable[[list[Entry], Meter], list[int]]  # It gives the places of the entries that match.


def _containing(text: str) -> _Finder:
    def find(entries: list[Entry], meter: Meter) -> list[int]:
        meter.work(chars_in(entries) / 100)
        return [place for place, entry in enumerate(entries) if text in entry[1]]

    return find


def _fitting(text: str) -> _Finder:
    pattern = Pattern(text)
    if pattern.names:
        raise ParseError("parse error : named captures are not allowed in a line filter")

    def find(entries: list[Entry], meter: Meter) -> list[int]:
        meter.work(len(entries) * pattern.samples + chars_in(entries) / 100)
        return [place for place, entry in enumerate(entries) if pattern.fits(entry[1])]

    return find


@lru_cache(maxsize=128)
def _line_by_line(pattern: str) -> Any:
    return compile_pattern(f"(?m){pattern}".encode(), 2 * MAX_PATTERN_BYTES, within_lines=True)


def _matching(pattern: str) -> _Finder:
    """A call of RE2 costs far more than a line does, so it is given all the lines as one text."""
    regex = regex_of(pattern)

    def find(entries: list[Entry], meter: Meter) -> list[int]:
        lines = [entry[1].encode(errors="replace") for entry in entries]
        text, found, start = b"\n".join(lines), [], 0
        meter.work(2 * len(lines) + search_samples(regex, len(text)))
        if _WHOLE_TEXT.search(pattern) or text.count(b"\n") != len(lines) - 1:
            meter.work(SEARCH_SAMPLES * len(lines))
            return [place for place, line in enumerate(lines) if regex.search(line)]
        ends, search = list(accumulate([len(line) + 1 for line in lines])), _line_by_line(pattern).search
        while start <= len(text) and (match := search(text, start)):
            found.append(bisect(ends, match.start()))
            start = ends[found[-1]]
        meter.work(SEARCH_SAMPLES * len(found))
        return found

    return find


_FINDERS = {"=": _containing, "~": _matching, ">": _fitting}


class Test(NamedTuple):
    """Of an entry's labels. It gives them back, with any error that it has met, or None if they fail."""

    check: Callable[[Labels, Meter], Labels | None]
    samples: int
    of_level: bool = False  # alone


def matches(matcher: Matcher) -> Test:
    regex = regex_of(matcher.value) if matcher.is_pattern else None

    def check(labels: Labels, meter: Meter) -> Labels | None:
        value = labels.get(matcher.name, "")
        if regex and matcher.name != LEVEL:
            meter.work(search_samples(regex, len(value)))
        return labels if matcher.accepts(value) else None

    return Test(check, 3, matcher.name == LEVEL)


def compares(name: str, sign: str, bound: float, read: Reader) -> Test:
    def check(labels: Labels, meter: Meter) -> Labels | None:
        if name not in labels:
            return None
        try:
            return labels if COMPARISONS[sign](read(labels[name]), bound) else None
        except ValueError as error:
            return labels if ERROR in labels else failed(labels, "LabelFilterErr", str(error))

    return Test(check, 12)


def both(left: Test, right: Test) -> Test:
    def check(labels: Labels, meter: Meter) -> Labels | None:
        passed = left.check(labels, meter)
        return None if passed is None else right.check(passed, meter)

    return Test(check, left.samples + right.samples, left.of_level and right.of_level)


def either(left: Test, right: Test) -> Test:
    def check(labels: Labels, meter: Meter) -> Labels | None:
        passed = left.check(labels, meter)
        return right.check(labels, meter) if passed is None else passed

    return Test(check, left.samples + right.samples, left.of_level and right.of_level)


def label_filter(test: Test) -> Stage:
    def apply(entries: list[Entry], stream: Labels, meter: Meter) -> list[Entry]:
        meter.work(len(entries) * test.samples)
        checked = ((at_ns, line, test.check(labels, meter)) for at_ns, line, labels in entries)
        return [(at_ns, line, labels) for at_ns, line, labels in checked if labels is not None]

    return Stage(apply, ignores_digits=test.of_level)
