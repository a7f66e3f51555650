"""What the grader remembers of an episode."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray

from incident_env.catalog.vocabulary import Look
from incident_env.engine.tables import Table

MAX_CLAIMS = 32
ANY_TYPE = -1  # a claim that names no fault type
SURVEYED = len(Look)  # a look at all services at once has its bit this much higher
assert 2 * SURVEYED < 32, "the kinds of look are bits of a signed 32-bit field, twice over"


class Event(IntEnum):
    """What a step amounted to: a row of the reward table."""

    INVALID = 0
    NO_SIGNAL = 1
    WEAK_SIGNAL = 2
    EVIDENCE = 3
    REPEAT = 4
    CLEARED = 5
    NEEDLESS = 6
    WRONG_SERVICE = 7
    DECLARED = 8
    RELIEF = 9  # a remedy that eases an overload, or undoes such a one
    WAITED = 10


@dataclass(slots=True)
class Sheet:
    max_steps: int
    shaped: bool
    classic: bool  # naming the service is full credit
    score_only: bool  # only the score is wanted, so the recovery run may stop once that is settled
    watched: bool  # Its recovery has been watched in a cluster, and `recovered` says how that went.
    steps: int
    # The step that is being played, which a command may do in several parts.
    step_is_open: bool
    step_began_tick: int
    step_reward: float
    step_events: int  # a bit for each Event
    paged_tick: int
    harm_before_page: float
    needless_remedies: int  # on a cause's service
    wrong_remedies: int
    surveys: int  # looks at all services at once since the latest remedy, a bit for each kind
    # The latest remedy, to know it again.
    remedied: int
    remedied_field: int
    remedied_value: float
    remedied_pod: int
    # The declaration. A service of NONE claims a false alarm.
    claims: int
    claimed_services: Annotated[NDArray[np.int32], ("i4", MAX_CLAIMS)]
    claimed_types: Annotated[NDArray[np.int32], ("i4", MAX_CLAIMS)]
    # The result.
    found: float
    recovered: bool
    care: float
    pace: float
    score: float
    success: bool
    time_to_recover_s: float  # from the page; below 0 if users never did
    user_harm: float  # likewise from the page


@dataclass(slots=True)
class LooksTaken:
    """What has been looked at on one service. Each field has a bit for each kind of look."""

    entry: bool  # users call it
    looks: int
    looks_since_remedy: int


@dataclass(slots=True)
class Progress:
    """How far the agent has come with one cause."""

    paid_looks: int
    confirmed: bool
    cleared: bool
    looks_before_cleared: int


class Ledger(NamedTuple):
    sheet: Table[Sheet]  # one row
    looks_taken: Table[LooksTaken]
    progress: Table[Progress]
