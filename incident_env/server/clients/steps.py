"""Which step a client's request belongs to, if it costs one at all. HTTP does not say."""

import re
from typing import NamedTuple

from cachetools import LRUCache

from incident_env.backends.forms import FORM
from incident_env.backends.kubernetes import proxy
from incident_env.backends.web import Request
from incident_env.episode.episode import Episode
from incident_env.episode.exchanges import AFTER_A_POLL, FOR_A_CHANGE, Exchange, line_of
from incident_env.server.clients.messages import KUBERNETES_API, Asked

POLL_S = 30.0  # A read that comes again within this time is a poll.
BURST_S = 1.0  # of silence, after which a program's requests are no longer one piece of work
RETRY_S = 0.5  # kubectl pauses for at least this long between the tries of one command.
SHORTEST_STEP_S = 120.0  # Polls go on being free for this long, even if their step can wait no more.

_READING = re.compile(r"kubectl (?:get|describe|logs|top|events|wait|rollout (?:status|history))\b")
_SUBJECT = re.compile(r"(?:/api/[^/]+|/apis/[^/]+/[^/]+)(?:/namespaces/[^/]+(?=/))?(?:/[^/]+){0,2}")
_CURSOR = re.compile(r"(?<![^&])(?:resourceVersion|timeoutSeconds)=[^&]*&?")
_REMEMBERED = 1024


class _Heard(NamedTuple):
    at_s: float
    state: tuple[int, float]  # of the cluster, when it was answered
    command: str
    tries: int  # by that command


def is_monitoring(asked: Asked) -> bool:
    return asked.api != KUBERNETES_API or bool(proxy.PATH.fullmatch(asked.request.path))


class Steps:
    def __init__(self, episode: Episode) -> None:
        self._episode = episode
        self._heard: LRUCache[int, _Heard] = LRUCache(_REMEMBERED)  # since the last write
        self._commands: LRUCache[str, bool] = LRUCache(_REMEMBERED)  # whether each is a poll
        self._followers: LRUCache[str, float] = LRUCache(_REMEMBERED)  # when each last held a stream open
        self._burst, self._burst_s = "", 0.0  # the open step's, and when its latest request was answered
        self._step: Exchange | None = None
        self._step_s = 0.0  # when that was opened

    def note_stream(self, program: str, now_s: float) -> None:
        """A program that follows the cluster in real time is not waiting for anything by its polls."""
        self._followers[program] = now_s

    def is_poll(self, asked: Asked, now_s: float) -> bool:
        """If it is, the time that the client would have waited has passed."""
        step, heard = self._episode.open_step, self._heard.get(_key(asked))
        if not (step and heard and now_s - heard.at_s <= POLL_S):
            return False
        if asked.command in self._commands:
            is_polling = self._commands[asked.command]
            return (is_polling or self._waits_to_retry(asked, heard, step, now_s)) and _is_read(asked)
        if not _is_read(asked) or (asked.command and not (_READING.match(asked.verb) and self.has_more)):
            return False
        is_following = now_s - self._followers.get(asked.program, 0.0) <= POLL_S
        is_stale = bool(asked.command) or heard.state == self._state() or step.round.has_changed
        if is_following or not is_stale or step.wait(AFTER_A_POLL) or now_s - self._step_s < SHORTEST_STEP_S:
            if asked.command:
                self._commands[asked.command] = True
            return True
        self._episode.close_step()
        return False

    def session_for(self, asked: Asked, now_s: float) -> str:
        """For a request that is no poll. If it is to begin a step, the open one is closed."""
        step, is_new = self._episode.open_step, asked.command not in self._commands
        if asked.command:
            self._commands.setdefault(asked.command, False)
        # Commands that run at the same time must not end each other's steps.
        goes_on = (
            not is_new
            if asked.command
            else (self._burst == _burst(asked) and now_s - self._burst_s <= BURST_S)
        )
        if (
            step
            and goes_on
            and not is_monitoring(asked)
            and step.takes(asked.api, step.session, line_of(asked.request))
        ):
            return step.session or ""
        self._episode.close_step()
        return f"step {self._episode.steps + 1}"

    def note(self, asked: Asked, now_s: float, *, polled: bool, changed: bool) -> None:
        """Of a request that has been answered."""
        if changed:
            self._heard.clear()
        else:
            earlier = self._heard.get(key := _key(asked))
            tries = earlier.tries + 1 if earlier and earlier.command == asked.command else 1
            self._heard[key] = _Heard(now_s, self._state(), asked.command, tries)
        if not polled:
            self._burst, self._burst_s = _burst(asked), now_s
        if self._step is not self._episode.open_step:
            self._step, self._step_s = self._episode.open_step, now_s

    @property
    def has_more(self) -> bool:
        """Whether the episode has a step after the open one."""
        return self._episode.steps + 1 < self._episode.max_steps

    def _waits_to_retry(self, asked: Asked, heard: _Heard, step: Exchange, now_s: float) -> bool:
        """`drain` asks after a pod each second, and repeats an eviction. `describe` merely reads twice."""
        if heard.command != asked.command or heard.tries < 2 or now_s - heard.at_s < RETRY_S:
            return False
        if heard.state == self._state():
            step.wait(FOR_A_CHANGE)
        return True

    def _state(self) -> tuple[int, float]:
        cluster = self._episode.cluster
        return cluster.store.version, cluster.now_s


def is_one_request(asked: Asked) -> bool:
    """Whether its sender is known not to be in the middle of a longer piece of work."""
    return is_monitoring(asked) or not (asked.command or asked.is_from_a_viewer)


def _is_read(asked: Asked) -> bool:
    request = asked.request
    is_query = is_monitoring(asked) and request.method == "POST" and request.content_type.startswith(FORM)
    return request.method == "GET" or is_query


def _key(asked: Asked) -> int:
    request: Request = asked.request._replace(query=_CURSOR.sub("", asked.request.query))
    return hash((asked.api, asked.program, asked.verb, request))


def _burst(asked: Asked) -> str:
    """A Go program makes many requests for one view. Another's belong together if about one object."""
    if asked.command or is_monitoring(asked):
        return ""
    subject = None if asked.is_from_a_viewer else _SUBJECT.match(asked.request.path)
    return f"{asked.program} {subject[0] if subject else ''}"
