"""The library's interpreters. Resetting one takes a tenth of the time of making one, so a few are kept.

No episode holds one between commands, since each takes three of the process's file descriptors.
"""

import os
import threading
from collections.abc import Callable
from typing import NamedTuple

from bashkit import Bash, BuiltinContext, BuiltinResult, ExecutionProfile

from incident_env.shell.bash import image

MAX_IDLE = 12


class Settings(NamedTuple):
    user: str
    hostname: str
    directory: str
    environment: tuple[tuple[str, str], ...]
    files: tuple[tuple[str, str], ...]
    programs: frozenset[str]  # that /bin lists beside the library's own
    covered: frozenset[str]  # the names that go to the callback
    callback: Callable[[BuiltinContext], BuiltinResult]
    roomy: bool
    most_commands: int
    limit_s: float


class _Pool:
    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.idle: list[tuple[Settings, Bash]] = []  # the latest last


# A forked process must neither use nor free its parent's interpreters, whose threads it lacks.
_POOLS: dict[int, _Pool] = {}


def take(settings: Settings) -> Bash:
    pool = _POOLS.setdefault(os.getpid(), _Pool())
    with pool.lock:
        for place, (kept, _) in enumerate(pool.idle):
            if kept == settings:
                return pool.idle.pop(place)[1]
    bash = Bash(
        username=settings.user,
        hostname=settings.hostname,
        cwd=settings.directory,
        env={encodable(name): encodable(value) for name, value in settings.environment},
        files={path: encodable(text) for path, text in settings.files},
        custom_builtins=dict.fromkeys(settings.covered, settings.callback),
        profile=ExecutionProfile.Standard if settings.roomy else ExecutionProfile.Hardened,
        max_commands=settings.most_commands,
        max_loop_iterations=settings.most_commands,
        timeout_seconds=settings.limit_s,
    )
    image.cover_system_files(bash, settings.programs, dict(settings.files))
    return bash


def give_back(settings: Settings, bash: Bash) -> None:
    """The caller has undone its own mounts, which a reset would keep."""
    bash.reset()
    pool = _POOLS[os.getpid()]
    with pool.lock:
        pool.idle.append((settings, bash))
        del pool.idle[:-MAX_IDLE]


def encodable(text: str) -> str:
    return text if text.isascii() else text.encode(errors="replace").decode()
