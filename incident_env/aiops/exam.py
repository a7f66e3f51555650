"""Splitting a dataset by time into what an algorithm learns from and what it is asked."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cached_property
from typing import NamedTuple

from incident_env.aiops.contract import NEW, Case, Dataset, Fault, Task, Window
from incident_env.aiops.cutting import Cut, confined, detection_cases, diagnosis_case
from incident_env.aiops.folders import digest
from incident_env.aiops.reading.notes import warn
from incident_env.errors import InputError, unknown_name


@dataclass(frozen=True)
class Exam:
    task: Task
    training: Dataset
    cases: Sequence[Case]  # with their labels

    def convert_tables(self) -> None:
        """Logs and traces are converted when first read, which should not be on an algorithm's time."""
        for read in dict.fromkeys(window.read for window in (*self.training.recordings, *self.cases)):
            for table in ("logs", "traces"):
                with suppress(InputError):  # it will be the failure of whichever algorithm needs the table
                    read(table, 0, 0)

    def label(self, fault: Fault) -> str:
        """The right answer in classification. With no training at all, no type counts as new."""
        return fault.fault_type if fault.fault_type in self._known or not self._known else NEW

    @cached_property
    def _known(self) -> set[str]:
        return {fault.fault_type for case in self.training.cases for fault in case.faults}


class _Stretch(NamedTuple):
    """A part of a recording, and the incidents in it."""

    recording: Window
    start_s: float
    incidents: Sequence[Case]


def set_exam(task: Task, dataset: Dataset, cut: Cut, train: Sequence[Dataset] = ()) -> Exam:
    """With other datasets to `train` on, all of `dataset` is the test."""
    if any(other.identity and other.identity == dataset.identity for other in train):
        raise InputError(
            f"{dataset.name} is both the training set and the test: leave it out of the training"
        )
    known = sorted({name for each in (dataset, *train) for name in each.fault_types})
    if unknown := [name for name in cut.withhold if name not in known]:
        raise InputError(unknown_name("fault type", unknown[0], known))
    if train:
        learnt, asked = [part for other in train for part in _stretches(other)], _stretches(dataset)
    else:
        learnt, asked = _split(dataset, cut)
    if task == "detection" and len(dataset.recordings) > 1:
        asked = [_off_centre(part, digest(dataset.identity, place)) for place, part in enumerate(asked)]
    learnt = [_without(part, cut.withhold) for part in learnt]
    training = Dataset(
        name="training",
        recordings=[confined(part.recording) for part in learnt],
        cases=[confined(case) for case in _cases(task, learnt, cut, "training")],
    )
    cases = _cases(task, asked, cut, dataset.identity)
    if not any(case.faults for case in cases):
        raise InputError(f"{dataset.name} has no fault to test {task} on")
    if task != "detection":
        cases = _comparable(cases, dataset.name)
        cases.sort(key=lambda case: case.id)  # in order of time, neighbours often share their answer
    return Exam(task, training, cases)


def _cases(task: Task, parts: Sequence[_Stretch], cut: Cut, secret: str) -> list[Case]:
    if task == "detection":
        cases = [case for part in parts for case in detection_cases(part.recording, part.start_s)]
    else:
        cases = [
            diagnosis_case(part.recording, _onset_s(incident), incident.faults, cut)
            for part in parts
            for incident in part.incidents
        ]
    return [replace(case, id=digest(secret, place)[:10]) for place, case in enumerate(cases)]


def _comparable(cases: list[Case], name: str) -> list[Case]:
    """A diagnosis compares the times before and after the onset, so a score without both is luck."""
    gaps = [_gap(case) for case in cases]
    kept = [case for case, gap in zip(cases, gaps, strict=True) if not gap]
    if first := next(filter(None, gaps), None):
        if not kept:
            raise InputError(f"{name} has no case that can be diagnosed: {first}")
        warn(f"{name}: {len(cases) - len(kept)} of {len(cases)} cases are left out. In the first, {first}")
    return kept


def _gap(case: Case) -> str | None:
    onset_s, times_s = _onset_s(case), case.read("metrics", case.start_s, case.end_s)["time_s"]
    for side, samples in (("before", times_s < onset_s), ("after", times_s > onset_s)):
        if not samples.any():
            onset = datetime.fromtimestamp(onset_s, UTC)
            return f"no sample lies {side} the onset, {onset:%Y-%m-%d %H:%M:%S} UTC, in the case's window"
    return None


def _stretches(dataset: Dataset) -> list[_Stretch]:
    incidents: dict[object, list[Case]] = {}
    for case in dataset.cases:
        incidents.setdefault(case.read, []).append(case)
    return [_Stretch(each, each.start_s, incidents.get(each.read, [])) for each in dataset.recordings]


def _split(dataset: Dataset, cut: Cut) -> tuple[list[_Stretch], list[_Stretch]]:
    """After the training share of the incidents: between two recordings if it can, or else inside one."""
    parts = _stretches(dataset)
    if not (cut.train_share and dataset.cases):
        return [], parts
    left = min(round(cut.train_share * len(dataset.cases)), len(dataset.cases) - 1)
    place = 0
    while left >= len(parts[place].incidents):
        left -= len(parts[place].incidents)
        place += 1
    if place and not left:
        return parts[:place], parts[place:]
    recording, _, incidents = parts[place]
    at_s = _boundary_s(recording, incidents[:left], incidents[left], cut, dataset.identity)
    before = recording.between(recording.start_s, at_s)
    over = tuple(replace(fault, end_s=min(fault.end_s, at_s)) for fault in before.faults)
    learnt = _Stretch(replace(before, faults=over), recording.start_s, incidents[:left])
    return [*parts[:place], learnt], [_Stretch(recording, at_s, incidents[left:]), *parts[place + 1 :]]


def _boundary_s(recording: Window, learnt: Sequence[Case], following: Case, cut: Cut, secret: str) -> float:
    """Anywhere in the quiet between them, so that the test's start does not tell when a fault comes."""
    latest_s = min(fault.start_s for fault in following.faults)
    ends_s = [max(fault.end_s, _onset_s(case) + cut.after_s) for case in learnt for fault in case.faults]
    earliest_s = min(max(ends_s, default=(recording.start_s + latest_s) / 2), latest_s)
    return earliest_s + _draw(secret, "boundary") * (latest_s - earliest_s)


def _off_centre(part: _Stretch, secret: str) -> _Stretch:
    """Recordings of one fault each have it at the same place, so each loses some of both ends."""
    recording = part.recording
    if part.start_s > recording.start_s:
        return part
    middle_s = (recording.start_s + recording.end_s) / 2
    starts_s = [max(fault.start_s, recording.start_s) for fault in recording.faults] or [middle_s]
    start_s = recording.start_s + 0.7 * _draw(secret, "start") * (min(starts_s) - recording.start_s)
    end_s = recording.end_s - 0.5 * _draw(secret, "end") * (recording.end_s - max(starts_s))
    return _Stretch(recording.between(math.floor(start_s), math.ceil(end_s)), start_s, part.incidents)


def _without(part: _Stretch, withheld: Sequence[str]) -> _Stretch:
    """Their telemetry stays in the recording, with no label and no case."""
    faults = tuple(fault for fault in part.recording.faults if fault.fault_type not in withheld)
    incidents = [
        case for case in part.incidents if all(each.fault_type not in withheld for each in case.faults)
    ]
    return _Stretch(replace(part.recording, faults=faults), part.start_s, incidents)


def _onset_s(case: Case) -> float:
    assert case.onset_s is not None
    return case.onset_s


def _draw(*key: str) -> float:
    return int(digest(*key), 16) / 16**16
