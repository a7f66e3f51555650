"""Tasks, the families that they belong to, and suites of them."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from incident_env.catalog.fields import Entry, Folded, Misplaced, Name, Part, Positive, Range, Share
from incident_env.catalog.hardness import Dials, Hardness
from incident_env.catalog.mechanism import Levers, SeatName

MAX_STEPS = 500

Difficulty = Literal["easy", "medium", "hard", "expert"]


class Family(Entry):
    """What the briefings of some tasks have in common, so that none of it tells them apart."""

    classic: bool = False  # whether the classic rules hold
    actions: Annotated[list[Name], Field(min_length=1)]
    fault_types: list[Name] = []  # A raw task lists none.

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
    peer: Name | None = None  # for a fault type that involves one
    canary: bool = False  # the faulty revision runs on one extra pod only
    confirm_by_query: bool = False


class Decoy(Part):
    """A harmless fault, on one of some services."""

    fault_type: Name
    among: Annotated[list[Name], Field(min_length=1)]


def _weighted(names: object) -> object:
    return {name: 1 for name in names if isinstance(name, str)} if isinstance(names, list) else names


# A list of fault types, or each with its weight.
Weights = Annotated[dict[Name, Positive], BeforeValidator(_weighted), Field(min_length=1)]


class DrawnDecoy(Part):
    """A harmless fault that an incident may have, on a service that no cause involves."""

    faults: Weights | None = None  # the recipe's own, if left out
    chance: Share = 1.0
    dispensable_only: bool = False  # it acts only on a service that users can do without


class FurtherCause(Part):
    """`starved`: where the first cause lets little traffic through. `blocked`: where it stops a rollback."""

    where: Annotated[Literal["anywhere", "starved", "blocked"], Folded] = "anywhere"
    faults: Weights | None = None  # the recipe's own, if left out
    chance: Share = 1.0


class HeldOut(Part):
    """What only the test split shows."""

    topologies: list[Name] = []
    faults: dict[Name, SeatName] = {}  # one seat of each
    wordings: Share = 0.0  # of incidents whose logs use their runtimes' held-out wordings


_Size = Annotated[int, Field(ge=6, le=500)]
Annex = Annotated[Literal["kafka", "cicd"], Folded]


class Recipe(Part):
    """What a generated task draws from. It lists things by name, so a new file reshuffles nothing."""

    topologies: list[Name] = []
    generated_share: Share = 0.0  # of incidents that take a generated topology instead
    generated_sizes: tuple[_Size, _Size] = (8, 15)
    annex: Annex | None = None  # components that such a topology gets besides
    faults: Weights
    further_causes: Annotated[list[FurtherCause], Field(max_length=3)] = []
    false_alarms: Share = 0.0
    partial: Share = 0.0  # of the causes that have a milder size, those that take it
    intermittent: Share = 0.0  # likewise of those that may come and go
    decoys: Annotated[list[DrawnDecoy], Field(max_length=100)] = []
    quirks: Annotated[float, Field(ge=0, le=3)] = 0.0  # chronic conditions of a healthy service, on average
    gaps: Share = 0.0  # of services that lack logs, traces or figures for their calls
    held_out: HeldOut = HeldOut()

    @model_validator(mode="after")
    def _has_somewhere_to_happen(self) -> Self:
        if self.generated_sizes[0] > self.generated_sizes[1]:
            raise Misplaced("a range is [low, high]", "generated_sizes")
        if self.generated_share == 0 and not set(self.topologies) - set(self.held_out.topologies):
            raise Misplaced("a recipe needs a topology that is not held out, or a generated_share")
        return self

    def with_noise(self, share: float) -> Self:
        """With only a share of what distracts from a cause or hides it."""
        decoys = [decoy.model_copy(update={"chance": decoy.chance * share}) for decoy in self.decoys]
        quieter = {"decoys": decoys, "quirks": self.quirks * share, "gaps": self.gaps * share}
        return self.model_copy(update=quieter)


class HardRecipe(Part):
    """What makes a raw task's incidents hard."""

    dials: Dials = {}  # Those that are left out are 0.
    held_out_together: list[tuple[Annotated[Hardness, Folded], Annotated[Hardness, Folded]]] = []
    lookalikes: Weights  # faults whose changes are also made elsewhere, with no effect
    history: Share = 0.5  # such changes that were made long ago, for each service
    disturbances: Weights


class RawRecipe(Part):
    """What a raw task draws from. With no faults, its cluster is healthy."""

    topologies: list[Name] = []
    held_out_topologies: list[Name] = []
    generated_share: Share = 0.0
    generated_sizes: tuple[_Size, _Size] = (8, 20)
    faults: Weights | None = None
    changes: Weights | None = None  # the harmless ones, among which a fault is made
    changes_each: tuple[Annotated[int, Field(ge=0)], Annotated[int, Field(le=50)]] = (3, 5)
    nuisances: Weights | None = None  # harmless changes that leave warnings. An incident has one
    quirks: Annotated[float, Field(ge=0, le=3)] = 1.0
    hardness: HardRecipe | None = None

    @model_validator(mode="after")
    def _is_ordered(self) -> Self:
        for name in ("generated_sizes", "changes_each"):
            if getattr(self, name)[0] > getattr(self, name)[1]:
                raise Misplaced("a range is [low, high]", name)
        if self.generated_share < 1 and not set(self.topologies) - set(self.held_out_topologies):
            raise Misplaced("a recipe needs a topology that is not held out", "topologies")
        if self.hardness and not self.faults:
            raise Misplaced("a recipe with `hardness` needs `faults`", "hardness")
        return self


class Task(Entry):
    family: Family  # by name in the file
    difficulty: Annotated[Difficulty, Folded]
    max_steps: Annotated[int, Field(ge=1, le=MAX_STEPS)]
    recipe: Recipe | None = None  # in place of the topology, the causes and the decoys
    raw: RawRecipe | None = None  # likewise, for a task that is played in a cluster
    topology: Name | None = None
    traffic: Range = (0.85, 1.15)  # times the topology's
    # Alerts fire at entry points, and on any service that passes 90% of these.
    service_alerts: list[Annotated[Literal["cpu_pct", "memory_pct", "disk_pct"], Folded]] = []
    causes: Annotated[list[Cause], Field(max_length=8)] = []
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
        scripted = bool(self.topology and self.causes)
        drawn = bool(self.recipe) + bool(self.raw)
        if not (scripted or drawn) or drawn + bool(self.topology or self.causes or self.decoys) > 1:
            raise Misplaced("a task has either a topology and causes, or a recipe, or a raw recipe")
        if bool(self.raw) == bool(self.family.fault_types):
            raise Misplaced("a raw task's family lists no fault types, and any other's lists some", "family")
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
