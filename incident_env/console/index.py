"""The little that is kept of every record: a row to list it by, its outcome, and its notes."""

from typing import NamedTuple, Self

from incident_env.console.json_values import Json
from incident_env.episode.records import Record
from incident_env.evaluation.statistics.recorded_runs import Incident, Runs, add_to_its_run
from incident_env.llm.asides import SAVE_NOTE


class Draw(NamedTuple):
    """What decides an incident's answer. Other arguments, such as the step limit, may leave it the same."""

    task_id: str
    split: str
    seed: int

    @classmethod
    def of(cls, record: Record) -> Self:
        return cls(record.task_id, record.split, record.seed)


class Index:
    def __init__(self) -> None:
        self.rows: list[Json] = []  # an episode's number is its place here
        self.notes: list[tuple[Draw, Json]] = []
        self.runs: Runs = {}
        self.draws: dict[Incident, Draw] = {}
        self.classic_tasks: set[str] = set()
        self.private: set[Draw] = set()
        self.private_episodes = 0
        self.damaged_lines = 0
        self.first_damage: str | None = None

    def pass_over(self, problem: str) -> None:
        """Count a line that holds no usable record."""
        self.damaged_lines += 1
        self.first_damage = self.first_damage or problem

    def add(self, record: Record, *, private: bool) -> None:
        """A private episode counts on the leaderboards, and gets no row: its actions tell its answer."""
        add_to_its_run(self.runs, record)
        draw = self.draws[Incident.of(record)] = Draw.of(record)
        if record.briefing_data.get("classic"):
            self.classic_tasks.add(record.task_id)
        if private:
            self.private.add(draw)
            self.private_episodes += 1
            return
        row = row_of(record) | {"number": len(self.rows)}
        self.rows.append(row)
        self.notes += [
            (draw, {"text": aside.argument, "episode": row})
            for step in record.steps
            for aside in step.asides or ()
            if aside.tool == SAVE_NOTE and not aside.refused
        ]


def row_of(record: Record) -> Json:
    return {
        "task": record.task_id,
        "split": record.split,
        "seed": str(record.seed),  # JavaScript's numbers end at 53 bits
        "agent": record.agent,
        "run": record.run_id,
        "world_version": record.world_version,
        "score": record.final_score,
        "success": record.result.success,
        "step_count": len(record.steps),
    }
