"""A request's parameters, read as Prometheus reads them."""

from incident_env.backends.forms import NUMBER, BadData, Form, duration_ms, rfc_3339_ms
from incident_env.backends.promql.limits import MAX_DAYS, TOO_LONG
from incident_env.backends.promql.parsing import parse
from incident_env.backends.promql.syntax import Node
from incident_env.backends.promql.values import ParseError

_LATEST_MS = 253_402_300_799_000  # the end of the year 9999


def invalid(name: str, reason: object) -> BadData:
    return BadData(f'invalid parameter "{name}": {reason}')


def parsed(text: str, name: str = "") -> Node:
    """A query. A complaint about it names its parameter, if that is given."""
    try:
        return parse(text)
    except ParseError as error:
        raise (invalid(name, f"parse error: {error}") if name else BadData(f"parse error: {error}")) from None


class Parameters(Form):
    def duration_ms(self, name: str) -> int:
        text = self.text(name)
        length_ms = 1000 * float(text) if NUMBER.fullmatch(text) else duration_ms(text)
        if length_ms is None:
            raise invalid(name, f'cannot parse "{text}" to a valid duration')
        if abs(length_ms) > MAX_DAYS * 86_400_000:
            raise invalid(name, TOO_LONG)
        return round(length_ms)

    def time_ms(self, name: str, default_ms: int | None = None) -> int:
        text = self.text(name)
        if not text and default_ms is not None:
            return default_ms
        if NUMBER.fullmatch(text) and abs(at_ms := 1000 * float(text)) <= _LATEST_MS:
            return round(at_ms)
        if (stated_ms := rfc_3339_ms(text)) is not None:
            return stated_ms
        optional = "" if default_ms is None else f"Invalid time value for '{name}': "
        raise invalid(name, f'{optional}cannot parse "{text}" to a valid timestamp')
