"""`incident-env play`."""

import contextlib
import secrets
import sys
from typing import TYPE_CHECKING, Annotated

import typer

from incident_env.cli import flags, terminal
from incident_env.cli.recording import prepare_or_warn
from incident_env.episode.arguments import Arguments
from incident_env.episode.trajectories import DEFAULT_PATH, append_record
from incident_env.errors import InputError, file_problem

if TYPE_CHECKING:
    from incident_env.episode.episode import Episode

_FRESH_SEEDS = 1_000_000


def play(
    task: flags.Task = None,
    seed: Annotated[
        int | None, typer.Option(metavar="S", help="Which incident. A fresh one by default.")
    ] = None,
    split: flags.Split = None,
    salt: flags.Salt = None,
    reward: flags.Reward = None,
    max_steps: flags.MaxSteps = None,
    topology: flags.Topology = None,
    faults: flags.Faults = None,
    dials: flags.Dials = None,
    interface: flags.Interface = None,
    catalog: flags.Catalog = None,
    agent: Annotated[str, typer.Option(metavar="NAME", help="What the record calls you.")] = "human",
    out: flags.Out = DEFAULT_PATH.parent,
) -> None:
    """Work an incident yourself, in the terminal.

    Type actions such as `read_logs auth-service`, or their JSON. In a raw task, type commands.
    A finished episode is recorded.

    \b
    Example:
      incident-env play --task task_cpu_spike
    """
    from incident_env.cli.debriefing import print_debriefing
    from incident_env.episode.episode import Episode

    conditions = {"split": split, "salt": salt, "reward": reward, "max_steps": max_steps}
    conditions |= {"topology": topology, "faults": faults, "dials": dials}
    arguments = Arguments.parse(task_id=task, interface=interface, catalog=catalog, **conditions)
    seed = secrets.randbelow(_FRESH_SEEDS) if seed is None else seed
    episode = Episode(arguments, seed)
    path = out / DEFAULT_PATH.name
    prepare_or_warn(path)
    _converse(episode)
    if not episode.done:
        terminal.note(f"Left unfinished, so nothing is recorded. --seed {seed} gives this incident again.")
        return
    record = episode.record(agent)
    try:
        append_record(path, record)
    except OSError as error:
        raise InputError(f"the episode was NOT recorded: {file_problem(error)}") from None
    finally:
        print_debriefing(record)
    print(terminal.one_line(f"Recorded in {path}. --seed {seed} gives this incident again."))


def _converse(episode: "Episode") -> None:
    from incident_env.cli.prompt import prompt_for
    from incident_env.episode.resolution import shows_rewards

    prompt = prompt_for(episode.briefing.data)
    if sys.stdin.isatty():
        with contextlib.suppress(ImportError):  # Windows has no readline
            prompt.complete_on_tab()
    print(terminal.plain(episode.briefing.message))
    print(f"\n{prompt.introduction()}")
    while not episode.done and (action := prompt.ask(f"step {episode.steps + 1}/{episode.max_steps}> ")):
        after = episode.step(action)
        print(terminal.plain(after.message))
        if shows_rewards(episode.arguments):
            print(f"reward {after.reward:+.2f}")
