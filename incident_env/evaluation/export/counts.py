"""What became of the records that an export read."""

from collections import Counter
from dataclasses import asdict, dataclass, field
from typing import Any

from incident_env.episode.actions import FALSE_ALARM
from incident_env.episode.records import Record
from incident_env.evaluation.export.grounding import Grounding

WITHHELD = "withheld"


def fault_types_of(record: Record) -> set[str]:
    """A false alarm counts as a type of its own, and so does a record whose causes are withheld."""
    return {cause.fault_type for cause in record.result.causes} or {
        WITHHELD if record.withheld else FALSE_ALARM
    }


@dataclass
class Counts:
    read: int = 0
    left_out: Counter[str] = field(default_factory=Counter)  # episodes, by reason
    unusable_steps: int = 0
    duplicate_rows: int = 0
    validation_rows: int = 0  # of `rows`
    test_episodes: int = 0  # of `episodes`
    episodes: Counter[str] = field(default_factory=Counter)  # selected, by agent
    rows: Counter[str] = field(default_factory=Counter)  # written, by agent
    tasks: Counter[str] = field(default_factory=Counter)  # selected episodes
    world_versions: set[int] = field(default_factory=set)
    available: Counter[str] = field(default_factory=Counter)  # episodes by fault type, however they ended
    kept: Counter[str] = field(default_factory=Counter)  # those of them that were selected
    overlap: dict[str, int] = field(default_factory=dict)  # test incidents with a twin here, by task
    reasoning: Grounding | None = None  # if that is exported

    def by_fault_type(self) -> list[tuple[str, int, int]]:
        """Each with its available episodes and its kept ones."""
        return [(name, count, self.kept[name]) for name, count in sorted(self.available.items())]

    def lost_fault_types(self) -> list[str]:
        return sorted(self.available.keys() - self.kept.keys())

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
            "validation_rows": self.validation_rows,
            "fault_types": {
                name: {"available": available, "kept": kept} for name, available, kept in self.by_fault_type()
            },
            "lost_fault_types": self.lost_fault_types(),
            "test_overlap": self.overlap,
            "reasoning": asdict(self.reasoning) if self.reasoning else None,
        }
