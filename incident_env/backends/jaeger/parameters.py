"""A request's parameters, read as Jaeger reads them."""

import json
import re

from incident_env.backends.forms import NUMBER, BadData, Form, duration_ms, go_duration_s

NO_SERVICE = "parameter 'service' is required"


class Parameters(Form):
    def whole(self, name: str) -> int | None:
        if not (text := self.text(name)):
            return None
        if not re.fullmatch("[-+]?[0-9]{1,18}", text):
            named = "" if name == "limit" else f"unable to parse param '{name}': "
            raise BadData(f'{named}strconv.ParseInt: parsing "{text}": invalid syntax')
        return int(text)

    def duration_us(self, name: str) -> int:
        """0 if it is not given."""
        if (length_s := go_duration_s(text := self.text(name) or "0")) is None:
            reason = "missing unit in" if NUMBER.fullmatch(text) else "invalid"
            raise BadData(f"unable to parse param '{name}': time: {reason} duration \"{text}\"")
        return round(1e6 * length_s)

    def lookback_us(self, default_ms: int) -> int:
        """Of a search. The real API leaves this to its web page, but people send it and mean it."""
        return 1000 * (duration_ms(self.text("lookback")) or default_ms)

    def tags(self) -> dict[str, str]:
        tags = {}
        for text in self.all("tag"):
            key, colon, tags[text.partition(":")[0]] = text.partition(":")
            if not colon:
                raise BadData(f"malformed 'tag' parameter, expecting key:value, received: {key}")
        for text in self.all("tags"):
            try:
                given = json.loads(text)
            except (ValueError, RecursionError):
                given = None
            if not (isinstance(given, dict) and all(isinstance(each, str) for each in given.values())):
                raise BadData(
                    "malformed 'tags' parameter, cannot unmarshal JSON:"
                    ' it must be an object of strings, such as {"error":"true"}'
                )
            tags |= given
        return tags


def trace_number(text: str, prefix: str = "") -> int:
    if len(text) > 32:
        raise BadData(f"{prefix}TraceID cannot be longer than 32 hex characters: {text}")
    if not re.fullmatch("[0-9a-fA-F]+", text):
        raise BadData(f'{prefix}strconv.ParseUint: parsing "{text}": invalid syntax')
    return int(text, 16)
