"""The files that a command names."""

from incident_env.kube.api.status import quoted
from incident_env.shell.bash.files import read_file
from incident_env.shell.kubectl.invocation import Failure, Invocation

_STANDARD_INPUT = ("-", "/dev/stdin")


def file_text(run: Invocation, path: str) -> str:
    if (text := run.stdin if path in _STANDARD_INPUT else read_file(path)) is None:
        raise Failure(f"the path {quoted(path)} does not exist")
    return text
