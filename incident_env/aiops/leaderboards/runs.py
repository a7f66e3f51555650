"""Bringing a leaderboard up to date, by running only the algorithms that it lacks."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl
from filelock import FileLock

from incident_env.aiops.contract import Dataset, Task
from incident_env.aiops.cutting import Cut
from incident_env.aiops.evaluation import examine
from incident_env.aiops.exam import set_exam
from incident_env.aiops.leaderboards.results import DatasetName, Result, Row, Scenario, path_of, read_result
from incident_env.aiops.plugins.plugin import Plugin
from incident_env.aiops.scoring import SCORERS
from incident_env.files import FileError

# The settings that a task does not read, and which so make no board of their own.
_UNREAD: dict[Task, set[str]] = {"detection": {"before_s", "delay_s"}}


class Contest:
    """It starts with its chance row."""

    def __init__(
        self, folder: Path, task: Task, dataset: Dataset, cut: Cut, train: Sequence[Dataset]
    ) -> None:
        unread = _UNREAD.get(task, set()) | ({"train_share"} if train else set())
        cut = Cut(**cut.model_dump(exclude=unread))
        self.folder, self.exam = folder, set_exam(task, dataset, cut, train)
        self.scenario = Scenario(
            task=task,
            dataset=DatasetName.of(dataset),
            trained_on=[DatasetName.of(each) for each in train],
            cut=cut,
            training_cases=len(self.exam.training.cases),
            test_cases=len(self.exam.cases),
        )
        for name, scores in SCORERS[task].floors(self.exam).items():
            row = Row(
                algorithm=name, floor=True, measures=scores.measures, by_fault_type=scores.by_fault_type
            )
            Result(scenario=self.scenario, row=row).write(folder)

    def enter(self, plugin: Plugin, time_limit_s: float, *, rerun: bool = False) -> bool:
        """Whether it had to be run. A run elsewhere of the same algorithm is waited for, and not repeated."""
        path = path_of(self.folder, self.scenario, plugin.name)
        with FileLock(path.with_name(f".{path.stem}.lock")):
            fingerprint = plugin.fingerprint()
            if not rerun and _is_current(path, fingerprint, time_limit_s):
                return False
            evaluation = examine(plugin, self.exam, time_limit_s)
            row = Row(
                algorithm=plugin.name,
                summary=plugin.summary,
                measures=evaluation.measures,
                by_fault_type=evaluation.by_fault_type,
                failure=evaluation.failure,
                failed_cases=evaluation.cases.filter(pl.col("error").is_not_null())["case"].n_unique(),
                seconds=round(evaluation.seconds, 2),
                cases=evaluation.cases.to_dicts(),
            )
            result = Result(
                scenario=self.scenario, fingerprint=fingerprint, time_limit_s=time_limit_s, row=row
            )
            result.write(self.folder)
        return True


def _is_current(path: Path, fingerprint: str, time_limit_s: float) -> bool:
    """A failure stands too, unless there is more time now: a hang should not be sat through on every run."""
    try:
        stored = read_result(path)
    except (FileNotFoundError, FileError):
        return False
    more_time = stored.row.failure is not None and time_limit_s > (stored.time_limit_s or 0)
    return stored.fingerprint == fingerprint and not more_time
