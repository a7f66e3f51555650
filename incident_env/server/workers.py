"""`serve --workers`: further processes that each take a share of the WebSockets.

Each is a whole server, with a port on loopback through which the first reaches its sessions.
"""

import logging
import socket
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess

import uvicorn

from incident_env.errors import InputError
from incident_env.evaluation.workers.spawning import SPAWN, ctrl_c_held_back, reap
from incident_env.server.application import app_of
from incident_env.server.dealing import TakingServer, channel, dealer
from incident_env.server.listening import SHUTDOWN_S, config_for, dedicate_process, listen, url_of
from incident_env.server.peers import Peers
from incident_env.server.sessions import Sessions
from incident_env.server.settings import ServerSettings

_GOODBYE_S = 3 * SHUTDOWN_S  # a worker also has records to write

_log = logging.getLogger(__name__)


def check_platform() -> None:
    if sys.platform != "linux":
        raise InputError("--workers needs Linux; elsewhere, run one server on each of several ports")


@contextmanager
def server_of_many(settings: ServerSettings, workers: int) -> Iterator[uvicorn.Server]:
    """The server of this process, which counts as one of the workers. None of the others outlives it."""
    urls, channels, leaving = {}, [], threading.Event()
    with ExitStack() as reaping, ExitStack() as closing:  # so that all are told before any is waited for
        for number in range(1, workers):
            prefix = f"{number}-"
            ours, theirs = channel()
            channels.append(closing.enter_context(ours))
            with theirs, listen("127.0.0.1", 0) as listener, ctrl_c_held_back():
                urls[prefix] = url_of(listener)
                process = SPAWN.Process(target=_serve, args=(settings, prefix, listener, theirs))
                process.start()
                reaping.callback(reap, process, _GOODBYE_S)
            threading.Thread(target=_watch, args=(process, leaving), daemon=True).start()
        closing.callback(leaving.set)
        app = app_of(Sessions(settings, peers=Peers(urls, settings.token)))
        yield uvicorn.Server(config_for(app, dealer(channels)))


def _watch(process: BaseProcess, leaving: threading.Event) -> None:
    wait([process.sentinel])
    if not leaving.is_set():
        _log.error("a worker died (%s) with its sessions; the others take its share", reap(process, 1))


def _serve(settings: ServerSettings, prefix: str, listener: socket.socket, dealt: socket.socket) -> None:
    dedicate_process()
    settings = settings.model_copy(update={"play_only": True})  # only the first knows all that is in play
    TakingServer(config_for(app_of(Sessions(settings, prefix=prefix))), dealt).run([listener])
