"""Options that several commands share, so that each is spelled and explained once.

Use one as a parameter's type: `def play(split: flags.Split = None)`. `Arguments.parse` checks the values.
"""

from pathlib import Path
from typing import Annotated

from typer import Option

from incident_env.errors import InputError

Task = Annotated[str | None, Option("--task", metavar="ID", help="A task, as `incident-env tasks` lists it.")]
Split = Annotated[str | None, Option("--split", metavar="train|test", help="Which incidents to draw from.")]
Salt = Annotated[str | None, Option("--salt", metavar="SECRET", help="The secret of a private test set.")]
Reward = Annotated[
    str | None, Option("--reward", metavar="shaped|outcome", help="Step rewards, if not the task's own.")
]
MaxSteps = Annotated[
    int | None, Option("--max-steps", metavar="N", help="Step limit, if not the task's own.")
]
Topology = Annotated[
    str | None, Option("--topology", metavar="NAME", help="Narrow a generated task to one topology.")
]
Faults = Annotated[
    str | None, Option("--faults", metavar="TYPE,TYPE", help="Narrow a generated task to some fault types.")
]
Dials = Annotated[
    str | None,
    Option(
        "--dials", metavar="KIND=CHANCE,...", help="How often oncall has each kind of hardness, from 0 to 1."
    ),
]
Interface = Annotated[
    str | None, Option("--interface", metavar="json|shell", help="With shell, kubectl and curl work too.")
]
Catalog = Annotated[
    Path | None,
    Option("--catalog", metavar="DIR", help="A folder of your own topologies, faults, tasks and suites."),
]
Knowledge = Annotated[
    list[str] | None,
    Option(
        "--knowledge",
        metavar="DIR",
        help="A system's description, notes and skills; builtin for the skills that ship. May be repeated.",
    ),
]
Values = Annotated[
    list[Path] | None,
    Option("--values", metavar="FILE", help="A Helm values file to layer over it. May be repeated."),
]
Notes = Annotated[
    Path | None, Option("--notes", metavar="FILE", help="Where learned notes are, if not in DIR/notes.md.")
]
Freeze = Annotated[bool, Option("--freeze", help="Save no notes and read them once, as on the test split.")]
Out = Annotated[Path, Option("--out", metavar="DIR", help="Records are added to DIR/trajectories.jsonl.")]
Token = Annotated[
    str | None,
    Option("--token", metavar="SECRET", envvar="INCIDENT_ENV_TOKEN", help="The server's bearer token."),
]
Json = Annotated[bool, Option("--json", help="Print one JSON value on standard output, and nothing else.")]


def check_page(flag: str, path: Path) -> None:
    """A slip of the shell's completion must not cost anyone their records."""
    if path.is_dir():
        raise InputError(f"{flag} {path} is a folder: name a file, such as {path / 'report.html'}")
    if path.exists() and path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{flag} {path} exists and is no HTML file, so it is left alone")
