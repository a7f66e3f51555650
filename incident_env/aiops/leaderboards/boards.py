"""Stored results, gathered by scenario and ranked. Reading them runs nothing, and needs no dataset."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple
from warnings import warn

from pydantic import BaseModel

from incident_env.aiops.leaderboards.results import Result, Row, Scenario, read_result
from incident_env.aiops.scoring import SCORERS
from incident_env.aiops.scoring.scores import Measures
from incident_env.files import FileError

_FAMILIES = ("point", "range", "event", "micro", "macro", "weighted", "new", "accuracy", "avg")
_SHORT = {"precision": "P", "recall": "R", "f1": "F1", "mar": "MAR", "average_precision": "AP"}


class Column(NamedTuple):
    measure: str
    family: str  # may be empty
    heading: str

    @classmethod
    def of(cls, measure: str) -> "Column":
        family, _, rest = measure.replace("@", "_@").partition("_")
        if family in _FAMILIES:
            return cls(measure, family.capitalize(), _SHORT.get(rest, rest))
        return cls(measure, "", _SHORT.get(measure, measure))


class Standing(NamedTuple):
    place: int | None  # None for a floor, and for an algorithm that failed
    row: Row
    measures: Measures


class Leaderboard(BaseModel):
    id: str
    scenario: Scenario
    ranked_by: str
    rows: list[Row]  # the best first, and those that failed last

    @property
    def title(self) -> str:
        return f"{self.scenario.task.capitalize()} on {self.scenario.dataset.name}"

    @property
    def conditions(self) -> str:
        scenario, cut = self.scenario, self.scenario.cut
        source = f" of {', '.join(each.name for each in scenario.trained_on)}" if scenario.trained_on else ""
        cases = "test case" if scenario.test_cases == 1 else "test cases"
        if scenario.task == "detection":
            cases += " of up to an hour"
        parts = [f"{scenario.test_cases} {cases}, after training on {scenario.training_cases}{source}"]
        if scenario.task != "detection":
            late = f", which is told {cut.delay_s:g} s late" if cut.delay_s else ""
            parts.append(f"from {cut.before_s:g} s before the onset{late}, to {cut.after_s:g} s after")
        if cut.withhold:
            parts.append(f"withheld: {', '.join(cut.withhold)}")
        return "; ".join([*parts, f"ranked by {self.ranked_by}", f"dataset {scenario.dataset.identity}"])

    @property
    def fault_types(self) -> list[str]:
        return sorted({name for row in self.rows for name in row.by_fault_type})

    def columns(self, fault_type: str | None = None) -> list[Column]:
        measures = dict.fromkeys(name for each in self.standings(fault_type) for name in each.measures)
        return [Column.of(name) for name in measures]

    def standings(self, fault_type: str | None = None) -> list[Standing]:
        """In the overall order and with the overall places, which equal scores share."""
        ranked = [_score(row, self.ranked_by) for row in self.rows if not (row.floor or row.failure)]
        return [
            Standing(
                None if row.floor or row.failure else ranked.index(_score(row, self.ranked_by)) + 1,
                row,
                row.by_fault_type.get(fault_type, {}) if fault_type else row.measures,
            )
            for row in self.rows
        ]


def read_leaderboards(
    folder: str | os.PathLike[str] = "leaderboards", complain: Callable[[str], object] = warn
) -> list[Leaderboard]:
    """A file that cannot be read is complained of and left out."""
    by_key: dict[str, list[Result]] = {}
    for path in sorted(
        path for kind in ("floor", "result") for path in Path(folder).glob(f"*/{kind}-*.json")
    ):
        try:
            result = read_result(path)
            by_key.setdefault(result.scenario.key, []).append(result)
        except FileError as error:
            complain(f"{error}, and is left out")
    boards = [_board(key, results) for key, results in by_key.items()]
    tasks = list(SCORERS)
    return sorted(
        boards, key=lambda each: (each.scenario.dataset.name, tasks.index(each.scenario.task), each.id)
    )


def _board(key: str, results: list[Result]) -> Leaderboard:
    scenario = results[0].scenario
    ranked_by = SCORERS[scenario.task].RANKED_BY
    rows = sorted(
        (result.row for result in results),
        key=lambda row: (row.failure is not None, -_score(row, ranked_by), not row.floor, row.algorithm),
    )
    return Leaderboard(id=key, scenario=scenario, ranked_by=ranked_by, rows=rows)


def _score(row: Row, measure: str) -> float:
    return round(row.measures.get(measure, 0.0), 9)
