"""Trajectory files to one training file, in memory that stays flat. Nothing is simulated."""

import hashlib
import json
import sqlite3
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TextIO

from pydantic import BaseModel, ValidationError

from incident_env.episode.actions import HTTP
from incident_env.episode.records import Record, StepRecord
from incident_env.episode.trajectories import numbered_records, read_records
from incident_env.errors import InputError, first_problem
from incident_env.evaluation.branch_marks import branched_at
from incident_env.evaluation.export.pairs import Forks
from incident_env.evaluation.export.rows import Format, supervised_rows, transcript, usable_steps
from incident_env.files import replacing
from incident_env.llm.schemas import Json
from incident_env.llm.settings import Prompt


class _Briefing(BaseModel):
    """The part of a briefing that the manual is made from."""

    action_types: list[str]
    fault_types: list[str]
    classic: bool


@dataclass(frozen=True)
class Selection:
    """Which episodes to export. An empty filter lets all through."""

    min_score: float = 0.0
    runs: Sequence[str] = ()
    agents: Sequence[str] = ()
    tasks: Sequence[str] = ()
    include_test: bool = False


@dataclass
class Counts:
    """What became of the records."""

    read: int = 0
    left_out: Counter[str] = field(default_factory=Counter)  # episodes, by reason
    unusable_steps: int = 0
    duplicate_rows: int = 0
    episodes: Counter[str] = field(default_factory=Counter)  # selected, by agent
    rows: Counter[str] = field(default_factory=Counter)  # written, by agent

    def as_json(self) -> dict[str, Any]:
        return {
            "read": self.read,
            "episodes": self.episodes.total(),
            "rows": self.rows.total(),
            "left_out": dict(self.left_out),
            "unusable_steps": self.unusable_steps,
            "duplicate_rows": self.duplicate_rows,
            "agents": {
                agent: {"episodes": episodes, "rows": self.rows[agent]}
                for agent, episodes in sorted(self.episodes.items())
            },
        }


def export_records(
    files: Sequence[Path],
    out: Path,
    format: Format,
    selection: Selection,
    *,
    reasoning: bool = False,
    per_step: bool = False,
    prompt: Prompt = "full",
    on_record: Callable[[], None] = lambda: None,
) -> Counts:
    """Write `out` whole or not at all. With no row to write, it is left as it was."""
    if per_step and format not in ("chat", "tools"):
        raise InputError("--per-step is for the formats chat and tools")
    if not 0 <= selection.min_score <= 1:
        raise InputError("--min-score must be from 0 to 1")
    _check_destination(out, files)
    counts = Counts()
    records = _selected(files, selection, format, counts, on_record)
    # An empty name gives a database in the temporary folder, which holds only a small cache in memory.
    with closing(sqlite3.connect("")) as scratch, replacing(out.resolve(), unless_empty=True) as file:
        if format == "dpo":
            rows = Forks(scratch, reasoning, prompt).pairs(records, selection.min_score)
        else:
            rows = (
                (record.agent, row)
                for record in records
                for row in supervised_rows(transcript(record, format, reasoning, prompt), format, per_step)
            )
        try:
            _write_distinct(rows, file, scratch, counts)
        except sqlite3.OperationalError as error:
            raise OSError(f"the temporary folder cannot hold the export's index: {error}") from None
    return counts


def _selected(
    files: Sequence[Path], selection: Selection, format: Format, counts: Counts, on_record: Callable[[], None]
) -> Iterator[Record]:
    for path in files:
        for line, record in numbered_records(path):
            counts.read += 1
            on_record()
            if reason := _reason_to_leave_out(record, selection, format):
                counts.left_out[reason] += 1
                continue
            try:
                _Briefing.model_validate(record.briefing_data)
            except ValidationError as error:
                raise InputError(f"{path}, line {line}: briefing_data.{first_problem(error)}") from None
            counts.episodes[record.agent] += 1
            counts.unusable_steps += len(record.steps) - len(usable_steps(record))
            yield record


def _reason_to_leave_out(record: Record, selection: Selection, format: Format) -> str | None:
    filters = {
        "other_run": (selection.runs, record.run_id),
        "other_agent": (selection.agents, record.agent),
        "other_task": (selection.tasks, record.task_id),
    }
    for reason, (wanted, value) in filters.items():
        if wanted and value.lower() not in (name.strip().lower() for name in wanted):
            return reason
    if record.split == "test" and not selection.include_test:
        return "test_split"
    if branched_at(record) and format != "dpo":
        return "branch"
    if any(_is_a_real_clients(step) for step in usable_steps(record)):
        return "real_client"
    if record.final_score < selection.min_score and format != "dpo":  # where poor episodes are half the point
        return "below_min_score"
    return None if usable_steps(record) else "no_usable_step"


def _is_a_real_clients(step: StepRecord) -> bool:
    """Such a step is no action that a model is offered, and without it the others make no sense."""
    return isinstance(step.action, dict) and step.action.get("action_type") == HTTP


def _write_distinct(
    rows: Iterable[tuple[str, Json]], file: TextIO, scratch: sqlite3.Connection, counts: Counts
) -> None:
    scratch.execute("CREATE TABLE written (hash BLOB PRIMARY KEY) WITHOUT ROWID")
    for agent, row in rows:
        line = json.dumps(row)
        digest = hashlib.sha256(line.encode()).digest()
        if scratch.execute("INSERT OR IGNORE INTO written VALUES (?)", (digest,)).rowcount:
            file.write(line + "\n")
            counts.rows[agent] += 1
        else:
            counts.duplicate_rows += 1


def _check_destination(out: Path, files: Sequence[Path]) -> None:
    if not out.exists():
        return
    if not out.is_file():
        raise InputError(f"--out {out} is not a regular file")
    if any(out.samefile(path) for path in files):
        raise InputError(f"--out {out} is one of the inputs")
    try:
        holds_records = next(read_records(out), None) is not None
    except InputError:
        holds_records = False
    if holds_records:
        raise InputError(f"--out {out} holds trajectories, which would be lost")
