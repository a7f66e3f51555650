"""A request's parameters, with the times and the durations in them, as Go's servers read them."""

import contextlib
import re
from datetime import datetime
from urllib.parse import parse_qs

from incident_env.backends.web import Request

MAX_FORM_CHARS = 65_536
FORM = "application/x-www-form-urlencoded"
NUMBER = re.compile(r"[-+]?(?:\d++\.?\d*+|\.\d++)(?:[eE][-+]?\d++)?", re.ASCII)

_RFC_3339 = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d++)?(?:Z|[-+]\d\d:\d\d)", re.ASCII)
_MALFORMED = re.compile(r";|%(?![0-9a-fA-F]{2})")  # Go drops such a pair
_UNITS_MS = {"y": 365 * 86_400_000, "w": 7 * 86_400_000, "d": 86_400_000, "h": 3_600_000, "m": 60_000}
_UNITS_MS |= {"s": 1000, "ms": 1}
_DURATION = re.compile("".join(rf"(?:(\d{{1,12}}){unit})?" for unit in _UNITS_MS), re.ASCII)
_GO_UNITS_S = {"ns": 1e-9, "us": 1e-6, "µs": 1e-6, "ms": 1e-3, "s": 1.0, "m": 60.0, "h": 3600.0}
_GO_PART = re.compile(rf"(\d{{1,19}}+(?:\.\d*+)?|\.\d++)({'|'.join(_GO_UNITS_S)})", re.ASCII)
_GO_DURATION = re.compile(rf"[-+]?(?:0|(?:{_GO_PART.pattern})++)", re.ASCII)


class BadData(Exception):
    """A request that is refused as it stands."""


class Form:
    """The query, and the body if a form was posted."""

    def __init__(self, request: Request) -> None:
        posted = request.method == "POST" and request.content_type.lower().startswith(FORM)
        form = f"{request.body}&{request.query}" if posted else request.query
        if len(form) > MAX_FORM_CHARS:
            raise BadData(f"parameters are too long: the limit is {MAX_FORM_CHARS} characters")
        pairs = [pair for pair in form.split("&") if not _MALFORMED.search(pair)]
        self._values = parse_qs("&".join(pairs), keep_blank_values=True)

    def all(self, name: str) -> list[str]:
        return self._values.get(name, [])

    def text(self, name: str) -> str:
        return self._values[name][0] if name in self._values else ""


def rfc_3339_ms(text: str) -> int | None:
    if _RFC_3339.fullmatch(text):
        with contextlib.suppress(ValueError):
            return round(1000 * datetime.fromisoformat(text).timestamp())
    return None


def duration_ms(text: str) -> int | None:
    """In Prometheus's notation: whole numbers of each unit, from years down to milliseconds."""
    if not (text and (parts := _DURATION.fullmatch(text))):
        return None
    return sum(int(part or 0) * ms for part, ms in zip(parts.groups(), _UNITS_MS.values(), strict=True))


def go_duration_s(text: str) -> float | None:
    """In Go's notation, which has fractions and nothing longer than an hour."""
    if not _GO_DURATION.fullmatch(text):
        return None
    seconds = sum(float(number) * _GO_UNITS_S[unit] for number, unit in _GO_PART.findall(text))
    return -seconds if text.startswith("-") else seconds
