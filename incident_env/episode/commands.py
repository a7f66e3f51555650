"""The actions of `interface="shell"`. The cluster's tools are loaded with this module, on first use."""

from itertools import takewhile

from incident_env.episode import exchanges
from incident_env.episode.actions import MAX_COMMAND_CHARS, SHELL, Action, BadAction
from incident_env.episode.rounds import Round
from incident_env.shell.bash.interpreter import run
from incident_env.views.text import Data


def check(action: Action) -> None:
    """Raises `BadAction` before anything has been played."""
    if action.action_type != SHELL:
        exchanges.read_lines(action)
    elif not action.command:
        raise BadAction(f"{SHELL} needs a command, as text: for example 'kubectl get pods -A'")
    elif len(action.command) > MAX_COMMAND_CHARS:
        raise BadAction(f"a command may have at most {MAX_COMMAND_CHARS} characters")


def play(action: Action, round: Round) -> Data:
    if action.action_type == SHELL:
        stdout, stderr, status = run(action.command, round.visit)
        round.close()
        return {"stdout": stdout, "stderr": stderr, "exit_status": status}
    exchange = exchanges.Exchange(action.target, round)
    lines = exchanges.read_lines(action)
    answered = [exchange.ask(line) for line in takewhile(exchange.has_room_for, lines)]
    data = exchange.close()
    if len(answered) < len(lines):
        data["responses"] += f"[the step was full after {len(answered)} of its {len(lines)} requests]\n"
    return data
