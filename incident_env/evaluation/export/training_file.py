"""Trajectory files to a training file, with any validation file and card, in memory that stays flat."""

import hashlib
import json
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import TextIO

from incident_env.episode.records import Record
from incident_env.episode.trajectories import read_records
from incident_env.errors import InputError
from incident_env.evaluation.export.card import card_text, check_replaceable
from incident_env.evaluation.export.counts import Counts
from incident_env.evaluation.export.grounding import Grounding
from incident_env.evaluation.export.overlap import compared
from incident_env.evaluation.export.pairs import Forks
from incident_env.evaluation.export.rows import Format, Source, supervised_rows, taught_rows, transcript
from incident_env.evaluation.export.selection import Selection as Selection
from incident_env.evaluation.export.selection import selected
from incident_env.files import replacing
from incident_env.llm.schemas import Json
from incident_env.llm.settings import Prompt
from incident_env.version import WORLD_VERSION


def validation_path(out: Path) -> Path:
    return out.parent / f"{out.stem}.validation{out.suffix}"


def export_records(
    files: Sequence[Path],
    out: Path,
    format: Format,
    selection: Selection,
    *,
    reasoning: bool = False,
    per_step: bool = False,
    prompt: Prompt = "full",
    validation: float = 0.0,
    card: Path | None = None,
    check_overlap: bool = False,
    catalog: Path | None = None,
    on_record: Callable[[], None] = lambda: None,
) -> Counts:
    """Write each file whole or not at all. With no row to write, all are left as they were."""
    _check_options(format, selection, per_step, validation)
    splits = {"train": out} | ({"validation": validation_path(out)} if validation else {})
    _check_destinations(splits, card, files)
    counts = Counts(reasoning=Grounding() if reasoning else None)
    with ExitStack() as stack:
        # An empty name gives a database in the temporary folder, which holds only a small cache in memory.
        scratch = stack.enter_context(closing(sqlite3.connect("")))
        drafts = {split: _draft(path, stack) for split, path in splits.items()}
        records = selected(files, selection, format, scratch, counts, on_record)
        if check_overlap:
            records = compared(records, catalog, counts.overlap)
        if format == "dpo":
            rows = Forks(scratch, selection, reasoning, prompt).pairs(records)
        elif selection.teacher:
            rows = _taught(records, selection.teacher, catalog, format, reasoning, prompt)
        else:
            rows = (
                (Source.of(record), row)
                for record in records
                for row in supervised_rows(transcript(record, format, reasoning, prompt), format, per_step)
            )
        try:
            _write_distinct(rows, format, validation, drafts, scratch, counts)
        except sqlite3.OperationalError as error:
            raise OSError(f"the temporary folder cannot hold the export's index: {error}") from None
        if validation and counts.rows and counts.validation_rows in (0, counts.rows.total()):
            raise InputError(f"--validation {validation:g} leaves a split empty: export more incidents")
        if card and counts.rows:
            options: Json = {"format": format, "prompt": prompt, "reasoning": reasoning, "per-step": per_step}
            options |= {"min-score": selection.min_score, "success": selection.success}
            options |= {"balance": selection.balance, "validation": validation}
            options |= {"teacher": selection.teacher} if selection.teacher else {}
            _draft(card, stack).write(card_text(card, splits, options, counts))
    return counts


def _taught(
    records: Iterable[Record],
    name: str,
    catalog: Path | None,
    format: Format,
    reasoning: bool,
    prompt: Prompt,
) -> Iterator[tuple[Source, Json]]:
    from incident_env.evaluation.teachers import Teacher  # loads the simulator, which a plain export does not

    for record in records:
        if record.world_version != WORLD_VERSION:
            raise InputError(
                f"--teacher reads observations of world_version {WORLD_VERSION}, not {record.world_version}"
            )
        labels = Teacher(name, catalog).follow(record)
        yield from (
            (Source.of(record), row) for row in taught_rows(record, labels, format, reasoning, prompt)
        )


def _draft(path: Path, stack: ExitStack) -> TextIO:
    return stack.enter_context(replacing(path.resolve(), unless_empty=True))


def _write_distinct(
    rows: Iterable[tuple[Source, Json]],
    format: Format,
    validation: float,
    drafts: Mapping[str, TextIO],
    scratch: sqlite3.Connection,
    counts: Counts,
) -> None:
    scratch.execute("CREATE TABLE written (hash BLOB PRIMARY KEY) WITHOUT ROWID")
    for source, row in rows:
        digest = hashlib.sha256(json.dumps(row).encode()).digest()
        if not scratch.execute("INSERT OR IGNORE INTO written VALUES (?)", (digest,)).rowcount:
            counts.duplicate_rows += 1
            continue
        held_out = _lot(source.incident) < validation
        drafts["validation" if held_out else "train"].write(json.dumps(row | source.columns(format)) + "\n")
        counts.rows[source.agent] += 1
        counts.validation_rows += held_out
        if counts.reasoning:
            counts.reasoning.add(row)


def _lot(incident: str) -> float:
    """From 0 to 1, and fixed, so that an incident keeps its split as a dataset grows."""
    return int.from_bytes(hashlib.sha256(incident.encode()).digest()[:6]) / 2**48


def _check_options(format: Format, selection: Selection, per_step: bool, validation: float) -> None:
    if per_step and format not in ("chat", "tools"):
        raise InputError("--per-step is for the formats chat and tools")
    if selection.teacher and format not in ("chat", "tools"):
        raise InputError("--teacher is for the formats chat and tools")
    if selection.balance and format == "dpo":
        raise InputError("--balance is not for dpo, whose pairs need every episode of an incident")
    if not 0 <= selection.min_score <= 1:
        raise InputError("--min-score must be from 0 to 1")
    if not 0 <= validation < 1:
        raise InputError("--validation must be a share from 0 to under 1, such as 0.1")


def _check_destinations(splits: Mapping[str, Path], card: Path | None, files: Sequence[Path]) -> None:
    for split, path in splits.items():
        _check_destination("--out" if split == "train" else "the validation file", path, files)
    if card:
        if card.resolve() in [path.resolve() for path in splits.values()]:
            raise InputError(f"--card {card} is where the rows go")
        _check_destination("--card", card, files)
        check_replaceable(card)
    if "validation" not in splits and (stale := validation_path(splits["train"])).exists():
        raise InputError(f"{stale} could overlap the new rows: remove it, or give --validation")


def _check_destination(what: str, out: Path, files: Sequence[Path]) -> None:
    if not out.exists():
        return
    if not out.is_file():
        raise InputError(f"{what} {out} is not a regular file")
    if any(out.samefile(path) for path in files):
        raise InputError(f"{what} {out} is one of the inputs")
    try:
        holds_records = next(read_records(out), None) is not None
    except InputError:
        holds_records = False
    if holds_records:
        raise InputError(f"{what} {out} holds trajectories, which would be lost")
