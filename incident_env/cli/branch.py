"""`incident-env branch`."""

import json
from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from incident_env.cli import flags, terminal
from incident_env.episode.trajectories import DEFAULT_PATH, append_record, numbered_records, read_records
from incident_env.errors import InputError, errors_in
from incident_env.evaluation.branch_marks import branched_at
from incident_env.version import WORLD_VERSION

if TYPE_CHECKING:
    from incident_env.episode.records import Record

_FILE_NAME = "branches.jsonl"


def branch(
    file: Annotated[Path, Argument(metavar="FILE", help="A trajectory file.")],
    out: Annotated[
        Path, Option(metavar="DIR", help=f"Branches are added to DIR/{_FILE_NAME}.")
    ] = DEFAULT_PATH.parent,
    min_score: Annotated[float, Option(metavar="X", help="Branch episodes that scored this or more.")] = 0.9,
    tries: Annotated[int, Option(metavar="N", min=1, max=1000, help="Mistakes to draw at each step.")] = 2,
    salt: flags.Salt = None,
    catalog: flags.Catalog = None,
    as_json: flags.Json = False,
) -> None:
    """Make one mistake at each step of recorded episodes, for preference pairs.

    \b
    Example:
      incident-env branch sft_data/trajectories.jsonl
      incident-env export sft_data/trajectories.jsonl sft_data/branches.jsonl --format dpo --out dpo.jsonl
    """
    if not 0 <= min_score <= 1:
        raise InputError("--min-score must be from 0 to 1")
    path = out / _FILE_NAME
    if path.exists() and path.samefile(file):
        raise InputError(f"{file} is the file that branches are added to: give the episodes' own")
    known = set(map(_identity, read_records(path))) if path.exists() else set()
    counts = Counter(episodes=0, left_out=0, branches=0, added=0)
    with terminal.progress_bar() as bar:
        for line, record in bar.track(numbered_records(file), description="episodes read"):
            if record.final_score < min_score or record.world_version != WORLD_VERSION or branched_at(record):
                counts["left_out"] += 1
                continue
            counts["episodes"] += 1
            for made in _branches(record, tries, salt, catalog, f"{file}, line {line}"):
                counts["branches"] += 1
                if (identity := _identity(made)) not in known:
                    append_record(path, made)
                    known.add(identity)
                    counts["added"] += 1
    if not counts["episodes"]:
        raise InputError(f"{file} has no episode of world_version {WORLD_VERSION} at --min-score or more")
    summary = (
        "{branches:,} branches of {episodes:,} episodes ({left_out:,} left out); {added:,} added to {out}"
    )
    result = {**counts, "out": str(path)}
    terminal.show(as_json, result, summary.format(**result))


def _branches(
    record: "Record", tries: int, salt: str | None, catalog: Path | None, where: str
) -> Iterator["Record"]:
    from incident_env.episode.episode import Episode
    from incident_env.evaluation.branches import branches
    from incident_env.evaluation.replay import arguments_of, first_difference
    from incident_env.evaluation.taught_branches import taught_branches, tempting_mistakes
    from incident_env.evaluation.teachers import Teacher, is_a_teacher

    with errors_in(where):
        if difference := first_difference(record, salt, catalog):
            raise InputError(f"the episode does not replay: {difference}")
    episode = Episode(arguments_of(record, salt, catalog), record.seed)
    if is_a_teacher(record.agent):
        teacher = partial(Teacher, record.agent, episode.arguments.catalog)
        if mistakes := tempting_mistakes(record, teacher()):
            return taught_branches(record, episode, mistakes, tries, teacher)
    return branches(record, episode, tries)


def _identity(record: "Record") -> int:
    """So that running the command again adds only what is missing."""
    actions = [step.action for step in record.steps]
    return hash(json.dumps([record.run_id, record.arguments, record.seed, branched_at(record), actions]))
