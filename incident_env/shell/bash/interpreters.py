"""The library's interpreters. Resetting one takes a tenth of the time of making one, so a few are kept."""

from collections.abc import Callable
from typing import NamedTuple

from bashkit import Bash, BuiltinContext, BuiltinResult, ExecutionProfile

from incident_env.shell.bash import image

MAX_IDLE = 12
_NEVER_S = 86_400.0  # The library's own limit would count the time that tools take, too.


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


_IDLE: list[tuple[Settings, Bash]] = []  # the latest last


def take(settings: Settings) -> Bash:
    for place, (kept, _) in enumerate(_IDLE):
        if kept == settings:
            return _IDLE.pop(place)[1]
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
        timeout_seconds=_NEVER_S,
    )
    image.cover_system_files(bash, settings.programs, dict(settings.files))
    return bash


def give_back(settings: Settings, bash: Bash) -> None:
    """The caller has undone its own mounts, which a reset would keep."""
    bash.reset()
    _IDLE.append((settings, bash))
    del _IDLE[:-MAX_IDLE]


def encodable(text: str) -> str:
    return text if text.isascii() else text.encode(errors="replace").decode()
