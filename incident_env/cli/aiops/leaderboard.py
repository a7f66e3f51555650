"""`incident-env aiops leaderboard`."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from incident_env.cli import flags, terminal
from incident_env.cli.aiops.plan import noting_warnings
from incident_env.errors import InputError
from incident_env.files import write_whole

if TYPE_CHECKING:
    from incident_env.aiops import Leaderboard
    from incident_env.aiops.contract import Task
    from incident_env.aiops.cutting import Cut
    from incident_env.aiops.leaderboards.runs import Contest
    from incident_env.aiops.plugins.plugin import Plugin

_BOARDS = Path("leaderboards")


def leaderboard(
    datasets: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="[DATASET]...", help="With none, the stored boards are shown and nothing is run."
        ),
    ] = None,
    tasks: Annotated[
        list[str] | None,
        Option("--task", metavar="TASK", help="detection, localisation or classification. Default: all."),
    ] = None,
    algorithms: Annotated[
        list[str] | None,
        Option(
            "--algorithm", "-a", metavar="NAME|FOLDER", help="Run this one; may be repeated. Default: all."
        ),
    ] = None,
    train: Annotated[
        list[Path] | None, Option(metavar="DATASET", help="Train on this, and test on every case.")
    ] = None,
    train_share: Annotated[
        float | None, Option(metavar="X", help="Of the faults, the earliest. Default: 0.6.")
    ] = None,
    withhold: Annotated[
        list[str] | None, Option(metavar="TYPE", help="Keep it out of training: its label is `new`.")
    ] = None,
    before: Annotated[float | None, Option(metavar="S", help="Seen before an onset. Default: 600.")] = None,
    after: Annotated[float | None, Option(metavar="S", help="Seen after an onset. Default: 300.")] = None,
    delay: Annotated[float | None, Option(metavar="S", help="Tell each onset this much late.")] = None,
    time_limit: Annotated[
        float, Option(metavar="S", help="For an algorithm's training and all its cases.")
    ] = 600,
    rerun: Annotated[bool, Option("--rerun", help="Run again what has a stored result or failure.")] = False,
    by_type: Annotated[bool, Option("--by-type", help="Add a table for each type of fault.")] = False,
    out: Annotated[Path, Option(metavar="DIR", file_okay=False, help="Where results are kept.")] = _BOARDS,
    html: Annotated[
        Path | None, Option(metavar="FILE", dir_okay=False, help="Write the boards as a page.")
    ] = None,
    as_json: flags.Json = False,
) -> None:
    """Rank algorithms on each dataset. Only those that are new or edited are run.

    \b
    Example:
      incident-env aiops leaderboard data/stress --task detection --html boards.html
      incident-env aiops leaderboard recordings/real --task localisation --train data/simulated
    """
    from incident_env.aiops import read_leaderboards
    from incident_env.aiops.cutting import Cut
    from incident_env.aiops.scoring import SCORERS, task_named

    if html:
        flags.check_page("--html", html)
    wanted = [task_named(name) for name in tasks or SCORERS]
    withheld = ",".join(withhold or [])
    cut = Cut.parse(train_share=train_share, before_s=before, after_s=after, delay_s=delay, withhold=withheld)
    if not datasets and (algorithms or train or rerun or cut != Cut()):
        raise InputError("name a dataset to run algorithms on")
    plugins = _entrants(algorithms, wanted) if datasets else []
    entered = [task for task in SCORERS if any(plugin.task == task for plugin in plugins)]
    with noting_warnings(before_errors=True):
        contests = _contests(out, datasets or [], train or [], entered, cut)
        _run(contests, plugins, time_limit, rerun)
    keys = {contest.scenario.key for contest in contests}
    stored = read_leaderboards(out, lambda problem: terminal.note(f"warning: {problem}"))
    boards = [each for each in stored if each.scenario.task in wanted and (each.id in keys or not keys)]
    if not boards:
        raise InputError(f"{out} holds no such leaderboard: name a dataset to make one")
    _show(boards, by_type, html, as_json)


def _entrants(references: Sequence[str] | None, tasks: Sequence[str]) -> list["Plugin"]:
    from incident_env.aiops.plugins import registry

    if not references:
        return [plugin for plugin in registry.algorithms() if plugin.task in tasks]
    known, chosen = {plugin.name: plugin for plugin in registry.algorithms()}, {}
    for reference in references:
        if not (found := [plugin for plugin in registry.find(reference) if plugin.task in tasks]):
            raise InputError(f"'{reference}' is not an algorithm for {' or '.join(tasks)}")
        for plugin in found:
            if known.setdefault(plugin.name, plugin).folder != plugin.folder:
                raise InputError(
                    f"{reference}: another algorithm is named '{plugin.name}', so change its `name`"
                )
            chosen[plugin.name] = plugin
    return list(chosen.values())


def _contests(
    out: Path, datasets: Sequence[Path], train: Sequence[Path], tasks: Sequence["Task"], cut: "Cut"
) -> list["Contest"]:
    from incident_env.aiops import open_dataset
    from incident_env.aiops.leaderboards.runs import Contest

    opened = {}
    with terminal.progress_bar() as bar:
        progress = bar.add_task("", total=len(datasets) + len(train))
        for path in (*datasets, *train):
            bar.update(progress, description=terminal.one_line(f"reading {path}"))
            opened[path] = open_dataset(path)
            bar.advance(progress)
        training = [opened[path] for path in train]
        return [Contest(out, task, opened[path], cut, training) for path in datasets for task in tasks]


def _run(
    contests: Sequence["Contest"], plugins: Sequence["Plugin"], time_limit_s: float, rerun: bool
) -> None:
    entries = [(contest, each) for contest in contests for each in plugins if each.task == contest.exam.task]
    ran = 0
    with terminal.progress_bar() as bar:
        progress = bar.add_task("", total=len(entries))
        for contest, plugin in entries:
            bar.update(
                progress, description=terminal.one_line(f"{plugin.name} on {contest.scenario.dataset.name}")
            )
            ran += contest.enter(plugin, time_limit_s, rerun=rerun)
            bar.advance(progress)
    if entries:
        terminal.note(
            f"Ran {ran} of {len(entries)}" + ("; the rest were stored." if ran < len(entries) else ".")
        )


def _show(boards: Sequence["Leaderboard"], by_type: bool, html: Path | None, as_json: bool) -> None:
    from incident_env.aiops.leaderboards.page import render_page
    from incident_env.aiops.leaderboards.results import FORMAT
    from incident_env.cli.aiops.tables import print_board

    if html:
        write_whole(html, render_page(boards))
        terminal.note(f"Wrote {html}.")
    if as_json:
        print(
            json.dumps({"format": FORMAT, "leaderboards": [each.model_dump(mode="json") for each in boards]})
        )
        return
    for board in boards:
        print_board(board, by_type)
