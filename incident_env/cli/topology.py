"""`incident-env topology`."""

import re
import shlex
from pathlib import Path
from typing import Annotated

import typer

from incident_env.cli import flags, terminal
from incident_env.errors import InputError
from incident_env.files import write_whole

_TABLES = (".csv", ".tsv")

topology = typer.Typer(
    rich_markup_mode=None,
    help="""Draft a topology of your own system.

    \b
    Example:
      incident-env topology import k8s/ --calls calls.csv --out mine/topologies/shop.yaml
    """,
)


@topology.command("import")
def import_(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[MANIFESTS]...", help="Manifests or Compose files, or folders to search."),
    ] = None,
    calls: Annotated[
        list[Path] | None,
        typer.Option("--calls", metavar="CSV", help="A table with the columns caller,callee."),
    ] = None,
    out: Annotated[
        Path | None, typer.Option("--out", metavar="FILE", help="Where to write, if not to standard output.")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace FILE if it exists.")] = False,
    as_json: flags.Json = False,
) -> None:
    """Draft a topology file from manifests, Compose files or a list of calls, and say what was guessed.

    \b
    Example:
      incident-env topology import k8s/ --calls calls.csv --out mine/topologies/shop.yaml
    """
    from incident_env.catalog.importing.call_list import read_call_lists
    from incident_env.catalog.importing.draft import draft
    from incident_env.catalog.importing.manifests import read_manifests
    from incident_env.raw.own_objects import vetted

    if not (paths or calls):
        raise InputError("give Kubernetes manifests or a Compose file, --calls CSV, or both")
    if out:
        _check_destination(out, force)
    tables = [path for path in paths or [] if path.suffix.lower() in _TABLES]
    manifests = read_manifests([path for path in paths or [] if path not in tables])
    drafted = draft(manifests, read_call_lists(tables + (calls or [])))
    drafted = vetted(drafted, out.stem.lower() if out else "draft")
    if out:
        write_whole(out.resolve(), drafted.text())
    if not (out or as_json):
        print(drafted.text(), end="")
        return
    command = f"incident-env validate {shlex.quote(str(out))}"
    lines = [f"- {note}" for note in drafted.notes]
    lines.append(f"Wrote {len(drafted.services)} services to {out}. Next: {command}")
    terminal.show(as_json, {"out": out and str(out), **drafted._asdict()}, *lines)


def _check_destination(out: Path, force: bool) -> None:
    """A file's name is the topology's, so a bad one would give a draft that does not load."""
    from incident_env.catalog.fields import NAME_PATTERN
    from incident_env.catalog.loader import Catalog

    if out.suffix.lower() not in (".yaml", ".yml") or not re.fullmatch(NAME_PATTERN, out.stem.lower()):
        raise InputError(f"--out {out}: name a file such as shop.yaml, with only a-z, 0-9, '-', '_' and '.'")
    if out.stem.lower() in Catalog().files()["topology"]:
        raise InputError(f"--out {out}: a topology that ships is named '{out.stem}', so choose another name")
    if out.exists() and not force:
        raise InputError(f"{out} exists: --force replaces it")
