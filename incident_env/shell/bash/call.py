"""A call of one of the programs that we have written or wrapped."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from incident_env.kube.client import Output
from incident_env.shell.bash.files import Place
from incident_env.shell.bash.host import NOT_FOUND, Host


class Misuse(Exception):
    """What a filter says on its standard error before it fails."""


class Call(NamedTuple):
    name: str
    arguments: list[str]
    stdin: str
    environment: Mapping[str, str]
    place: Place
    host: Host
    programs: Mapping[str, "Program"]
    depth: int = 1  # of its shell
    has_stdin: bool = True


Program = Callable[[Call], Output]


def run_ours(call: Call) -> Output:
    if call.name not in call.programs:
        return Output(stderr=f"{call.name}: not available in this shell\n", status=NOT_FOUND)
    try:
        return call.programs[call.name](call)
    except Misuse as error:
        return Output(stderr=f"{call.name}: {error}\n", status=2 if call.name.endswith("grep") else 1)
