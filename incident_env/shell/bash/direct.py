"""A tool, alone or piped through the commonest filters, is run without a worker or an interpreter.

These filters read no file here, and their work is counted, so they are safe in any process.
"""

import re
from typing import NoReturn

from incident_env.kube.client import Output
from incident_env.shell.bash.call import Call, Misuse, Program, run_ours
from incident_env.shell.bash.files import Place
from incident_env.shell.bash.grep import grep, grep_options
from incident_env.shell.bash.host import Host
from incident_env.shell.bash.job import Job
from incident_env.shell.bash.plain import plain_stages
from incident_env.shell.bash.sort import order_of, sort
from incident_env.shell.bash.tail import tail, tail_options

_HEAD_LINES = re.compile(r"(?:-|-n ?)([1-9][0-9]{0,5})|")
_MAX_STAGES = 8
_MAX_LISTED_CHARS = 2**16  # Past some more, the interpreter clips its output.


def direct_stages(job: Job, host: Host) -> list[list[str]]:
    """There are none if the job needs the interpreter."""
    stages = plain_stages(job.command, job.environment) if isinstance(job.command, str) else [job.command]
    if not 0 < len(stages) <= _MAX_STAGES or stages[0][0] not in host.tools:
        return []
    is_direct = all(name not in host.tools and _reads_only_stdin(name, rest) for name, *rest in stages[1:])
    return stages if is_direct else []


def listed_environment(job: Job, host: Host) -> Output | None:
    """If the job is `env` alone, which is the commonest thing to run in a pod."""
    if job.command != ["env"] or "env" in host.tools:
        return None
    variables = {"PWD": job.directory, **job.environment, "USER": host.user}
    text = "".join([f"{name}={value}\n" for name, value in sorted(variables.items())])
    return Output(text) if text.isascii() and len(text) < _MAX_LISTED_CHARS else None


def filtered(output: Output, stages: list[list[str]], host: Host) -> Output:
    for name, *arguments in stages:
        after = run_ours(Call(name, arguments, output.stdout, {}, Place(_no_files, "/"), host, _FILTERS))
        output = after._replace(stderr=output.stderr + after.stderr)
    return output


def _reads_only_stdin(name: str, arguments: list[str]) -> bool:
    if name not in _FILTERS:
        return False
    if name == "head":
        return _head_lines(arguments) is not None
    if name == "sort":
        return order_of(arguments) is not None
    try:
        if name == "tail":
            return not tail_options(arguments).has("")
        options = grep_options(arguments)
    except Misuse:
        return False
    return not options.has("f", "r", "R") and len(options.every("")) == (not options.has("e"))


def _head_lines(arguments: list[str]) -> int | None:
    """None for any use but the plainest, which is left to the library's `head`."""
    found = _HEAD_LINES.fullmatch(" ".join(arguments))
    return int(found[1] or 10) if found and all(each and " " not in each for each in arguments) else None


def _head(call: Call) -> Output:
    many = _head_lines(call.arguments) or 0
    lines = call.stdin.split("\n", many)
    return Output("\n".join(lines[:many]) + "\n" * (len(lines) > many))


def _no_files() -> NoReturn:
    raise AssertionError("a filter that reads files runs in a worker")


_FILTERS: dict[str, Program] = {
    "head": _head,
    "sort": sort,
    "tail": tail,
    **dict.fromkeys(("grep", "egrep", "fgrep"), grep),
}
