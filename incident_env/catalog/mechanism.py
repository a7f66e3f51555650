"""A fault type: what is physically wrong, said as the levers that it pulls."""

from enum import IntEnum
from typing import Annotated

from pydantic import AfterValidator, Field

from incident_env.catalog.fields import Entry, Kind, Label, Part, Range, member_of
from incident_env.catalog.vocabulary import SHARE_LEVERS, Lever, Spec


class Seat(IntEnum):
    """What a fault is attached to. It acts for as long as that is in use."""

    PROCESS = Spec.PROCESS
    REVISION = Spec.REVISION
    CONFIG = Spec.CONFIG
    NODE = Spec.NODE
    DEMAND = Spec.REPLICAS  # it never ends, but can be met
    CREDENTIAL = Spec.CREDENTIAL
    QUERIES = Spec.QUERIES
    DISK = Spec.DISK
    OFFSET = Spec.OFFSET


SeatName = Annotated[Seat, member_of(Seat, "seat")]


def _within_bounds(levers: dict[Lever, tuple[float, float]]) -> dict[Lever, tuple[float, float]]:
    for lever, (_, largest) in levers.items():
        if lever in SHARE_LEVERS and largest > 1:
            raise ValueError(f"{lever.name.lower()} is a share, from 0 to 1")
    return levers


Levers = Annotated[dict[Annotated[Lever, member_of(Lever, "lever")], Range], AfterValidator(_within_bounds)]


class Form(Part):
    """How a mechanism acts on some kinds of service."""

    kinds: Annotated[list[Kind], Field(min_length=1)]
    seats: Annotated[list[SeatName], Field(min_length=1)]
    levers: Annotated[Levers, Field(min_length=1)]
    ramp_s: Range = (0.0, 0.0)  # from its onset to its full size
    lead_s: Range = (30.0, 1500.0)  # from the release or config change that brings it to its onset


class Mechanism(Entry):
    summary: Label  # what is wrong
    signature: Label  # what that looks like
    canary: bool = False  # a generated task runs it on one extra pod only
    forms: Annotated[list[Form], Field(min_length=1)]

    def form(self, kind: str) -> Form | None:
        return next((form for form in self.forms if kind in form.kinds), None)
