"""Which episodes an export holds."""

import sqlite3
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel, ValidationError

from incident_env.episode.actions import HTTP
from incident_env.episode.records import Record, StepRecord
from incident_env.episode.trajectories import numbered_records
from incident_env.errors import InputError, first_problem
from incident_env.evaluation.branch_marks import branched_at
from incident_env.evaluation.export.balance import balanced
from incident_env.evaluation.export.counts import Counts, fault_types_of
from incident_env.evaluation.export.rows import Format, usable_steps


class _Briefing(BaseModel):
    """The part of a briefing that an export reads."""

    action_types: list[str]
    services: list[str]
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
    success: bool = False
    balance: bool = False
    teacher: str | None = None  # who labels the steps. Then any step will do, a branch's or a wasted one too

    def shortfall(self, record: Record) -> str | None:
        """Why the episode did not end well enough to be imitated, if it did not."""
        if record.final_score < self.min_score:
            return "below_min_score"
        return "no_success" if self.success and not record.result.success else None


def selected(
    files: Sequence[Path],
    selection: Selection,
    format: Format,
    scratch: sqlite3.Connection,
    counts: Counts,
    on_record: Callable[[], None],
) -> Iterator[Record]:
    records = _filtered(files, selection, format, counts, on_record)
    for record in balanced(records, scratch, counts) if selection.balance else records:
        counts.episodes[record.agent] += 1
        counts.tasks[record.task_id] += 1
        counts.test_episodes += record.split == "test"
        counts.world_versions.add(record.world_version)
        counts.unusable_steps += 0 if selection.teacher else len(record.steps) - len(usable_steps(record))
        if not (selection.shortfall(record) or branched_at(record)):
            counts.kept.update(fault_types_of(record))
        yield record


def _filtered(
    files: Sequence[Path], selection: Selection, format: Format, counts: Counts, on_record: Callable[[], None]
) -> Iterator[Record]:
    for path in files:
        for line, record in numbered_records(path):
            counts.read += 1
            on_record()
            reason = _reason_to_leave_out(record, selection, format)
            if not (reason or branched_at(record)):
                counts.available.update(fault_types_of(record))
            if not reason and format != "dpo":  # where poor episodes are half the point
                reason = selection.shortfall(record)
            if reason := reason or (None if selection.teacher or usable_steps(record) else "no_usable_step"):
                counts.left_out[reason] += 1
                continue
            try:
                _Briefing.model_validate(record.briefing_data)
            except ValidationError as error:
                raise InputError(f"{path}, line {line}: briefing_data.{first_problem(error)}") from None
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
    if branched_at(record) and format != "dpo" and not selection.teacher:
        return "branch"
    return "real_client" if any(_is_a_real_clients(step) for step in usable_steps(record)) else None


def _is_a_real_clients(step: StepRecord) -> bool:
    """Such a step is no action that a model is offered, and without it the others make no sense."""
    return isinstance(step.action, dict) and step.action.get("action_type") == HTTP
