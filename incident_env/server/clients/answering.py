"""An episode as its real clients find it: on their own clock, and with steps that fit what they do."""

import json
import time
from collections.abc import Callable
from typing import Any

from incident_env.backends.web import Request, Response
from incident_env.engine.state import TICK_S
from incident_env.episode.episode import Episode
from incident_env.episode.exchanges import FOR_A_TICK, free_answer, uncounted_answer
from incident_env.server.clients import streams
from incident_env.server.clients.clock import CallerClock
from incident_env.server.clients.messages import Answer, Asked, Stream
from incident_env.server.clients.steps import Steps, is_monitoring, is_one_request


class Clients:
    def __init__(self, episode: Episode, real_clock: Callable[[], float] = time.time) -> None:
        self._episode, self._now_s = episode, real_clock
        self._clock, self._steps = CallerClock(), Steps(episode)

    def answer(self, asked: Asked) -> Answer:
        """Raises `EpisodeOver` if the request would begin a step after the last."""
        episode, steps = self._episode, self._steps
        if free := free_answer(asked.api, asked.request, episode.cluster):
            return _answer(free.body, free)
        self._set_clock()
        is_dated = self._clock.is_used_by(asked.request)
        known_as = asked._replace(request=self._clock.ages_of(self._translated(asked, is_dated)))
        call = streams.streaming(asked)
        polled = steps.is_poll(known_as, self._now_s())
        session = "" if polled else steps.session_for(asked, self._now_s())
        self._set_clock()  # Closing a step takes time.
        request, version = self._translated(asked, is_dated), episode.cluster.store.version
        request = streams.held(request) if call and not call.name else request
        if polled:
            response = uncounted_answer(asked.api, request, episode.cluster)
        else:
            response = episode.request(asked.api, request, session)
        changed = request.method != "GET" and (episode.cluster.store.version != version or _is_exec(request))
        steps.note(known_as, self._now_s(), polled=polled, changed=changed)
        self._set_clock()
        body = self._dated(response, asked, request) if is_dated else response.body
        if call and response.status == 200 and (step := episode.open_step):
            return _answer(body, response, streams.opened(asked, call, episode.cluster, step, self._now_s()))
        if not (steps.has_more or polled) and is_one_request(asked):
            episode.close_step()
        return _answer(body, response)

    def more(self, stream: Stream) -> Answer:
        """While a stream is open, the episode's clock keeps up with the client's."""
        episode, now_s = self._episode, self._now_s()
        if not stream.hurries_until_s:
            self._steps.note_stream(stream.program, now_s)
        if (step := episode.open_step) and self._clock.lag_s(self._episode_s(), now_s) >= TICK_S:
            step.wait(FOR_A_TICK)
        text, rest = streams.more(stream, episode.cluster, step)
        self._set_clock()
        is_log = stream.request.path.rstrip("/").endswith("/log")
        text = self._clock.in_text(text) if is_log else self._clock.in_objects(text)
        rest = rest._replace(sent_s=now_s) if rest and text else rest
        is_over = rest and (now_s >= rest.ends_s or now_s - rest.sent_s >= rest.patience_s)
        return Answer(text.encode(errors="replace"), rest=None if is_over else rest)

    def told(self, value: Any) -> Any:
        """A part of an observation, on the caller's clock."""
        self._set_clock()
        return _with_texts(value, self._clock.in_output)

    def meant(self, action: object) -> object:
        """An action, on the episode's clock."""
        self._set_clock()
        return _with_texts(action, self._clock.in_command)

    def _episode_s(self) -> float:
        scene = self._episode.scene
        return scene.start_unix_s + scene.now_s

    def _set_clock(self) -> None:
        self._clock.set(self._episode_s(), self._now_s())

    def _translated(self, asked: Asked, is_dated: bool) -> Request:
        if not is_dated:
            return asked.request
        request = self._clock.to_episode(asked.request)
        is_posted = is_monitoring(asked) and "json" in request.content_type
        return request._replace(body=self._clock.posted(request.body)) if is_posted else request

    def _dated(self, response: Response, asked: Asked, request: Request) -> str:
        if is_monitoring(asked):
            return self._clock.in_telemetry(response.body, request)
        if response.status == 200 and _is_exec(request):
            return json.dumps(self.told(json.loads(response.body)))
        is_text = response.content_type.startswith("text/")
        return self._clock.in_text(response.body) if is_text else self._clock.in_objects(response.body)


def _with_texts(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {key: _with_texts(each, change) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_with_texts(each, change) for each in value]
    return change(value) if isinstance(value, str) else value


def _is_exec(request: Request) -> bool:
    return request.method == "POST" and request.path.rstrip("/").endswith("/exec")


def _answer(body: str, response: Response, rest: Stream | None = None) -> Answer:
    return Answer(body.encode(errors="replace"), response.status, response.content_type, rest)
