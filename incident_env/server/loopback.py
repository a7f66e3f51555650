"""One episode on a loopback port of its own, for a program that `eval --command` runs.

It has only the routes that act within the episode. So the program cannot start another, and sees no grade.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from fastapi import FastAPI

from incident_env.backends.registry import BACKENDS
from incident_env.episode.episode import Episode
from incident_env.evaluation.programs.spec import MAX_TIME_LIMIT_S, Stage
from incident_env.server.application import for_agents
from incident_env.server.listening import listen, server_for, url_of
from incident_env.server.messages import paths_of
from incident_env.server.refusal import Reason, Refusal
from incident_env.server.sessions.registry import Sessions
from incident_env.server.sessions.session import Session
from incident_env.server.settings import ServerSettings
from incident_env.server.warmup import warm_up_shell


class _Borrowed(Sessions):
    """The episode's owner grades and records it."""

    def __init__(self) -> None:
        super().__init__(ServerSettings(idle_timeout_s=2 * MAX_TIME_LIMIT_S, child_processes=False))
        self.over = threading.Event()

    async def finish(self, session: Session, *, abandoned: bool = False) -> None:
        self.over.set()

    def playing(self, session_id: str) -> Session:
        if self.over.is_set():
            raise Refusal(Reason.OUT_OF_TURN, "the episode is over")
        return super().playing(session_id)


@contextmanager
def staged(episode: Episode) -> Iterator[Stage]:
    """Until this ends, the episode belongs to the server's thread."""
    warm_up_shell()  # or the compiler would take some of the program's time
    sessions = _Borrowed()
    session_id = sessions.adopt(episode, "program")
    paths = paths_of(session_id)
    server = server_for(for_agents(FastAPI(openapi_url=None), sessions))
    with listen("127.0.0.1", 0) as listener:
        url = url_of(listener)
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            yield Stage(
                url + paths["kubernetes_path"],
                {each.variable: f"{url}/{name}/{session_id}" for name, each in BACKENDS.items()},
                url + paths["mcp_path"],
                sessions.over,
            )
        finally:
            server.should_exit = True
            thread.join()
