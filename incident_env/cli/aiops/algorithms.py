"""`incident-env aiops algorithms`."""

import json
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from incident_env.cli import flags, terminal

if TYPE_CHECKING:
    from incident_env.aiops.plugins.plugin import Plugin

algorithms = typer.Typer(rich_markup_mode=None)

_Folder = Annotated[
    Path, typer.Argument(metavar="FOLDER", help="It holds algorithm.py and requirements.txt.")
]


@algorithms.callback(invoke_without_command=True)
def _list_by_default(context: typer.Context, as_json: flags.Json = False) -> None:
    """List the algorithms, or start, add or remove one of your own.

    \b
    Example:
      incident-env aiops algorithms new my-ranker --task localisation
      incident-env aiops algorithms add my-ranker
    """
    if context.invoked_subcommand is None:
        list_(as_json)


@algorithms.command()
def new(
    folder: _Folder,
    task: Annotated[
        str, typer.Option("--task", metavar="TASK", help="detection, localisation or classification.")
    ] = "localisation",
    as_json: flags.Json = False,
) -> None:
    """Write a plug-in that works as it is, for you to edit.

    \b
    Example:
      incident-env aiops algorithms new my-detector --task detection
    """
    from incident_env.aiops.plugins.template import write_template
    from incident_env.aiops.scoring import task_named

    write_template(folder, task_named(task))
    if as_json:
        print(json.dumps({"folder": str(folder), "task": task_named(task)}))
    else:
        command = f"incident-env aiops algorithms add {shlex.quote(str(folder))}"
        print(terminal.one_line(f"Wrote {folder / 'algorithm.py'}. Next: {command}"))


@algorithms.command()
def add(folder: _Folder, as_json: flags.Json = False) -> None:
    """Install a plug-in's requirements, and enter it in leaderboards from now on. Later edits count.

    \b
    Example:
      incident-env aiops algorithms add examples/rcaeval_plugin
    """
    from incident_env.aiops.plugins import registry

    added = registry.add(folder)
    if as_json:
        _print_json(added)
    else:
        for plugin in added:
            print(terminal.one_line(f"Added {plugin.name}, for {plugin.task}."))


@algorithms.command("list")
def list_(as_json: flags.Json = False) -> None:
    """List the built-in algorithms and yours.

    \b
    Example:
      incident-env aiops algorithms list --json
    """
    from incident_env.aiops.plugins import registry
    from incident_env.aiops.scoring import SCORERS

    plugins = [each for task in SCORERS for each in registry.algorithms() if each.task == task]
    if as_json:
        _print_json(plugins)
        return
    table = terminal.table(["name", "task", "what it does"], [])
    for each in plugins:
        about = f"{each.summary} From {each.folder}" if each.folder else each.summary
        table.add_row(*map(terminal.one_line, (each.name, each.task, about)))
    terminal.console().print(table)


@algorithms.command()
def remove(name: Annotated[str, typer.Argument(metavar="NAME")], as_json: flags.Json = False) -> None:
    """Forget an algorithm, and delete its environment. Its folder and its stored results stay.

    \b
    Example:
      incident-env aiops algorithms remove my-ranker
    """
    from incident_env.aiops.plugins import registry

    registry.remove(name)
    print(json.dumps({"removed": name}) if as_json else terminal.one_line(f"Removed {name}."))


def _print_json(plugins: Sequence["Plugin"]) -> None:
    shown = {"name", "task", "summary", "folder"}
    print(json.dumps([plugin.model_dump(mode="json", include=shown) for plugin in plugins]))
