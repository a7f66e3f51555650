"""The actions of `interface="shell"`. The cluster's tools are loaded with this module, on first use."""

from itertools import takewhile

from incident_env.catalog.actions import SHELL
from incident_env.episode import exchanges
from incident_env.episode.actions import MAX_COMMAND_CHARS, Action, BadAction
from incident_env.episode.rounds import Round
from incident_env.shell.session import Session as Session
from incident_env.views.text import Data


def play(action: Action, round: Round, session: Session) -> Data:
    """Raises `BadAction` before anything has been played. The round is left open."""
    if action.action_type != SHELL:
        return _requests(action, round)
    if not action.command:
        raise BadAction(f"{SHELL} needs a command, as text: for example 'kubectl get pods -A'")
    if len(action.command) > MAX_COMMAND_CHARS:
        raise BadAction(f"a command may have at most {MAX_COMMAND_CHARS} characters")
    stdout, stderr, status = session.run(action.command, round)
    return {"stdout": stdout, "stderr": stderr, "exit_status": status}


def _requests(action: Action, round: Round) -> Data:
    lines = exchanges.read_lines(action)
    exchange = exchanges.Exchange(action.target, round)
    answered = [exchange.play(line) for line in takewhile(exchange.has_room_for, lines)]
    data = exchange.output()
    if len(answered) < len(lines):
        data["responses"] += f"[the step was full after {len(answered)} of its {len(lines)} requests]\n"
    return data
