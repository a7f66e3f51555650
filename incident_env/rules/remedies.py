"""What a remedy earns or costs."""

from incident_env.catalog.vocabulary import Spec
from incident_env.engine.faults import is_seated
from incident_env.engine.jit import inlined, kernel
from incident_env.engine.state import NONE, Fault, Service, World
from incident_env.rules import table
from incident_env.rules.evidence import forget_looks, repeat_penalty
from incident_env.rules.ledger import Event, Ledger
from incident_env.rules.moves import Move, value_of
from incident_env.rules.truth import Truth


@inlined
def _is_overloaded(world: World, service: Service) -> bool:
    overloaded = False
    for index in range(service.first_group, service.end_group):
        overloaded |= world.groups[index].overloaded
    return overloaded


@kernel
def is_relief(world: World, move: Move) -> bool:
    """Whether a change that is about to be made answers an overload, or lets shed load back in."""
    service = world.services[move.service]
    raised = bool(value_of(world, move) > service.spec[move.aspect])
    if move.aspect == Spec.REPLICAS or move.aspect == Spec.CPU_CORES or move.aspect == Spec.AUTOSCALE_MAX:
        return raised and _is_overloaded(world, service)
    if move.aspect != Spec.SHED:
        return False
    if not raised:
        return bool(service.spec[Spec.SHED] > 0.0)
    overloaded = False
    for other in world.services:
        overloaded |= _is_overloaded(world, other)
    return overloaded


@inlined
def _is_cleared(world: World, fault: Fault) -> bool:
    if fault.seat == Spec.SHED:  # a state that sustains itself has no seat to leave
        return world.clock[0].hurt_ticks == 0
    if fault.seat != Spec.REPLICAS:
        return not is_seated(world, fault)
    service = world.services[fault.service]  # demand is met, not removed
    grown = service.spec[Spec.REPLICAS] * service.spec[Spec.CPU_CORES] > service.usual_cores
    return grown and not _is_overloaded(world, service)


@kernel
def grade_remedy(world: World, truth: Truth, ledger: Ledger, move: Move, relief: bool) -> tuple[float, Event]:
    """Grade a remedy that has been applied."""
    sheet = ledger.sheet[0]
    repeated = (sheet.remedied, sheet.remedied_field, sheet.remedied_value) == move[1:]
    forget_looks(ledger)
    sheet.remedied, sheet.remedied_field, sheet.remedied_value = move.service, move.aspect, move.value
    on_a_cause, needed = False, relief
    cleared = 0
    for index in range(len(truth)):
        cause, progress = truth[index], ledger.progress[index]
        on_a_cause |= cause.service == move.service
        own, on_its_peer = cause.service == move.service, cause.peer == move.service
        needed |= bool((cause.planned * own | cause.planned_on_peer * on_its_peer) >> move.aspect & 1)
        fault = world.faults[cause.fault]
        if progress.cleared or not (own or (fault.seat == Spec.SHED and cause.service != NONE)):
            continue
        needed |= own and fault.seat == move.aspect and fault.seat != Spec.SHED
        if _is_cleared(world, fault):
            progress.cleared = True
            progress.looks_before_cleared = ledger.looks_taken[cause.service].looks
            cleared += 1

    if not on_a_cause and not needed:
        sheet.wrong_remedies += 1
        return table.WRONG_SERVICE, Event.WRONG_SERVICE
    if not needed:
        sheet.needless_remedies += 1
    if cleared:
        return cleared * table.CLEARED_CAUSE, Event.CLEARED
    if relief:
        return 0.0, Event.RELIEF
    return (repeat_penalty(sheet), Event.REPEAT) if repeated else (0.0, Event.NEEDLESS)
