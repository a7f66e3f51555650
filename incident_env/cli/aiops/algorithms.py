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
    command = f"incident-env aiops algorithms add {shlex.quote(str(folder))}"
    written = {"folder": str(folder), "task": task_named(task)}
    terminal.show(as_json, written, f"Wrote {folder / 'algorithm.py'}. Next: {command}")


@algorithms.command()
def add(folder: _Folder, as_json: flags.Json = False) -> None:
    """Install a plug-in's requirements, and enter it in leaderboards from now on. Later edits count.

    \b
    Example:
      incident-env aiops algorithms add examples/rcaeval_plugin
    """
    from incident_env.aiops.plugins import registry

    added = registry.add(folder)
    terminal.show(as_json, _as_json(added), *(f"Added {each.name}, for {each.task}." for each in added))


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
        print(json.dumps(_as_json(plugins)))
        return
    rows = [
        (each.name, each.task, f"{each.summary} From {each.folder}" if each.folder else each.summary)
        for each in plugins
    ]
    terminal.console().print(terminal.table(["name", "task", "what it does"], [], rows))


@algorithms.command()
def remove(name: Annotated[str, typer.Argument(metavar="NAME")], as_json: flags.Json = False) -> None:
    """Forget an algorithm, and delete its environment. Its folder and its stored results stay.

    \b
    Example:
      incident-env aiops algorithms remove my-ranker
    """
    from incident_env.aiops.plugins import registry

    registry.remove(name)
    terminal.show(as_json, {"removed": name}, f"Removed {name}.")


def _as_json(plugins: Sequence["Plugin"]) -> object:
    return [each.model_dump(mode="json", include={"name", "task", "summary", "folder"}) for each in plugins]
