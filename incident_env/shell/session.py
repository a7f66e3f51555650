"""An agent's terminal, with the programs that reach its cluster."""

from collections.abc import Callable
from typing import Protocol

from incident_env.backends.promql.limits import one_command
from incident_env.backends.registry import BACKENDS
from incident_env.kube.client import Access, Output
from incident_env.kube.visit import Visit
from incident_env.shell.bash.terminal import Terminal, Tool
from incident_env.shell.curl.command import curl
from incident_env.shell.inside.terminal_tools import tools_of
from incident_env.shell.kubectl.command import kubectl


class Turn(Protocol):
    """The step that a command is played in. It decides how time passes."""

    most_calls: int

    def visit(self) -> Visit: ...

    def now_unix_s(self) -> float: ...

    def sleep(self, seconds: float) -> None: ...

    def note_output(self, visit: Visit, printed: str, shown: str) -> None:
        """What a call printed, and what the whole command has come to show."""


class Session:
    def __init__(self) -> None:
        self._terminal = Terminal({each.variable: each.url for each in BACKENDS.values()})

    @one_command()
    def run(self, command: str, turn: Turn) -> Output:
        """Each call of a program that reaches the cluster makes a visit of its own."""
        printed: list[tuple[Visit, str]] = []

        def as_tool(program: Callable[[Visit, list[str], str], Output]) -> Tool:
            def call(arguments: list[str], stdin: str) -> Output:
                visit = turn.visit()
                output = program(visit, arguments, stdin)
                printed.append((visit, output.stdout))
                return output

            return call

        programs = {"kubectl": kubectl, "curl": curl} | {
            name: _beside_the_api(name) for name in ("ssh", "openssl", "crane")
        }
        tools = {name: as_tool(program) for name, program in programs.items()}
        output = self._terminal.run(
            command, tools, now_unix_s=turn.now_unix_s, sleep=turn.sleep, most_calls=turn.most_calls
        )
        for visit, stdout in printed:
            turn.note_output(visit, stdout, output.stdout)
        return output


def _beside_the_api(name: str) -> Callable[[Visit, list[str], str], Output]:
    def program(visit: Visit, arguments: list[str], stdin: str) -> Output:
        if name == "ssh" and not visit.allows(Access("create", "", "nodes/proxy")):
            return Output(stderr="oncall: Permission denied (publickey).\n", status=255)
        return tools_of(visit.cluster)[name](arguments, stdin)

    return program
