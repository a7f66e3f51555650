"""`incident-env replay`."""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from incident_env.cli import flags, terminal
from incident_env.errors import InputError, errors_in
from incident_env.version import WORLD_VERSION

DIFFERENT = 1
NOT_COMPARABLE = 3

_DIFFERENCES_SHOWN = 20


def replay(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A trajectory file.")],
    salt: flags.Salt = None,
    catalog: flags.Catalog = None,
    as_json: flags.Json = False,
) -> None:
    """Play records again and fail on any difference.

    Exits with 1 if a record differs, and otherwise with 3 if one is of another world_version and so not
    comparable.

    \b
    Example:
      incident-env replay sft_data/trajectories.jsonl
    """
    counts, differences = _compare(file, salt, catalog)
    terminal.show(as_json, {**counts, "differences": differences}, *differences, _verdict(counts))
    if counts["different"] or counts["not_comparable"]:
        raise typer.Exit(DIFFERENT if counts["different"] else NOT_COMPARABLE)


def _compare(file: Path, salt: str | None, catalog: Path | None) -> tuple[Counter[str], list[str]]:
    from incident_env.episode.trajectories import numbered_records
    from incident_env.evaluation.replay import first_difference

    counts = Counter(identical=0, different=0, not_comparable=0)
    differences: list[str] = []
    with terminal.progress_bar() as bar:
        for line, record in bar.track(numbered_records(file), description="replayed"):
            if record.world_version != WORLD_VERSION:
                counts["not_comparable"] += 1
                continue
            with errors_in(f"{file}, line {line}"):
                difference = first_difference(record, salt, catalog)
            counts["different" if difference else "identical"] += 1
            if difference and len(differences) < _DIFFERENCES_SHOWN:
                differences.append(f"{file}, line {line} ({record.task_id} seed {record.seed}): {difference}")
    if not counts.total():
        raise InputError(f"{file} holds no records")
    return counts, differences


def _verdict(counts: Counter[str]) -> str:
    verdict = f"{counts['identical']} identical, {counts['different']} different"
    if counts["not_comparable"]:
        verdict += f", {counts['not_comparable']} not comparable (not of world_version {WORLD_VERSION})"
    return verdict
