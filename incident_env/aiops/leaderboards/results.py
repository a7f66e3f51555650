"""One algorithm's result on one scenario. Each is a file of its own, so runs never write over each other."""

from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from incident_env.aiops.contract import Dataset, Task
from incident_env.aiops.cutting import Cut
from incident_env.aiops.folders import digest
from incident_env.aiops.scoring.scores import Measures
from incident_env.files import FileError, write_whole

FORMAT: Literal[1] = 1


class DatasetName(BaseModel):
    name: str
    identity: str

    @classmethod
    def of(cls, dataset: Dataset) -> "DatasetName":
        return cls(name=dataset.name, identity=dataset.identity)


class Scenario(BaseModel):
    """All that decides an algorithm's questions. Results are compared only if they share it."""

    task: Task
    dataset: DatasetName
    trained_on: list[DatasetName]  # empty if on the dataset's own beginning
    cut: Cut
    training_cases: int
    test_cases: int

    @property
    def key(self) -> str:
        identities = [each.identity for each in (self.dataset, *self.trained_on)]
        return (
            f"{self.task}-{digest(identities, self.cut.model_dump(), self.training_cases, self.test_cases)}"
        )


class Row(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    algorithm: str
    summary: str = ""
    floor: bool = False  # not an algorithm, but what is scored without looking
    measures: Measures
    by_fault_type: dict[str, Measures]
    failure: str | None = None
    failed_cases: int = 0
    seconds: float | None = None
    cases: list[dict[str, Any]] = []


class Result(BaseModel):
    format: Literal[1] = FORMAT
    scenario: Scenario
    fingerprint: str = ""  # of the algorithm's files
    time_limit_s: float | None = None
    row: Row

    def write(self, folder: Path) -> None:
        write_whole(
            path_of(folder, self.scenario, self.row.algorithm, self.row.floor), self.model_dump_json()
        )


def path_of(folder: Path, scenario: Scenario, algorithm: str, floor: bool = False) -> Path:
    return folder / scenario.key / f"{'floor' if floor else 'result'}-{digest(algorithm)}.json"


def read_result(path: Path) -> Result:
    try:
        return Result.model_validate_json(path.read_bytes())
    except ValidationError as error:
        newer = any(problem["loc"] == ("format",) for problem in error.errors())
        cause = f"it is not of format {FORMAT}, which this version reads" if newer else "it is damaged"
        raise FileError(path, None, cause) from None
