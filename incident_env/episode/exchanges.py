"""A real client's HTTP requests as one step, and that step as an action that can be played again."""

import json
import re
import string
from urllib.parse import quote, unquote

from incident_env.backends.kubernetes import api as kubernetes
from incident_env.backends.kubernetes import proxy
from incident_env.backends.registry import BACKENDS
from incident_env.backends.web import Request, Response
from incident_env.episode.actions import HTTP, MAX_HTTP_CHARS, Action, BadAction
from incident_env.episode.rounds import Round
from incident_env.errors import unknown_name
from incident_env.kube.api.status import ApiError
from incident_env.kube.cluster import Cluster
from incident_env.kube.visit import MAX_LOGGED_SERVICES, Visit
from incident_env.rules.moves import LOOK_TICKS
from incident_env.shell.bash.screen import MAX_OUTPUT_CHARS, shown
from incident_env.views.text import Data

MAX_REQUESTS = 256  # `describe pods` makes two for each pod
MAX_REQUEST_CHARS = MAX_HTTP_CHARS // 2
MAX_ANSWER_CHARS = 16_000_000  # stern reads the whole log of each pod
LONGEST_STEP_S = 660.0  # of waiting, which is long enough for a rollout to pass its usual deadline

# A client that waits lets time pass within the open step. These lines record that.
FOR_A_CHANGE, FOR_A_TICK, AFTER_A_POLL = "WAIT /watch", "WAIT /tick", "WAIT /poll"

_ANSWERS = {"kubernetes": kubernetes.answer, **{name: each.answer for name, each in BACKENDS.items()}}
_DISCOVERY = {
    "kubernetes": kubernetes.is_discovery,
    **{name: each.is_discovery for name, each in BACKENDS.items()},
}
_WAITS = {FOR_A_CHANGE: 1, FOR_A_TICK: 1, AFTER_A_POLL: LOOK_TICKS}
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
    return uncounted_answer(api, request, cluster) if _DISCOVERY[api](request) else None


def uncounted_answer(api: str, request: Request, cluster: Cluster) -> Response:
    """To a read. It is no look, takes no time and is in no record."""
    return _ANSWERS[api](Visit(cluster), request)


class Exchange:
    """It is full once it holds what one real command needs, so a shared header buys no investigation."""

    def __init__(self, api: str, round: Round, session: str | None = None) -> None:
        self._api, self.session, self.round = api, session, round
        self._visit = round.visit()
        self._is_visit_over = False
        self._waits_until_s = self._visit.now_unix_s + LONGEST_STEP_S
        self._lines: list[str] = []
        self._paths: set[str] = set()
        self._statuses: list[int] = []
        self._heard: list[str] = []
        self._sent_chars = self._answer_chars = 0
        self._most_requests = MAX_REQUESTS if api == "kubernetes" else 1

    def takes(self, api: str, session: str | None, line: str) -> bool:
        return (api, session) == (self._api, self.session) and self.has_room_for(line)

    def has_room_for(self, line: str) -> bool:
        if self._sent_chars + len(line) > MAX_HTTP_CHARS:
            return False
        if line in _WAITS:
            return self._visit.now_unix_s < self._waits_until_s
        return (
            len(self._statuses) < self._most_requests
            and self._answer_chars < MAX_ANSWER_CHARS
            and self.round.visits <= self.round.most_calls
            and len(self.round.logged or ()) < MAX_LOGGED_SERVICES
        )

    def play(self, line: str) -> object:
        return self.wait(line) if line in _WAITS else self.ask(line)

    def wait(self, line: str) -> bool:
        """Gives whether the step could wait any longer."""
        if not self.has_room_for(line):
            return False
        self._is_visit_over |= self.round.has_changed or line == AFTER_A_POLL
        if line != FOR_A_CHANGE or not any(True for _ in self.round.waiting(LONGEST_STEP_S)):
            self.round.pause(_WAITS[line])
        self._note(line)
        return True

    def ask(self, line: str) -> Response:
        request = request_of(line)
        if self.round.has_changed and self._reads_the_change(request):
            self.round.catch_up()
            self._is_visit_over = True
        if self._is_visit_over:
            self._visit, self._is_visit_over = self.round.visit(), False
        self._visit.is_remote = True
        response = _ANSWERS[self._api](self._visit, request)
        if proxy.PATH.fullmatch(request.path):  # A query is a step, however it is sent.
            self._most_requests = 0
        self._note(line)
        self._paths.add(request.path.removesuffix("/eviction").removesuffix("/scale"))
        self._statuses.append(response.status)
        self._answer_chars += len(response.body)
        asked = " ".join(line.split(" ", 2)[:2])
        self._heard.append(f"{asked} -> {response.status}\n{response.body[:MAX_OUTPUT_CHARS].rstrip()}\n")
        return response

    def _note(self, line: str) -> None:
        self._lines.append(line)
        self._sent_chars += len(line) + 1

    def _reads_the_change(self, request: Request) -> bool:
        """Such a read comes after the change's time. `apply` only reads each object before it writes that."""
        if request.method != "GET" or self._awaits_a_pod(request):
            return False
        try:
            call, subresource = kubernetes.call_of(request)
        except ApiError:
            return True
        is_applying = call.name and not subresource and request.path not in self._paths
        return not is_applying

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
        if lines[0] in _WAITS:
            raise BadAction(f"an {HTTP} action must begin with a request")
        if max(map(len, lines)) <= MAX_REQUEST_CHARS:
            return lines
    raise BadAction(f"a request may have at most {MAX_REQUEST_CHARS} characters, and a step {MAX_HTTP_CHARS}")
