"""A request's parameters, read as Prometheus reads them."""

import contextlib
import re
from datetime import datetime
from typing import NamedTuple
from urllib.parse import parse_qs

from incident_env.backends.promql.limits import MAX_DAYS, TOO_LONG
from incident_env.backends.promql.parsing import parse
from incident_env.backends.promql.syntax import Node
from incident_env.backends.promql.values import ParseError
from incident_env.backends.web import Request

MAX_FORM_CHARS = 65_536
FORM = "application/x-www-form-urlencoded"

_LATEST_MS = 253_402_300_799_000  # the end of the year 9999
_NUMBER = re.compile(r"[-+]?(?:\d++\.?\d*+|\.\d++)(?:[eE][-+]?\d++)?", re.ASCII)
_RFC_3339 = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d++)?(?:Z|[-+]\d\d:\d\d)", re.ASCII)
_UNITS_MS = {"y": 365 * 86_400_000, "w": 7 * 86_400_000, "d": 86_400_000, "h": 3_600_000, "m": 60_000}
_UNITS_MS |= {"s": 1000, "ms": 1}
_DURATION = re.compile("".join(rf"(?:(\d{{1,12}}){unit})?" for unit in _UNITS_MS), re.ASCII)
_MALFORMED = re.compile(r";|%(?![0-9a-fA-F]{2})")  # Go drops such a pair


class BadData(Exception):
    """A request that is refused as it stands."""


def invalid(name: str, reason: object) -> BadData:
    return BadData(f'invalid parameter "{name}": {reason}')


def parsed(text: str, name: str = "") -> Node:
    """A query. A complaint about it names its parameter, if that is given."""
    try:
        return parse(text)
    except ParseError as error:
        raise (invalid(name, f"parse error: {error}") if name else BadData(f"parse error: {error}")) from None


class Time(NamedTuple):
    at_ms: int  # on the scene's clock
    skew_ms: int  # how far that is ahead of the clock by which it was stated


class Parameters:
    """A client that lives by another clock says so in `client_time`, and its present is then the scene's."""

    def __init__(self, request: Request, now_ms: int) -> None:
        posted = request.method == "POST" and request.content_type.lower().startswith(FORM)
        form = f"{request.body}&{request.query}" if posted else request.query
        if len(form) > MAX_FORM_CHARS:
            raise BadData(f"parameters are too long: the limit is {MAX_FORM_CHARS} characters")
        pairs = [pair for pair in form.split("&") if not _MALFORMED.search(pair)]
        self._values = parse_qs("&".join(pairs), keep_blank_values=True)
        self._now_ms, self._client_ms = now_ms, self._stated_ms("client_time", now_ms)

    def all(self, name: str) -> list[str]:
        return self._values.get(name, [])

    def text(self, name: str) -> str:
        return self._values[name][0] if name in self._values else ""

    def time(self, name: str, default_ms: int | None = None) -> Time:
        """It is taken to be by the clock that it is nearer to."""
        at_ms = self._stated_ms(name, default_ms)
        by_client = abs(at_ms - self._client_ms) < abs(at_ms - self._now_ms)
        skew_ms = self._now_ms - self._client_ms if by_client else 0
        return Time(at_ms + skew_ms, skew_ms)

    def duration_ms(self, name: str) -> int:
        text = self.text(name)
        if _NUMBER.fullmatch(text):
            duration_ms = 1000 * float(text)
        elif text and (parts := _DURATION.fullmatch(text)):
            duration_ms = sum(
                int(part or 0) * ms for part, ms in zip(parts.groups(), _UNITS_MS.values(), strict=True)
            )
        else:
            raise invalid(name, f'cannot parse "{text}" to a valid duration')
        if abs(duration_ms) > MAX_DAYS * _UNITS_MS["d"]:
            raise invalid(name, TOO_LONG)
        return round(duration_ms)

    def _stated_ms(self, name: str, default_ms: int | None) -> int:
        text = self.text(name)
        if not text and default_ms is not None:
            return default_ms
        if _NUMBER.fullmatch(text) and abs(at_ms := 1000 * float(text)) <= _LATEST_MS:
            return round(at_ms)
        if _RFC_3339.fullmatch(text):
            with contextlib.suppress(ValueError):
                return round(1000 * datetime.fromisoformat(text).timestamp())
        optional = "" if default_ms is None else f"Invalid time value for '{name}': "
        raise invalid(name, f'{optional}cannot parse "{text}" to a valid timestamp')
