"""What an incident's causes come to: the truth that the grader holds, and a plan that mends them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, get_args

from incident_env.catalog.fields import QUEUES
from incident_env.catalog.mechanism import PlanStep, Role, Temptation
from incident_env.catalog.vocabulary import Spec
from incident_env.engine.state import NONE
from incident_env.engine.tables import table_of
from incident_env.incidents.placement import Placement
from incident_env.rules.ledger import ANY_TYPE
from incident_env.rules.moves import NEXT, Move, Verb
from incident_env.rules.truth import Cause, Truth
from incident_env.world.scene import Scene
from incident_env.world.simulation import Simulation

FALSE_ALARM = table_of(Cause, [(0, NONE, ANY_TYPE, False, 0, NONE, 0)])

_WAIT = Move(Verb.WAIT.value)
_DRAINING = {role: [PlanStep(do="scale", to=role), PlanStep(do="wait")] for role in get_args(Role)}
_EDITS = {
    "restart": Spec.PROCESS,
    "rollback": Spec.REVISION,
    "scale": Spec.REPLICAS,
    "rescale": Spec.REPLICAS,
    "shed": Spec.SHED,
    "restore": Spec.SHED,
}


class Incident(NamedTuple):
    simulation: Simulation
    truth: Truth
    causes: Sequence[Placement]  # none in a false alarm
    topology: str
    unseen: bool = False  # whether it has anything that the train split never shows

    @property
    def scene(self) -> Scene:
        return self.simulation.scene


def truth_of(causes: Sequence[Placement], fault_types: Sequence[str], by_query: Sequence[bool] = ()) -> Truth:
    rows, first_fault = [], 0
    for place, cause in enumerate(causes):
        planned = {"self": 0, "peer": 0}
        for step in _steps(cause):
            if step.do in _EDITS:
                planned[step.to] |= 1 << _EDITS[step.do]
        fault_type, peer = fault_types.index(cause.shape.fault_type), cause.peer.index if cause.peer else NONE
        confirm = bool(by_query and by_query[place])
        rows.append(
            (first_fault, cause.service.index, fault_type, confirm, planned["self"], peer, planned["peer"])
        )
        first_fault += len(cause.shape.ranges)
    return table_of(Cause, rows)


def plan_of(cause: Placement) -> Iterator[Move]:
    """Its reference plan."""
    return (move_of(step, cause) for step in _steps(cause))


def _steps(cause: Placement) -> list[PlanStep]:
    """A queue also has to work off what has piled up."""
    if cause.host.spec.kind not in QUEUES:
        return cause.shape.form.plan
    return cause.shape.form.plan + _DRAINING["self" if cause.host is cause.service else "peer"]


def move_of(step: PlanStep | Temptation, cause: Placement) -> Move:
    if step.do == "wait":
        return _WAIT
    target = cause.peer if step.to == "peer" and cause.peer else cause.service
    while step.to == "gateway" and target.clients:
        target = min(
            target.clients, key=lambda client: (client.spec.kind == "job", client.endpoints[0].index)
        )
    value = {"restore": 0.0, "rescale": float(target.spec.replicas)}.get(step.do, NEXT)
    return Move(Verb.CHANGE.value, target.index, int(_EDITS.get(step.do, cause.seat)), value)
