"""A request's parameters, read as Prometheus reads them."""

from typing import NamedTuple

from incident_env.backends.forms import NUMBER, BadData, Form, duration_ms, rfc_3339_ms
from incident_env.backends.promql.limits import MAX_DAYS, TOO_LONG
from incident_env.backends.promql.parsing import parse
from incident_env.backends.promql.syntax import Node
from incident_env.backends.promql.values import ParseError
from incident_env.backends.web import Request

_LATEST_MS = 253_402_300_799_000  # the end of the year 9999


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


class Parameters(Form):
    """A client that lives by another clock says so in `client_time`, and its present is then the scene's."""

    def __init__(self, request: Request, now_ms: int) -> None:
        super().__init__(request)
        self._now_ms, self._client_ms = now_ms, self._stated_ms("client_time", now_ms)

    def time(self, name: str, default_ms: int | None = None) -> Time:
        """It is taken to be by the clock that it is nearer to."""
        at_ms = self._stated_ms(name, default_ms)
        by_client = abs(at_ms - self._client_ms) < abs(at_ms - self._now_ms)
        skew_ms = self._now_ms - self._client_ms if by_client else 0
        return Time(at_ms + skew_ms, skew_ms)

    def duration_ms(self, name: str) -> int:
        text = self.text(name)
        length_ms = 1000 * float(text) if NUMBER.fullmatch(text) else duration_ms(text)
        if length_ms is None:
            raise invalid(name, f'cannot parse "{text}" to a valid duration')
        if abs(length_ms) > MAX_DAYS * 86_400_000:
            raise invalid(name, TOO_LONG)
        return round(length_ms)

    def _stated_ms(self, name: str, default_ms: int | None) -> int:
        text = self.text(name)
        if not text and default_ms is not None:
            return default_ms
        if NUMBER.fullmatch(text) and abs(at_ms := 1000 * float(text)) <= _LATEST_MS:
            return round(at_ms)
        if (stated_ms := rfc_3339_ms(text)) is not None:
            return stated_ms
        optional = "" if default_ms is None else f"Invalid time value for '{name}': "
        raise invalid(name, f'{optional}cannot parse "{text}" to a valid timestamp')
