"""The files that a command names."""

from incident_env.kube.api.status import quoted
from incident_env.shell.kubectl.invocation import Failure, Invocation

_STANDARD_INPUT = ("-", "/dev/stdin")


def file_text(run: Invocation, path: str) -> str:
    if path not in _STANDARD_INPUT:
        raise Failure(f"the path {quoted(path)} does not exist")
    return run.stdin
