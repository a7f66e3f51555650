"""Shells that a program starts, on the files of the shell that called it."""

import re
from dataclasses import replace

from bashkit import FileSystem

from incident_env.kube.client import Output
from incident_env.shell.bash.files import read_file
from incident_env.shell.bash.host import Host, OutOfTime
from incident_env.shell.bash.shell import Call, Ending, Shell, in_thread

FILTER_WORK = 30_000  # what starting one costs, so a command may start a thousand
SHELL_WORK = 300_000  # for one that can run other programs, since the library counts its commands anew
# The library neither counts nor interrupts jq's steps, nor those of a regular expression.
FILTER_LIMIT_S = 3.0

_SUBSTITUTED = "/dev/substituted"


def child_shell(call: Call, host: Host, uncovered: str = "") -> Shell:
    host.budget.spend(SHELL_WORK)
    return Shell(
        host,
        call.shell.programs,
        call.environment,
        call.place.directory,
        mounts=_shared_files(call),
        uncovered=uncovered,
    )


def run_original(call: Call, arguments: list[str]) -> Output:
    """Run the library's own program of this name, where it can call tools as `find -exec` does."""
    shell = child_shell(call, call.shell.host, call.name)
    return _output(shell.run_filter(_words(call, arguments), call.stdin))


def run_sealed(call: Call, arguments: list[str], *, roomy: bool = False) -> Output:
    """Run the library's own program of this name without tools, so that it is safe to leave it behind."""
    now_unix_s = call.shell.host.now_unix_s()
    call.shell.host.budget.spend(FILTER_WORK)
    shell = Shell(
        replace(call.shell.host, tools={}, now_unix_s=lambda: now_unix_s, sleep=lambda seconds: None),
        call.shell.programs,
        call.environment,
        call.place.directory,
        mounts=_shared_files(call),
        uncovered=call.name,
        roomy=roomy,
        limit_s=FILTER_LIMIT_S + 0.5,  # Our own wait ends first, so the message is always the same.
    )
    ending = in_thread(lambda: shell.run_filter(_words(call, arguments), call.stdin))
    try:
        return _output(ending.result(FILTER_LIMIT_S))
    except TimeoutError:
        raise OutOfTime from None


def _words(call: Call, arguments: list[str]) -> list[str]:
    return [call.name, *(_moved(each) if _is_substituted(each) else each for each in arguments)]


def _is_substituted(argument: str) -> bool:
    """Whether it is what `<(...)` expands to, which only the shell that made it can open."""
    return bool(re.fullmatch(r"/dev/fd/\d\d+", argument))


def _moved(path: str) -> str:
    return path.replace("/dev/fd", _SUBSTITUTED)


def _shared_files(call: Call) -> dict[str, FileSystem]:
    mounts = {"/": call.place.file_system()}
    if paths := list(filter(_is_substituted, call.arguments)):
        copies = mounts[_SUBSTITUTED] = FileSystem()
        for path in paths:
            copies.write_file(path.removeprefix("/dev/fd"), (read_file(path) or "").encode())
    return mounts


def _output(ending: Ending) -> Output:
    if ending.stopped:
        raise ending.stopped
    return ending.output
