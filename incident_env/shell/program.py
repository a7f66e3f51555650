"""What the shell runs."""

from collections.abc import Callable
from typing import NamedTuple

from incident_env.kube.visit import Visit


class Output(NamedTuple):
    stdout: str = ""
    stderr: str = ""
    status: int = 0


Program = Callable[[Visit, list[str], str], Output]  # with its arguments and its standard input
