"""A user's program playing one episode."""

import signal
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from incident_env.episode.actions import GIVE_UP
from incident_env.episode.episode import Episode
from incident_env.episode.records import Record, Turn
from incident_env.errors import InputError
from incident_env.evaluation.agents import AgentFailure
from incident_env.evaluation.programs.conversion import converted, has_known_names, stated_declaration
from incident_env.evaluation.programs.environment import environment_for, without_secrets
from incident_env.evaluation.programs.spec import ProgramSpec
from incident_env.evaluation.programs.supervision import Exit, supervise
from incident_env.llm.replies import one_line

Ending = Literal["json", "prose", "mcp", "invalid", "undeclared", "timed_out", "out_of_steps"]

_UNSTARTED = {126: "cannot be run", 127: "cannot be found"}  # by the shell's exit codes
_MAX_COMPLAINT_CHARS = 300


def play_program(program: ProgramSpec, episode: Episode, run_id: str, trial: int) -> Record:
    exit_ = _run(program, episode)
    episode.close_step()
    ending, turn = (None, None) if episode.done else _conclude(program, episode, exit_)
    if not episode.done:
        episode.step({"action_type": GIVE_UP})
    record = episode.record(program.label, run_id, trial)
    if turn:
        record.steps[-1] = record.steps[-1].model_copy(update=turn.model_dump(exclude_unset=True))
    ending = ending or ("mcp" if "declared" in record.steps[-1].data else "out_of_steps")
    return record.model_copy(update={"program_ending": ending})


def _run(program: ProgramSpec, episode: Episode) -> Exit:
    with TemporaryDirectory(prefix="incident-env-") as folder, program.staged(episode) as stage:
        environment = environment_for(episode, stage, Path(folder))
        briefing = Path(folder, "briefing")
        briefing.write_text(f"{environment['INCIDENT_BRIEFING']}\n", encoding="utf-8")
        with briefing.open("rb") as stdin:
            status, *streams = supervise(
                program.command, environment, stdin, program.time_limit_s, stage.over
            )
    return Exit(status, *(without_secrets(text, environment, stage) for text in streams))


def _conclude(program: ProgramSpec, episode: Episode, exit_: Exit) -> tuple[Ending, Turn | None]:
    """Play the declaration that the program has left, if any."""
    if exit_.status is None:
        return "timed_out", None
    if exit_.status:
        raise _failure(exit_.status, exit_.stderr, started=episode.steps > 0)
    briefing, turn = episode.briefing.data, None
    declaration = stated_declaration(exit_.stdout)
    if (
        program.settings
        and exit_.stdout.strip()
        and not (declaration and has_known_names(declaration, briefing))
    ):
        declaration, turn = converted(exit_.stdout, briefing, program.settings)
    if declaration is None:
        return "undeclared", turn
    if not episode.step(declaration).terminated:
        return "invalid", turn
    return "prose" if turn else "json", turn


def _failure(status: int, stderr: str, started: bool) -> Exception:
    last_line = one_line(stderr.strip().rpartition("\n")[2], _MAX_COMPLAINT_CHARS)
    said = f": {last_line}" if last_line else ""
    if status in _UNSTARTED and not started:  # no other episode would go better
        return InputError(f"the program of --command {_UNSTARTED[status]}{said}")
    how = f"signal {-status}, {signal.strsignal(-status)}" if status < 0 else f"exit code {status}"
    return AgentFailure(f"the program crashed ({how}){said}")
