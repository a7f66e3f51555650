"""An episode has a date of its own. A client is shown that its own present is the episode's.

Times are translated on the way in and out, so an episode and its record hold nothing of the real clock.
"""

import re
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from functools import cache, lru_cache
from urllib.parse import quote, unquote_plus

from cachetools import LRUCache

from incident_env.backends.forms import FORM, rfc_3339_ms
from incident_env.backends.web import Request
from incident_env.kube.api.shapes import fields_of, struct_names
from incident_env.kube.site.services import RESTARTED_AT

# Of the episode's present behind the client's, until which no time that was shown moves. It is just over a
# tick, and so no more than a real scrape lags by.
MAX_LAG_S = 16

_NEAR_S = 3 * 86_400  # Telemetry goes back two days.
_TIME_PARAMETERS = ("time", "start", "end", "endTs", "sinceTime")
_PARAMETER = re.compile(rf"(?<![^&])({'|'.join(_TIME_PARAMETERS)}|query)=([^&]*+)")
_SILENCE_START = re.compile(r'"startsAt":\s*+"([^"]*+)"')
_UNIX = r"([0-9]{10})((?:[0-9]{3}){0,3}(?:\.[0-9]++)?)"  # seconds, and any finer digits
_UNIX_TIME = re.compile(rf"(?<![\w.]){_UNIX}(?!\w)")
_STAMP = r"[0-9]{4}-[0-9]{2}-[0-9]{2}[T ][0-9]{2}:[0-9]{2}:[0-9]{2}"
_STAMPS = re.compile(_STAMP)
_RESTART = re.compile(rf"({re.escape(RESTARTED_AT)}[^0-9]{{1,8}})({_STAMP})")
_SAMPLE_TIME = re.compile(r'(\[(?=[0-9.]++,)|\["(?=[0-9]{19}")|"(?:startTime|timestamp)": ?)([0-9]{10})')
_SAMPLE_VALUE = re.compile(r'([0-9], ?")(1[0-9]{9})(?=[".])')
_GIVES_TIMES = re.compile(
    r"\btime(?:stamp)?\s*\(|_created\b|(?<!_over)(?<!_lock)_time(?:stamp)?(?:_seconds)?\b"
)
_MONTH, _CLOCK = "(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)", "[0-9]{2}:[0-9]{2}:[0-9]{2}"
# As `date`, openssl, the journal, HTTP and Kubernetes's own programs write a time.
_SPELLINGS = {
    rf"[A-Z][a-z]{{2}} {_MONTH} [ 0-9][0-9] {_CLOCK} UTC [0-9]{{4}}": "%a %b %d %H:%M:%S UTC %Y",
    rf"[A-Z][a-z]{{2}}, [0-9]{{2}} {_MONTH} [0-9]{{4}} {_CLOCK}": "%a, %d %b %Y %H:%M:%S",
    rf"{_MONTH} [ 0-9][0-9] {_CLOCK} [0-9]{{4}}": "%b %d %H:%M:%S %Y",
    rf"{_MONTH} [ 0-9][0-9] {_CLOCK}": "%b %d %H:%M:%S",
    rf"(?<=[IWEF])[01][0-9][0-3][0-9] {_CLOCK}": "%m%d %H:%M:%S",
    rf"[0-9]{{4}}/[0-9]{{2}}/[0-9]{{2}} {_CLOCK}": "%Y/%m/%d %H:%M:%S",
}
_SPELLED = re.compile("|".join(f"({each})" for each in _SPELLINGS))
_MAY_BE_SPELLED = re.compile(rf"(?:[ /][0-9]{{1,4}}|[IWEF][0-9]{{4}}) {_CLOCK}")
_STRING = r'"(?:[^"\\]++|\\.)*+"'


class CallerClock:
    def __init__(self) -> None:
        self.ahead_s = 0  # of the episode's
        self._now_s = 0.0  # by the episode's
        # For each time of a restart that a client was shown or has written, the one that is stored.
        self._restarts: LRUCache[str, str] = LRUCache(4096)

    def set(self, episode_s: float, caller_s: float) -> None:
        """The episode's present is never shown as the future."""
        self._now_s = episode_s
        if not 0 <= self.lag_s(episode_s, caller_s) <= MAX_LAG_S:
            self.ahead_s = int((caller_s - episode_s) // 1)

    def lag_s(self, episode_s: float, caller_s: float) -> float:
        return caller_s - episode_s - self.ahead_s

    def is_used_by(self, request: Request) -> bool:
        """A request that asks about the episode's own date is answered by that."""
        if not (stated := _stated_s(request)):
            return True
        off_s = abs(max(stated) - self._now_s)
        return off_s > _NEAR_S or abs(max(stated) - self._now_s - self.ahead_s) <= off_s

    def ages_of(self, request: Request) -> Request:
        """With each time as its age in minutes, so that a sliding window stays the same request."""

        def age(name: str, text: str) -> str:
            at_s = None if name == "query" else _unix_s(text)
            return text if at_s is None else str(round((self._now_s - at_s) / 60))

        return _with_parameters(request, age)

    def to_episode(self, request: Request) -> Request:
        def translated(name: str, text: str) -> str:
            if name == "query":  # as after PromQL's @
                return self._unix_times_moved(text, self.ahead_s, 0)
            if number := _UNIX_TIME.fullmatch(text):
                return f"{int(number[1]) - self.ahead_s}{number[2]}"
            return _moved(text[:19], -self.ahead_s) + text[19:] if _STAMPS.match(text) else text

        request = _with_parameters(request, translated)
        return request._replace(body=_RESTART.sub(self._stored_restart, request.body))

    def posted(self, body: str) -> str:
        """JSON for a monitoring API, such as a silence."""
        return _STAMPS.sub(lambda found: _moved(found[0], -self.ahead_s), body)

    def in_text(self, text: str) -> str:
        text = _STAMPS.sub(lambda found: _moved(found[0], self.ahead_s), text)
        return _SPELLED.sub(self._spelled, text) if _MAY_BE_SPELLED.search(text) else text

    def in_output(self, text: str) -> str:
        """Of a program, which may print Unix times."""
        return self._unix_times_moved(self.in_text(text), 0, self.ahead_s)

    def in_command(self, text: str) -> str:
        """Times that a caller has typed, if they are of its own last few days."""

        def earlier(found: re.Match[str]) -> str:
            at_s = _unix_s(f"{found[0].replace(' ', 'T')}Z") or 0
            return (
                _moved(found[0], -self.ahead_s)
                if abs(at_s - self._now_s - self.ahead_s) <= _NEAR_S
                else found[0]
            )

        return self._unix_times_moved(_STAMPS.sub(earlier, text), self.ahead_s, 0)

    def in_objects(self, text: str) -> str:
        """What users have written in an object stays as it is."""

        def translated(found: re.Match[str]) -> str:
            if found["written"]:
                return _RESTART.sub(self._shown_restart, found[0]) if RESTARTED_AT in found[0] else found[0]
            return _STAMPS.sub(lambda stamp: _moved(stamp[0], self.ahead_s), found[0])

        return _times_in_objects().sub(translated, text)

    def in_telemetry(self, text: str, request: Request) -> str:
        """A sample's value is a time only if the query names a function or a metric that gives one."""

        def later(found: re.Match[str]) -> str:
            return f"{found[1]}{int(found[2]) + self.ahead_s}"

        text = _SAMPLE_TIME.sub(later, self.in_text(text))
        gives_times = _GIVES_TIMES.search(unquote_plus(f"{request.query}&{request.body}"))
        return _SAMPLE_VALUE.sub(later, text) if gives_times else text

    def _unix_times_moved(self, text: str, from_s: int, to_s: int) -> str:
        """Between two clocks that are so far ahead. A number is a time if it is near the present."""

        def moved(found: re.Match[str]) -> str:
            at_s = int(found[1]) - from_s
            return f"{at_s + to_s}{found[2]}" if abs(at_s - self._now_s) <= _NEAR_S else found[0]

        return _UNIX_TIME.sub(moved, text)

    def _shown_restart(self, found: re.Match[str]) -> str:
        if self._restarts.get(found[2]) == found[2]:  # a client wrote it
            return found[0]
        shown = _moved(found[2], self.ahead_s)
        self._restarts[shown] = found[2]
        return found[1] + shown

    def _stored_restart(self, found: re.Match[str]) -> str:
        """A template that is read and written back must not start a rollout."""
        return found[1] + self._restarts.setdefault(found[2], found[2])

    def _spelled(self, found: re.Match[str]) -> str:
        spelling = [*_SPELLINGS.values()][(found.lastindex or 1) - 1]
        year = "" if "%Y" in spelling else f" {datetime.fromtimestamp(self._now_s, UTC).year}"
        try:
            moment = datetime.strptime(found[0] + year, spelling + " %Y" * bool(year))
            return (moment + timedelta(seconds=self.ahead_s)).strftime(spelling)
        except (ValueError, OverflowError):
            return found[0]


@lru_cache(maxsize=4096)
def _moved(stamp: str, by_s: int) -> str:
    try:
        return (datetime.fromisoformat(stamp) + timedelta(seconds=by_s)).isoformat(stamp[10])
    except (ValueError, OverflowError):
        return stamp


@cache
def _times_in_objects() -> re.Pattern[str]:
    """It also matches the maps that users write, so that nothing within one is taken for a field."""
    fields = [each for struct in struct_names() for each in fields_of(struct).items()]
    times = {"timestamp", *(name for name, field in fields if field.type in ("Time", "MicroTime"))}
    return re.compile(
        rf'"(?:(?P<written>data|annotations|parameters|volumeAttributes)": \{{(?:{_STRING}|[:, ])*+\}}'
        rf'|(?:{"|".join(sorted(times))}|message)": {_STRING}|cells": \[(?:{_STRING}|[^"\]])*+\])'
    )


def _is_form(request: Request) -> bool:
    return request.content_type.lower().startswith(FORM)


def _with_parameters(request: Request, change: Callable[[str, str], str]) -> Request:
    def changed(found: re.Match[str]) -> str:
        text = unquote_plus(found[2])
        new = change(found[1], text)
        return found[0] if new == text else f"{found[1]}={quote(new, errors='replace')}"

    body = _PARAMETER.sub(changed, request.body) if _is_form(request) else request.body
    return request._replace(query=_PARAMETER.sub(changed, request.query), body=body)


def _stated_s(request: Request) -> list[float]:
    pairs = _PARAMETER.findall(f"{request.query}&{request.body * _is_form(request)}")
    texts = [unquote_plus(text) for name, text in pairs if name != "query"]
    texts += _SILENCE_START.findall(request.body) if request.path.endswith("/silences") else []
    return [at_s for text in texts if (at_s := _unix_s(text))]


def _unix_s(text: str) -> float | None:
    if number := _UNIX_TIME.fullmatch(text):
        return int(number[1])
    return None if (at_ms := rfc_3339_ms(text)) is None else at_ms / 1000
