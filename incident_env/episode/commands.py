"""The actions of `interface="shell"`. The cluster's tools are loaded with this module, on first use."""

from itertools import takewhile

from incident_env.backends.promql.limits import one_command
from incident_env.catalog.actions import SHELL
from incident_env.episode import exchanges
from incident_env.episode.actions import MAX_COMMAND_CHARS, Action, BadAction
from incident_env.episode.evidence import keep_what_is_shown
from incident_env.episode.rounds import Round
from incident_env.kube.visit import Visit
from incident_env.shell.bash.screen import MAX_CALLS
from incident_env.shell.bash.terminal import Terminal, Tool
from incident_env.shell.curl.command import curl
from incident_env.shell.kubectl.command import kubectl
from incident_env.shell.program import Output, Program
from incident_env.views.text import Data
from incident_env.world.packaging import PROMETHEUS_URL


def new_terminal() -> Terminal:
    return Terminal({"PROMETHEUS_URL": PROMETHEUS_URL})


def play(action: Action, round: Round, terminal: Terminal) -> Data:
    """Raises `BadAction` before anything has been played. The round is left open."""
    if action.action_type != SHELL:
        return _requests(action, round)
    if not action.command:
        raise BadAction(f"{SHELL} needs a command, as text: for example 'kubectl get pods -A'")
    if len(action.command) > MAX_COMMAND_CHARS:
        raise BadAction(f"a command may have at most {MAX_COMMAND_CHARS} characters")
    stdout, stderr, status = _run(action.command, round, terminal)
    return {"stdout": stdout, "stderr": stderr, "exit_status": status}


@one_command()
def _run(command: str, round: Round, terminal: Terminal) -> Output:
    """Each call of kubectl, curl or sleep makes a visit of its own. Any sleep is one `wait`."""
    printed: list[tuple[Visit, str]] = []

    def as_tool(program: Program) -> Tool:
        def call(arguments: list[str], stdin: str) -> Output:
            visit = round.visit()
            output = program(visit, arguments, stdin)
            printed.append((visit, output.stdout))
            return output

        return call

    output = terminal.run(
        command,
        {"kubectl": as_tool(kubectl), "curl": as_tool(curl)},
        now_unix_s=round.now_unix_s,
        sleep=lambda seconds: round.visit().wait(),
        most_calls=MAX_CALLS,
    )
    for visit, stdout in printed:
        keep_what_is_shown(visit, stdout, output.stdout)
    return output


def _requests(action: Action, round: Round) -> Data:
    lines = exchanges.read_lines(action)
    exchange = exchanges.Exchange(action.target, round)
    answered = [exchange.ask(line) for line in takewhile(exchange.has_room_for, lines)]
    data = exchange.output()
    if len(answered) < len(lines):
        data["responses"] += f"[the step was full after {len(answered)} of its {len(lines)} requests]\n"
    return data
