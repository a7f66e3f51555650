"""What Alertmanager's requests and replies are made of: times, matchers and errors."""

import json
import re
from collections.abc import Iterable
from typing import NamedTuple

from incident_env.backends.promql.limits import MAX_PATTERNS
from incident_env.backends.promql.matchers import Matcher, compiled
from incident_env.backends.promql.values import Labels, ParseError
from incident_env.backends.web import Response
from incident_env.world.dates import date_and_time
from incident_env.world.scene import Scene

MAX_MATCHERS = MAX_PATTERNS  # in a request

_MATCHER = re.compile(r"\s*+([a-zA-Z_:][\w:]*+)\s*+(=~|=|!=|!~)\s*+(.*)", re.ASCII | re.DOTALL)


class Clock(NamedTuple):
    scene: Scene
    now_ms: int

    def text(self, at_ms: int) -> str:
        at_s = (at_ms + 0.5) / 1000 - self.scene.start_unix_s
        return "{}T{}Z".format(*date_and_time(self.scene, at_s))


class Rejection(Exception):
    def __init__(self, status: int, message: str, code: int = 0) -> None:
        """One with a code comes from the check of a request's shape, and the others from a handler."""
        body = {"code": code, "message": message} if code else message
        self.response = reply(body, status) if message else Response(status, "")


def reply(body: object, status: int = 200) -> Response:
    return Response(status, json.dumps(body, separators=(",", ":")) + "\n")


def checked(matcher: Matcher, complaint: str = "") -> Matcher:
    try:
        matcher.value.encode()
        if matcher.is_pattern:
            compiled(matcher.value)
    except (ParseError, UnicodeError) as error:
        raise Rejection(400, f"{complaint}{error}") from None
    return matcher


def filters(texts: list[str]) -> list[Matcher]:
    """Each is as `job="shop"`, with or without the quotes."""
    if len(texts) > MAX_MATCHERS:
        raise Rejection(400, f"too many filters: the limit is {MAX_MATCHERS}")
    return [_filter(text) for text in texts]


def _filter(text: str) -> Matcher:
    if not (parts := _MATCHER.fullmatch(text)):
        raise Rejection(400, f"bad matcher format: {text}")
    name, sign, value = parts[1], parts[2], parts[3].strip()
    if len(value) > 1 and value[0] == value[-1] == '"':
        value = value[1:-1]
    if '"' in re.sub(r"\\.", "", value):
        raise Rejection(400, f"matcher value contains unescaped double quote: {parts[3]}")
    return checked(Matcher(name, re.sub(r'\\(["\\])', r"\1", value), "~" in sign, "!" in sign))


def all_accept(matchers: Iterable[Matcher], labels: Labels) -> bool:
    return all(each.accepts(labels.get(each.name, "")) for each in matchers)
