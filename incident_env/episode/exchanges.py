"""A real client's HTTP requests as one step, and that step as an action that can be played again."""

import json
import re
import string
from urllib.parse import quote, unquote

from incident_env.backends.kubernetes import api as kubernetes
from incident_env.backends.registry import BACKENDS
from incident_env.backends.web import Request, Response
from incident_env.episode.actions import HTTP, MAX_HTTP_CHARS, Action, BadAction
from incident_env.episode.rounds import Round
from incident_env.errors import unknown_name
from incident_env.kube.cluster import Cluster
from incident_env.kube.visit import MAX_LOGGED_SERVICES, Visit
from incident_env.shell.bash.screen import MAX_OUTPUT_CHARS, shown
from incident_env.views.text import Data

MAX_REQUESTS = 256  # `describe pods` makes two for each pod
MAX_REQUEST_CHARS = MAX_HTTP_CHARS // 2
MAX_ANSWER_CHARS = 2_000_000

_ANSWERS = {"kubernetes": kubernetes.answer, **{name: each.answer for name, each in BACKENDS.items()}}
_DISCOVERY = {
    "kubernetes": kubernetes.is_discovery,
    **{name: each.is_discovery for name, each in BACKENDS.items()},
}
_POD = re.compile(r"/api/v1/namespaces/([^/]+)/pods/([^/]+)")
_EXTRAS = ("body", "content_type", "accept", "impersonate")


def line_of(request: Request) -> str:
    """`METHOD PATH?QUERY`, then the rest as JSON if there is any: printable ASCII."""
    query = quote(request.query, string.punctuation, errors="replace")
    line = f"{quote(request.method, errors='replace')} {quote(request.path or '/', errors='replace')}"
    line += f"?{query}" if query else ""
    extras = {name: value for name in _EXTRAS if (value := getattr(request, name))}
    return f"{line} {json.dumps(extras)}" if extras else line


def request_of(line: str) -> Request:
    try:
        method, url, *rest = line.split(" ", 2)
        extras = json.loads(rest[0]) if rest else {}
        path, _, query = url.partition("?")
        request = Request(unquote(method), unquote(path), query, **extras)
    except (ValueError, TypeError, RecursionError):
        request = None
    if request is None or not all(isinstance(field, str) for field in request):
        raise BadAction(
            f"each line of an {HTTP} action is METHOD PATH, then any JSON of {', '.join(_EXTRAS)}"
        )
    return request


def free_answer(api: str, request: Request, cluster: Cluster) -> Response | None:
    """The answer to a request that costs no step, being discovery or too large to hear."""
    if len(line_of(request)) > MAX_REQUEST_CHARS:
        return Response(413, f"a request may have at most {MAX_REQUEST_CHARS} characters\n", "text/plain")
    return _ANSWERS[api](Visit(cluster), request) if _DISCOVERY[api](request) else None


class Exchange:
    """It is full once it holds what one real command needs, so a shared header buys no investigation."""

    def __init__(self, api: str, round: Round, session: str | None = None) -> None:
        self._api, self._session, self.round = api, session, round
        self._visit = round.visit()
        self._lines: list[str] = []
        self._statuses: list[int] = []
        self._heard: list[str] = []
        self._sent_chars = self._answer_chars = 0

    def takes(self, api: str, session: str | None, line: str) -> bool:
        return (api, session) == (self._api, self._session) and self.has_room_for(line)

    def has_room_for(self, line: str) -> bool:
        return (
            len(self._lines) < (MAX_REQUESTS if self._api == "kubernetes" else 1)
            and self._sent_chars + len(line) <= MAX_HTTP_CHARS
            and self._answer_chars < MAX_ANSWER_CHARS
            and self.round.visits <= self.round.most_calls
            and len(self.round.logged or ()) < MAX_LOGGED_SERVICES
        )

    def ask(self, line: str) -> Response:
        request = request_of(line)
        # A read comes after the changes before it.
        if request.method == "GET" and self.round.has_changed and not self._awaits_a_pod(request):
            self.round.catch_up()
            self._visit = self.round.visit()
        self._visit.is_remote = True
        response = _ANSWERS[self._api](self._visit, request)
        self._lines.append(line)
        self._statuses.append(response.status)
        self._sent_chars += len(line) + 1
        self._answer_chars += len(response.body)
        asked = " ".join(line.split(" ", 2)[:2])
        self._heard.append(f"{asked} -> {response.status}\n{response.body[:MAX_OUTPUT_CHARS].rstrip()}\n")
        return response

    def _awaits_a_pod(self, request: Request) -> bool:
        """`drain` asks after each pod as it evicts it. In an assisted task those are one change."""
        pod = _POD.fullmatch(request.path)
        return bool(pod and self._visit.has_removed(pod[1], pod[2]))

    def action(self) -> Action:
        return Action(HTTP, self._api, command="\n".join(self._lines))

    def output(self) -> Data:
        return {"responses": shown("".join(self._heard)), "statuses": self._statuses}


def read_lines(action: Action) -> list[str]:
    if action.target not in _ANSWERS:
        raise BadAction(unknown_name("API", action.target, _ANSWERS))
    if len(action.command) <= MAX_HTTP_CHARS:
        lines = [line_of(request_of(line)) for line in action.command.split("\n")]
        if max(map(len, lines)) <= MAX_REQUEST_CHARS:
            return lines
    raise BadAction(f"a request may have at most {MAX_REQUEST_CHARS} characters, and a step {MAX_HTTP_CHARS}")
