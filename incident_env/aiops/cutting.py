"""Cutting recordings into cases, so that a case's window says nothing about its answer."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Annotated, Any, TypeVar

from pydantic import BeforeValidator, ConfigDict, Field

from incident_env.aiops.contract import Case, Fault, Window
from incident_env.aiops.folders import digest
from incident_env.errors import Parsed

SCORED_S = 3600.0  # of a detection case
CONTEXT_S = 600.0  # before it

_Window = TypeVar("_Window", bound=Window)


def _as_names(value: Any) -> tuple[str, ...]:
    words = value.split(",") if isinstance(value, str) else value
    return tuple(sorted({str(word).strip().lower() for word in words} - {""}))


class Cut(Parsed):
    """How a dataset becomes training and test cases."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    train_share: float = Field(0.6, ge=0, lt=1)
    before_s: float = Field(600.0, gt=0)
    after_s: float = Field(300.0, gt=0)
    delay_s: float = 0.0
    withhold: Annotated[tuple[str, ...], BeforeValidator(_as_names)] = ()


def onsets(recording: Window) -> dict[float, tuple[Fault, ...]]:
    """The faults that begin while it records, by their start."""
    begun = (fault for fault in recording.faults if fault.start_s >= recording.start_s)
    return {start_s: tuple(faults) for start_s, faults in groupby(begun, lambda fault: fault.start_s)}


def diagnosis_case(recording: Window, onset_s: float, faults: tuple[Fault, ...], cut: Cut) -> Case:
    """Its length is fixed, since a fault's own could tell its type."""
    told_s = onset_s + cut.delay_s
    return _case(
        recording.between(told_s - cut.before_s, told_s + cut.after_s), onset_s=told_s, faults=faults
    )


def detection_cases(recording: Window, start_s: float) -> Iterator[Case]:
    """The samples from `start_s` on, an hour at a time, wherever the faults fall."""
    scored = recording.between(start_s, recording.end_s)
    times_s: Sequence[float] = scored.metrics["time_s"].unique().sort().to_list()
    for _, hour in groupby(times_s, lambda time_s: (time_s - times_s[0]) // SCORED_S):
        samples_s = tuple(hour)
        window = recording.between(samples_s[0] - CONTEXT_S, samples_s[-1] + recording.step_s)
        yield _case(window, times_s=samples_s)


def confined(window: _Window) -> _Window:
    """A copy that can read nothing outside itself."""
    read, first_s, last_s = window.read, window.start_s, window.end_s
    return replace(
        window, read=lambda table, start_s, end_s: read(table, max(start_s, first_s), min(end_s, last_s))
    )


def blind(case: Case) -> Case:
    return confined(replace(case, faults=()))


def _case(window: Window, **fields: Any) -> Case:
    """Of a window from which nothing has been read yet."""
    case_id = digest(window.start_s, window.end_s, window.services, fields.get("onset_s"))[:10]
    return Case(id=case_id, **vars(window) | fields)
