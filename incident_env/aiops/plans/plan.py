"""A plan as its file says it. `Schedule` checks it against its topology."""

from datetime import UTC, datetime
from typing import Annotated, Any, Self

from pydantic import AfterValidator, AliasChoices, BeforeValidator, Field, ValidationError, model_validator

from incident_env.aiops.plans.monitoring import Monitoring, ordered
from incident_env.aiops.plans.times import Duration, Durations, Instant, Length, Moment
from incident_env.catalog.fields import FORMAT, Entry, Misplaced, Name, Part, Share, as_range, field_name
from incident_env.catalog.topology import MAX_REPLICAS
from incident_env.episode.arguments import MAX_SEED
from incident_env.errors import InputError, first_problem
from incident_env.incidents.systems.generator import LARGEST, SMALLEST

MAX_FAULTS = 100_000  # with every repeat counted
GENERATED = "generated"  # as a topology: a system that the seed draws


class PlanError(Misplaced, InputError):
    """`where` is the path to the field at fault, such as `("faults", 2, "target")`."""


class PlanWarning(UserWarning):
    """Something that was asked for is simulated only in part."""


def _by_name(value: object) -> object:
    """One name, a list of names, or names with their parameters."""
    if isinstance(value, str):
        value = value.split(",")
    if isinstance(value, list):
        entries = [each if isinstance(each, dict) else {str(each): None} for each in value]
        value = {name: given for entry in entries for name, given in entry.items()}
    if not isinstance(value, dict):
        return value
    return {field_name(name): _parameters(name, given) for name, given in value.items()}


def _parameters(behavior: object, given: object) -> object:
    if not isinstance(given, dict | None):
        raise ValueError(f"write {behavior} alone, or with its parameters' names, as in {{latency: 500ms}}")
    return {field_name(name): size for name, size in (given or {}).items()}


def _none_as_empty(value: object) -> object:
    return [each for each in value if each is not None] if isinstance(value, list) else value


Size = str | int | float
Parameters = dict[str, Size | Annotated[list[Size], Field(min_length=2, max_length=2)]]
Behaviors = Annotated[
    dict[Name, Parameters],
    BeforeValidator(_by_name),
    Field(min_length=1, validation_alias=AliasChoices("behaviors", "behaviours", "behavior", "behaviour")),
]
Count = Annotated[int, Field(ge=1, le=MAX_FAULTS)]
Replicas = Annotated[int, Field(ge=1, le=MAX_REPLICAS)]
_Traffic = Annotated[float, Field(ge=0.001, le=100)]
_Services = Annotated[int, Field(ge=SMALLEST, le=LARGEST)]
_RANGE = BeforeValidator(as_range), AfterValidator(ordered)


class Fault(Part):
    target: Name  # a service, or one of its pods
    start: Moment = 0.0
    duration: Duration
    behaviors: Behaviors
    every: Duration | None = None
    times: Count | None = None
    until: Moment | None = None

    @model_validator(mode="after")
    def _recurs_apart(self) -> Self:
        if self.every is None and (self.times or self.until is not None):
            raise Misplaced("times and until go with every", "times" if self.times else "until")
        if self.every is not None and self.every < self.duration:
            raise Misplaced("every is shorter than the duration, so the fault would overlap itself", "every")
        return self


class Campaign(Part):
    """Faults that the seed draws. Each has one of the behaviours."""

    count: Count
    behaviors: Behaviors
    targets: list[Name] = []  # by default, every service that the behaviour can strike
    pods: Share = 0.0  # of its faults that strike one pod, and not the whole service
    duration: Durations = (300.0, 300.0)
    start: Moment = 0.0
    until: Moment | None = None
    gap: Length = 600.0  # of quiet before each fault, at least
    overlap: bool = False


class Plan(Entry):
    name: Annotated[str, Field(min_length=1, max_length=200, coerce_numbers_to_str=True)] = "plan"
    topology: Name
    start: Instant = datetime(2026, 1, 5, tzinfo=UTC)
    duration: Duration
    seed: Annotated[int, Field(ge=0, le=MAX_SEED)] = 0
    services: Annotated[tuple[_Services, _Services], *_RANGE] = (10, 45)  # of a generated topology
    traffic: _Traffic = 1.0  # times the topology's
    traffic_range: Annotated[tuple[_Traffic, _Traffic], *_RANGE] = (1.0, 1.0)  # of a factor on that
    daily_swing: Annotated[float, Field(ge=0, le=0.9)] = 0.25  # of that, up by day and down by night
    replicas: Replicas | dict[Name, Replicas] = {}  # for every service, or for some
    monitoring: Monitoring = Monitoring()
    faults: Annotated[list[Fault], BeforeValidator(_none_as_empty), Field(max_length=MAX_FAULTS)] = []
    campaigns: Annotated[list[Campaign], Field(max_length=1000)] = []

    @classmethod
    def parse(cls, /, **fields: object) -> Self:
        """From the fields of a plan's file, as plain values."""
        try:
            return cls.model_validate(fields)
        except ValidationError as error:
            raise PlanError(first_problem(error), *error.errors()[0]["loc"]) from None

    def fields(self) -> dict[str, Any]:
        """The inverse of `parse`, as JSON values. What is at its default is left out."""
        return {"format": FORMAT, **self.model_dump(mode="json", exclude_defaults=True)}

    def edited(self, **fields: object) -> Self:
        return self.parse(**self.fields() | fields)

    def offset_s(self, moment: float | datetime) -> float:
        return (moment - self.start).total_seconds() if isinstance(moment, datetime) else moment
