"""The `incident-env` program: finds the command, runs it, and turns a failure into one line."""

import sys
from collections.abc import Sequence
from importlib import metadata
from typing import Annotated

import typer

from incident_env.cli.terminal import note
from incident_env.errors import InputError, file_problem
from incident_env.version import WORLD_VERSION

PROGRAM = "incident-env"
BAD_INPUT = 2

_GROUP = "incident_env.commands"
# Each command is named after its module or its folder. Help lists them in this order.
_MODULES = (
    *("tasks", "play", "eval.command", "compare.command", "report", "audit.command", "replay", "branch"),
    *("export", "serve", "mcp", "topology", "validate", "aiops.command", "knowledge", "learn.command"),
)
_BUILT_IN = {
    name: metadata.EntryPoint(name, f"incident_env.cli.{module}:{name}", _GROUP)
    for module in _MODULES
    for name in [module.removesuffix(".command")]
}


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command line and return its exit code."""
    words = list(sys.argv[1:] if argv is None else argv) or ["--help"]
    try:
        code = typer.main.get_command(_app(words[0])).main(words, PROGRAM, standalone_mode=False)
    except typer.TyperException as error:
        return _refuse(error.format_message())
    except InputError as error:
        return _refuse(str(error))
    except OSError as error:
        return _refuse(file_problem(error))
    except typer.Abort:
        return _refuse("the input ended")
    return code if isinstance(code, int) else 0


def _refuse(cause: str) -> int:
    note(f"error: {cause}")
    return BAD_INPUT


def _app(first_word: str) -> typer.Typer:
    app = typer.Typer(
        add_completion=False, rich_markup_mode=None, context_settings={"help_option_names": ["-h", "--help"]}
    )
    app.callback()(_program)
    for entry in _commands(first_word):
        try:
            command = entry.load()
        except Exception as error:  # one broken plug-in must not take the other commands with it
            problem = f"the command '{entry.name}' ({entry.value}) cannot be loaded: {error!r}"
            if entry.name == first_word:
                raise InputError(problem) from error
            note(f"warning: {problem}")
            continue
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=entry.name)
        else:
            app.command(entry.name)(command)
    return app


def _commands(first_word: str) -> list[metadata.EntryPoint]:
    """Only the command that is named, so that it starts fast. All of them for help or a near miss."""
    if first_word in _BUILT_IN:
        return [_BUILT_IN[first_word]]
    added = {
        entry.name: entry for entry in metadata.entry_points(group=_GROUP) if entry.name not in _BUILT_IN
    }
    return [added[first_word]] if first_word in added else [*_BUILT_IN.values(), *added.values()]


def _print_version(asked: bool) -> None:
    if asked:
        print(f"{PROGRAM} {metadata.version(PROGRAM)} (world_version {WORLD_VERSION})")
        raise typer.Exit


def _program(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version and exit."),
    ] = False,
) -> None:
    """A fast, causal simulator for training and judging on-call agents.

    \b
    Example:
      incident-env eval --suite classic
    """
