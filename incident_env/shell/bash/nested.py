"""Shells that a program starts, on the files of the shell that called it."""

import re
from dataclasses import replace

from bashkit import FileSystem

from incident_env.kube.client import Output
from incident_env.shell.bash.call import Call
from incident_env.shell.bash.files import read_file
from incident_env.shell.bash.host import Ending, Host
from incident_env.shell.bash.shell import Shell

FILTER_WORK = 30_000  # what starting one costs, so a command may start a thousand
SHELL_WORK = 300_000  # for one that can run other programs, since the library counts its commands anew

_SUBSTITUTED = "/dev/substituted"


def child_shell(call: Call, host: Host, uncovered: str = "") -> Shell:
    host.budget.spend(SHELL_WORK)
    return Shell(
        host,
        call.programs,
        call.environment,
        call.place.directory,
        call.depth + 1,
        mounts=_shared_files(call),
        uncovered=uncovered,
    )


def run_child(call: Call, words: list[str], stdin: str, hidden: str) -> Output:
    """Run any program, without the tool that is `hidden`."""
    tools = {name: tool for name, tool in call.host.tools.items() if name != hidden}
    return _output(child_shell(call, replace(call.host, tools=tools)).run_program(words, stdin))


def run_original(call: Call, arguments: list[str]) -> Output:
    """Run the library's own program of this name, where it can call tools as `find -exec` does."""
    shell = child_shell(call, call.host, call.name)
    return _output(shell.run_filter(_words(call, arguments), call.stdin))


def run_sealed(call: Call, arguments: list[str], *, roomy: bool = False) -> Output:
    """Run the library's own program of this name without tools, which counts as less work."""
    now_unix_s = call.host.now_unix_s()
    call.host.budget.spend(FILTER_WORK)
    shell = Shell(
        replace(call.host, tools={}, now_unix_s=lambda: now_unix_s, sleep=lambda seconds: None),
        call.programs,
        call.environment,
        call.place.directory,
        call.depth + 1,
        mounts=_shared_files(call),
        uncovered=call.name,
        roomy=roomy,
    )
    return _output(shell.run_filter(_words(call, arguments), call.stdin))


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
