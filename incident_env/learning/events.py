"""The data layer: what happens in a trial, in order. All of the trial's state follows from these."""

from typing import Annotated, Literal

from pydantic import Field, TypeAdapter

from incident_env.learning.roles.budgeted_shell import Exchange
from incident_env.learning.roles.frozen_model import FrozenModel
from incident_env.learning.roles.interfaces import Task, Work
from incident_env.learning.roles.skills import Change


class Prepared(FrozenModel):
    """Earlier skills were validated on this site, and people's logs were read."""

    event: Literal["prepared"] = "prepared"
    round: int = 0
    changes: list[Change]


class Planned(FrozenModel):
    event: Literal["planned"] = "planned"
    round: int
    running_state: list[Exchange]
    queue: list[Task]
    refused: list[str]


class Worked(FrozenModel):
    event: Literal["worked"] = "worked"
    round: int
    work: Work
    changes: list[Change]


class Reviewed(FrozenModel):
    """A round has ended. Conflicts were settled, and if the site had changed all skills were run again."""

    event: Literal["reviewed"] = "reviewed"
    round: int
    changes: list[Change]


class Examined(FrozenModel):
    event: Literal["examined"] = "examined"
    round: int
    drill: str
    repeat: int
    passed: bool | None  # None if the drill cannot be set on this site
    works: list[Work]  # one for each of its scenes, with outputs clipped


Event = Prepared | Planned | Worked | Reviewed | Examined

EVENTS: TypeAdapter[Event] = TypeAdapter(Annotated[Event, Field(discriminator="event")])
