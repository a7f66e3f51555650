"""A request's parameters, read as Loki reads them."""

import re

from incident_env.backends.forms import NUMBER, BadData, Form, duration_ms, rfc_3339_ms
from incident_env.backends.web import Request

MAX_RANGE_MS = 721 * 3_600_000

_WHOLE = re.compile(r"[-+]?[0-9]{1,19}")
_LATEST_NS = 2**63 - 1


class Parameters(Form):
    def __init__(self, request: Request, now_ms: int) -> None:
        super().__init__(request)
        self._now_ms = now_ms

    def window(self) -> tuple[int, int]:
        """Its start and its end, in nanoseconds. With no end, it takes in the present instant."""
        start_ns, end_ns = self._stated_ns("start"), self._stated_ns("end")
        now_ns = (self._now_ms + 1) * 10**6 - 1
        end_ns = now_ns if end_ns is None else end_ns
        since_ns = 10**6 * self.duration_ms("since", 3_600_000)
        start_ns = min(end_ns, self._now_ms * 10**6) - since_ns if start_ns is None else start_ns
        if end_ns < start_ns:
            raise BadData("end timestamp must not be before or equal to start time")
        if end_ns - start_ns > 10**6 * MAX_RANGE_MS:
            hours = (end_ns - start_ns) // (3600 * 10**9)
            raise BadData(f"the query time range exceeds the limit (query length: {hours}h, limit: 30d1h)")
        return start_ns, end_ns

    def instant_ms(self) -> int:
        at_ns = self._stated_ns("time")
        return self._now_ms if at_ns is None else at_ns // 10**6

    def duration_ms(self, name: str, default_ms: int) -> int:
        if not (text := self.text(name)):
            return default_ms
        length_ms = 1000 * float(text) if NUMBER.fullmatch(text) else duration_ms(text)
        if length_ms is None or abs(length_ms) > _LATEST_NS / 10**6:
            raise BadData(f'cannot parse "{text}" to a valid duration')
        return round(length_ms)

    def limit(self) -> int:
        if not _WHOLE.fullmatch(text := self.text("limit") or "100"):
            raise BadData(f'strconv.Atoi: parsing "{text}": invalid syntax')
        if int(text) <= 0:
            raise BadData("limit must be a positive value")
        return int(text)

    def is_backward(self) -> bool:
        if (direction := self.text("direction").lower() or "backward") not in ("forward", "backward"):
            raise BadData(f"invalid direction '{self.text('direction')}'")
        return direction == "backward"

    def _stated_ns(self, name: str) -> int | None:
        """A whole number of more than ten digits is of nanoseconds, and any other number of seconds."""
        if not (text := self.text(name)):
            return None
        if _WHOLE.fullmatch(text):
            at_ns = int(text) * (1 if len(text) > 10 else 10**9)
        elif "." in text and NUMBER.fullmatch(text) and abs(float(text)) < _LATEST_NS:
            at_ns = round(1000 * float(text)) * 10**6
        elif (at_ms := rfc_3339_ms(text)) is not None:
            at_ns = at_ms * 10**6
        else:
            at_ns = _LATEST_NS
        if abs(at_ns) >= _LATEST_NS:
            raise BadData(
                f"could not parse '{name}' parameter: strconv.ParseInt: parsing \"{text}\": invalid syntax"
            )
        return at_ns
