"""Tasks, the families that they belong to, and suites of them."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from incident_env.catalog.fields import Entry, Folded, Misplaced, Name, Part, Range
from incident_env.catalog.mechanism import Levers, SeatName

MAX_STEPS = 500

Difficulty = Literal["easy", "medium", "hard", "expert"]


class Family(Entry):
    """What the briefings of some tasks have in common, so that none of it tells them apart."""

    classic: bool = False  # whether the classic rules hold
    actions: Annotated[list[Name], Field(min_length=1)]
    fault_types: Annotated[list[Name], Field(min_length=1)]

    @model_validator(mode="after")
    def _can_end(self) -> Self:
        if "declare_rca" not in self.actions:
            raise Misplaced("a family's actions must include declare_rca", "actions")
        return self


class Cause(Part):
    service: Name
    fault_type: Name
    seat: SeatName
    levers: Levers = {}  # sizes in place of the mechanism's
    canary: bool = False  # the faulty revision runs on one extra pod only
    confirm_by_query: bool = False


class Decoy(Part):
    """A harmless fault, on one of some services."""

    fault_type: Name
    among: Annotated[list[Name], Field(min_length=1)]


class Task(Entry):
    family: Family  # by name in the file
    difficulty: Annotated[Difficulty, Folded]
    max_steps: Annotated[int, Field(ge=1, le=MAX_STEPS)]
    topology: Name
    traffic: Range = (0.85, 1.15)  # times the topology's
    # Alerts fire at entry points, and on any service that passes 90% of these.
    service_alerts: list[Annotated[Literal["cpu_pct", "memory_pct", "disk_pct"], Folded]] = []
    causes: Annotated[list[Cause], Field(min_length=1, max_length=8)]
    decoys: Annotated[list[Decoy], Field(max_length=100)] = []

    @property
    def id(self) -> str:
        return self.name

    @property
    def classic(self) -> bool:
        return self.family.classic

    @property
    def actions(self) -> list[str]:
        return self.family.actions

    @model_validator(mode="after")
    def _check_causes(self) -> Self:
        for index, cause in enumerate(self.causes):
            if any(other.service == cause.service for other in self.causes[:index]):
                raise Misplaced(f"{cause.service} already has a cause", "causes", index)
            if cause.canary and cause.seat.name != "REVISION":
                raise Misplaced("a canary's seat is its revision", "causes", index, "seat")
        return self


class Suite(Entry):
    split: Annotated[Literal["train", "test"], Folded] = "train"
    tasks: Annotated[dict[Name, Annotated[int, Field(ge=1, le=1_000_000)]], Field(min_length=1)]  # episodes

    def episodes(self) -> list[tuple[str, int]]:
        """Each task with each of its seeds, interleaved so that a part of a run is a fair sample."""
        turns = [(seed / count, task, seed) for task, count in self.tasks.items() for seed in range(count)]
        return [(task, seed) for _, task, seed in sorted(turns, key=lambda turn: turn[0])]
