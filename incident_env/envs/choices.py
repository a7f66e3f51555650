"""The actions of some tasks as one list of numbers. It is the same for every incident of theirs."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from incident_env.catalog.actions import ACTION_TYPES, ALL
from incident_env.catalog.fields import KINDS
from incident_env.catalog.task import Task
from incident_env.catalog.vocabulary import Spec
from incident_env.engine.state import NONE
from incident_env.engine.tables import table_of
from incident_env.episode.actions import FALSE_ALARM
from incident_env.episode.moves import MOVES
from incident_env.rules.ledger import ANY_TYPE
from incident_env.rules.moves import NEXT, Verb

USUAL_REPLICAS = -2.0  # as the value of a change


class Claim(IntEnum):
    """What a choice does to the declaration."""

    NOTHING = 0
    ALONE = 1  # declares its own service and fault type
    SUSPECT = 2  # adds them to those that will be declared, at no step's cost
    GATHERED = 3  # declares the suspects


@dataclass(slots=True)
class Choice:
    verb: int
    service: int
    aspect: int
    value: float
    claim: int
    fault_type: int
    kinds: int  # a bit for each kind of service that it applies to


class Choices:
    """First those that have no service. Then the same block of `per_service` for each service in turn."""

    def __init__(self, tasks: Sequence[Task], services: int) -> None:
        several = any(len(task.causes) > 1 or (task.recipe and task.recipe.further_causes) for task in tasks)
        actions = list(dict.fromkeys(name for task in tasks for name in task.actions))
        self.fault_types = list(dict.fromkeys(name for task in tasks for name in task.family.fault_types))
        played = [name for name in actions if ACTION_TYPES[name].aspect is not None]
        general = [(name, ALL, "") for name in played if ACTION_TYPES[name].surveys]
        general += [("wait", "", "")] * ("wait" in actions)
        general += [("declare_rca", FALSE_ALARM, "")] + [("declare_rca", "", "")] * several
        own = [(name, "") for name in played] + [("rescale", "")] * ("scale_service" in played)
        fault_types = [""] if tasks[0].classic else self.fault_types
        own += [("suspect" if several else "declare_rca", fault_type) for fault_type in fault_types]

        self.general, self.per_service = len(general), len(own)
        self.labels: list[tuple[str, str | int, str]] = [*general]
        self.labels += [(name, index, fault_type) for index in range(services) for name, fault_type in own]
        self.table = table_of(Choice, [_choice(self.fault_types, *label) for label in self.labels])

    def offered(self, task: Task) -> NDArray[np.bool_]:
        """Which of them one of the tasks has."""
        stands_for = {"rescale": "scale_service", "suspect": "declare_rca"}
        actions, fault_types = set(task.actions), {"", *task.family.fault_types}
        return np.array(
            [stands_for.get(name, name) in actions and kind in fault_types for name, _, kind in self.labels]
        )


def _choice(fault_types: list[str], name: str, target: str | int, fault_type: str) -> tuple[float, ...]:
    service = target if isinstance(target, int) else NONE
    kinds = ACTION_TYPES[name].kinds if name in ACTION_TYPES else ()
    allowed = sum(1 << KINDS.index(kind) for kind in kinds or KINDS)
    if name in ("declare_rca", "suspect"):
        claim = Claim.SUSPECT if name == "suspect" else Claim.GATHERED if target == "" else Claim.ALONE
        number = fault_types.index(fault_type) if fault_type else ANY_TYPE
        return Verb.DECLARE, service, NONE, NEXT, claim, number, allowed
    if name == "rescale":
        return Verb.CHANGE, service, Spec.REPLICAS, USUAL_REPLICAS, Claim.NOTHING, ANY_TYPE, allowed
    verb, _, aspect, value, _ = MOVES[name]
    return verb, service, aspect, value, Claim.NOTHING, ANY_TYPE, allowed
