"""`serve --workers`: further processes that each take a share of the WebSockets.

Each is a whole server, with a port on loopback through which the first reaches its sessions.
"""

import asyncio
import logging
import socket
import sys
import threading
from contextlib import ExitStack
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess

from incident_env.errors import InputError
from incident_env.evaluation.workers.spawning import SPAWN, ctrl_c_held_back, reap
from incident_env.server.application import app_of
from incident_env.server.connections import MAX_PATIENCE_S
from incident_env.server.listening import SHUTDOWN_S, dedicate_process, listen, server_for, url_of
from incident_env.server.sessions.registry import Sessions
from incident_env.server.settings import ServerSettings
from incident_env.server.workers.handover import ChannelListener, Handover
from incident_env.server.workers.peers import Peers

_GOODBYE_S = 3 * SHUTDOWN_S  # a worker also has records to write

_log = logging.getLogger(__name__)


def check_platform() -> None:
    if sys.platform != "linux":
        raise InputError("--workers needs Linux; elsewhere, run one server on each of several ports")


def serve_with_workers(settings: ServerSettings, listener: socket.socket, workers: int) -> None:
    """Until a signal. This process counts as one of the workers, and none of the others outlives it."""
    urls, channels, leaving = {}, [], threading.Event()
    with ExitStack() as reaping, ExitStack() as closing:  # so that all are told before any is waited for
        for number in range(1, workers):
            prefix = f"{number}-"
            ours, theirs = socket.socketpair()
            channels.append(closing.enter_context(ours))
            with theirs, listen("127.0.0.1", 0) as private, ctrl_c_held_back():
                urls[prefix] = url_of(private)
                process = SPAWN.Process(target=_serve_as_worker, args=(settings, prefix, private, theirs))
                process.start()
                reaping.callback(reap, process, _GOODBYE_S)
            threading.Thread(target=_watch, args=(process, leaving), daemon=True).start()
        closing.callback(leaving.set)
        ours, theirs = socket.socketpair()
        handover = Handover(
            closing.enter_context(ours), channels, min(settings.idle_timeout_s, MAX_PATIENCE_S)
        )
        sessions = Sessions(settings, peers=Peers(urls, settings.token))
        asyncio.run(_serve_as_first(sessions, theirs, handover, listener))


async def _serve_as_first(
    sessions: Sessions, channel: socket.socket, handover: Handover, listener: socket.socket
) -> None:
    accepting = asyncio.create_task(handover.serve(listener))
    try:
        await _serve(sessions, channel)
    finally:
        accepting.cancel()


def _serve_as_worker(
    settings: ServerSettings, prefix: str, private: socket.socket, channel: socket.socket
) -> None:
    dedicate_process()
    settings = settings.model_copy(update={"play_only": True})  # only the first knows all that is in play
    asyncio.run(_serve(Sessions(settings, prefix=prefix), channel, private))


async def _serve(sessions: Sessions, channel: socket.socket, *listeners: socket.socket) -> None:
    def stop() -> None:
        server.should_exit = True

    server = server_for(app_of(sessions), sessions.settings.idle_timeout_s)
    await server.serve([ChannelListener(channel, on_end=stop), *listeners])


def _watch(process: BaseProcess, leaving: threading.Event) -> None:
    wait([process.sentinel])
    if not leaving.is_set():
        _log.error("a worker died (%s) with its sessions; the others take its share", reap(process, 1))
