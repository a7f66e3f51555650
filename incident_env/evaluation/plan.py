"""The episodes that a command asks for. A million take no more memory than one."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

from incident_env.episode.arguments import MAX_SEED
from incident_env.errors import InputError
from incident_env.evaluation.runs import Job

MAX_EPISODES = 1_000_000
MAX_TRIALS = 1000


class Seeds(NamedTuple):
    """Consecutive seeds of one task."""

    task_id: str
    first: int
    size: int

    def incident(self, number: int) -> tuple[str, int]:
        return self.task_id, self.first + number

    def number(self, task_id: str, seed: int) -> int | None:
        return seed - self.first if task_id == self.task_id and 0 <= seed - self.first < self.size else None

    def ranges(self) -> list["Seeds"]:
        return [self]

    def overlaps(self, other: "Seeds") -> bool:
        return self.task_id == other.task_id and -other.size < other.first - self.first < self.size


class _Listed:
    """The incidents of a suite."""

    def __init__(self, incidents: Sequence[tuple[str, int]]) -> None:
        self.size = len(incidents)
        self._incidents = incidents
        self._numbers = {incident: number for number, incident in enumerate(incidents)}

    def incident(self, number: int) -> tuple[str, int]:
        return self._incidents[number]

    def number(self, task_id: str, seed: int) -> int | None:
        return self._numbers.get((task_id, seed))

    def ranges(self) -> list[Seeds]:
        ranges: list[Seeds] = []
        for task_id, seed in sorted(self._numbers):
            if ranges and (last := ranges[-1]).task_id == task_id and last.first + last.size == seed:
                ranges[-1] = last._replace(size=last.size + 1)
            else:
                ranges.append(Seeds(task_id, seed, 1))
        return ranges


@dataclass(frozen=True)
class Plan:
    """Jobs by position: round by round, so that a part of a run covers as many incidents as it can."""

    incidents: Seeds | _Listed
    trials: int = 1

    @classmethod
    def of_task(cls, task_id: str, episodes: int, first_seed: int) -> Self:
        if not 1 <= episodes <= MAX_EPISODES:
            raise InputError(f"episodes must be from 1 to {MAX_EPISODES:,}")
        if not 0 <= first_seed <= MAX_SEED - episodes + 1:
            raise InputError(f"every seed must be from 0 to {MAX_SEED}")
        return cls(Seeds(task_id, first_seed, episodes))

    @classmethod
    def of_suite(cls, incidents: Sequence[tuple[str, int]]) -> Self:
        return cls(_Listed(incidents))

    def in_trials(self, trials: int) -> Self:
        if not 1 <= trials <= MAX_TRIALS:
            raise InputError(f"trials must be from 1 to {MAX_TRIALS:,}")
        if self.incidents.size * trials > MAX_EPISODES:
            raise InputError(f"a run may have at most {MAX_EPISODES:,} episodes, trials included")
        return replace(self, trials=trials)

    def __len__(self) -> int:
        return self.incidents.size * self.trials

    def job(self, position: int) -> Job:
        trial, number = divmod(position, self.incidents.size)
        return Job(*self.incidents.incident(number), trial)

    def position(self, job: Job) -> int | None:
        """None if the job is no part of the plan."""
        number = self.incidents.number(job.task_id, job.seed)
        if number is None or not 0 <= job.trial < self.trials:
            return None
        return job.trial * self.incidents.size + number
