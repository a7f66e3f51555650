"""Waiting for an agent whose `act` is a coroutine.

A process's agents all run on one event loop, because a client that they share is bound to its first loop.
"""

import asyncio
import threading
from collections.abc import Awaitable

_lock = threading.Lock()
_loop: asyncio.AbstractEventLoop | None = None


def wait_for(action: Awaitable[object]) -> object:
    """Its result, or its exception raised in the calling thread."""
    result, error = asyncio.run_coroutine_threadsafe(_settled(action), _running_loop()).result()
    if error is not None:
        raise error
    return result


async def _settled(action: Awaitable[object]) -> tuple[object, BaseException | None]:
    try:
        return await action, None
    except BaseException as error:  # a `SystemExit` would otherwise stop the loop, and every other episode
        return None, error


def _running_loop() -> asyncio.AbstractEventLoop:
    global _loop
    with _lock:
        if _loop is None:
            _loop = asyncio.new_event_loop()
            threading.Thread(target=_loop.run_forever, daemon=True).start()
        return _loop
