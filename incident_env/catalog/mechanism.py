"""A fault type: what is physically wrong, said as the levers that it pulls."""

from enum import IntEnum
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from incident_env.catalog.actions import REMEDIES
from incident_env.catalog.fields import (
    ChangeNotes,
    Entry,
    Folded,
    Kind,
    Misplaced,
    Name,
    Part,
    Positive,
    Range,
    member_of,
)
from incident_env.catalog.runbook import RunbookPage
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
    MEMBERS = Spec.MEMBERS
    SCHEMA = Spec.SCHEMA
    PIN = Spec.PIN
    CONTENTS = Spec.CONTENTS
    HOSTS = Spec.HOSTS
    STATE = Spec.SHED  # it keeps itself going, and only its form's plan ends it


MOST_EXTRA_CALLS = 100  # times the usual: the engine follows a request's calls one by one

SeatName = Annotated[Seat, member_of(Seat, "seat")]


def _within_bounds(levers: dict[Lever, tuple[float, float]]) -> dict[Lever, tuple[float, float]]:
    for lever, (_, largest) in levers.items():
        if lever in SHARE_LEVERS and largest > 1:
            raise ValueError(f"{lever.name.lower()} is a share, from 0 to 1")
        if lever in (Lever.CALL_VOLUME, Lever.RESENDS) and largest > MOST_EXTRA_CALLS:
            raise ValueError(f"{lever.name.lower()} may be at most {MOST_EXTRA_CALLS}")
    return levers


Levers = Annotated[dict[Annotated[Lever, member_of(Lever, "lever")], Range], AfterValidator(_within_bounds)]


Prose = Annotated[str, Field(min_length=1, max_length=300)]  # any script will do
Kinds = Annotated[list[Kind], Field(min_length=1)]
Role = Literal["self", "peer"]
# What can be done to a service. `rescale` returns it to its usual number of pods.
Deed = Annotated[
    Literal["remedy", "restart", "rollback", "scale", "rescale", "shed", "restore", "wait"], Folded
]


class Given(Part):
    """How a service has always been set up. It is harmless until a fault comes."""

    retries: Annotated[int, Field(ge=0, le=10)] | None = None  # of each of its calls
    patience: Positive | None = None  # its calls give up after this many times their usual time
    pool: Positive | None = None  # connections of each pod to its database
    spare_threads: Positive | None = None  # it has this many times the threads that it usually uses
    autoscaled: bool = False  # down to one pod, so as to keep its CPU as busy as usual


class Peer(Part):
    """The other service that a fault involves."""

    kinds: Kinds
    # A broker's consumers count as callees. A neighbour is any service that runs on the same node.
    side: Annotated[Literal["callee", "caller", "neighbour"], Folded] = "callee"
    levers: Levers = {}  # which the fault pulls there, through its calls or through their node
    request_size: Range = (1.0, 1.0)  # of those calls, in multiples of the usual
    given: Given | None = None


class PlanStep(Part):
    do: Deed  # `remedy` is the seat's own
    to: Annotated[Role, Folded] = "self"


class Temptation(Part):
    do: Deed
    to: Annotated[Role | Literal["gateway"], Folded] = "self"  # the one by which users reach the service


class Form(Part):
    """How a mechanism acts on some kinds of service."""

    kinds: Kinds
    seats: Annotated[list[SeatName], Field(min_length=1)]
    runtimes: list[Name] = []  # if only some software can have it
    levers: Levers = {}
    partial: Levers = {}  # milder sizes, for a task that asks for them
    peer: Peer | None = None
    given: Given | None = None
    ramp_s: Range = (0.0, 0.0)  # from its onset to its full size
    lead_s: Range | None = None  # from the change that brings it to its onset, if that cannot be days
    lasts_s: Range | None = None  # a trigger ends by itself, though what it has started may not
    comes_and_goes: Annotated[Literal["never", "may", "always"], Folded] = "never"
    # A canary is an extra pod on a newer release, and a straggler one on an older release.
    pods: Annotated[Literal["all", "one", "canary", "straggler"], Folded] = "all"
    begins_with: Annotated[Literal["scale"] | None, Folded] = None  # what somebody did at its onset
    plan: Annotated[list[PlanStep], Field(min_length=1, max_length=20)] = [PlanStep(do="remedy")]
    tempting: Temptation | None = None  # the obvious action, which makes it worse
    changes: ChangeNotes | None = None  # in place of the mechanism's

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if not self.levers and not (self.peer and self.peer.levers):
            raise Misplaced("a form pulls at least one lever, its own or its peer's", "levers")
        if self.peer and self.peer.levers and self.peer.side == "caller":
            raise Misplaced("a fault can pull the levers only of a callee or a neighbour", "peer", "levers")
        if self.pods == "one" and not set(self.seats) <= {Seat.PROCESS, Seat.NODE}:
            raise Misplaced("only a process or a node can be one pod's alone", "seats")
        if not self.peer and any(step.to == "peer" for step in self.plan):
            raise Misplaced("this plan needs a peer", "plan")
        if Seat.STATE in self.seats and any(step.do == "remedy" for step in self.plan):
            raise Misplaced("the seat 'state' has no remedy of its own, so it needs a plan", "seats")
        return self

    @property
    def lever_bits(self) -> int:
        """A bit for each lever that it pulls, its own or its peer's."""
        return sum(1 << lever for lever in {*self.levers, *(self.peer.levers if self.peer else ())})

    @property
    def burdens_peer(self) -> bool:
        """Whether it is the peer that suffers."""
        return bool(self.peer and (self.peer.levers or Lever.RESENDS in self.levers))


class Mechanism(Entry):
    summary: Prose  # what is wrong
    signature: Prose  # what that looks like
    changes: ChangeNotes = ChangeNotes()  # how the change that brings it is described
    forms: Annotated[list[Form], Field(min_length=1)]
    runbook: RunbookPage | None = None

    def lacking(self, actions: list[str]) -> str | None:
        """A remedy that it may need, and that is not among these actions."""
        needed = (REMEDIES[seat] for form in self.forms for seat in form.seats)
        return next((remedy for remedy in needed if remedy not in actions), None)

    def form(self, kind: str, peer_kind: str | None = None) -> Form | None:
        """The first that strikes this kind of service, with that kind of peer or with none."""
        fitting = (
            form
            for form in self.forms
            if kind in form.kinds and (peer_kind in form.peer.kinds if form.peer else not peer_kind)
        )
        return next(fitting, None)
