"""What a remedy earns or costs."""

from incident_env.catalog.vocabulary import Spec
from incident_env.engine.faults import is_seated
from incident_env.engine.jit import inlined, kernel
from incident_env.engine.state import ANY_SLOT, NONE, Fault, Service, World
from incident_env.rules import table
from incident_env.rules.evidence import forget_looks, repeat_penalty
from incident_env.rules.ledger import Event, Ledger
from incident_env.rules.moves import Move, value_of
from incident_env.rules.truth import Truth

_CAPACITY = (
    *(Spec.CPU_CORES.value, Spec.MEMORY_MB.value),
    *(Spec.AUTOSCALE_CPU.value, Spec.AUTOSCALE_MIN.value, Spec.AUTOSCALE_MAX.value),
)


@inlined
def _is_overloaded(world: World, service: Service) -> bool:
    overloaded = False
    for index in range(service.first_group, service.end_group):
        overloaded |= world.groups[index].overloaded
    return overloaded


@inlined
def _leaves_a_bad_node(world: World, service: Service, pod: int) -> bool:
    leaves = False
    for index in range(service.first_group, service.end_group):
        group = world.groups[index]
        if group.count > 0 and group.node != NONE and (pod == NONE or pod == group.first_slot):
            for fault in world.faults:
                leaves |= fault.node == group.node and group.pulled and fault.service != group.service
                alone = fault.slot == group.first_slot or fault.slot == ANY_SLOT
                leaves |= fault.node == group.node and alone and group.pulled
    return leaves


@inlined
def remedy_of(move: Move) -> int:
    """The field that a change is graded as. To edit any of the fields of capacity is to scale."""
    return Spec.REPLICAS.value if move.aspect in _CAPACITY else move.aspect


@kernel
def is_relief(world: World, move: Move) -> bool:
    """Whether a change that is about to be made eases a real strain, though it may clear no cause."""
    service = world.services[move.service]
    if move.aspect == Spec.NODE or move.aspect == Spec.PROCESS:
        moves_pods = move.aspect == Spec.NODE or not service.pinned
        return moves_pods and _leaves_a_bad_node(world, service, move.pod)
    if move.aspect == Spec.DISK:
        return world.groups[service.first_group].kept_disk > 0.0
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
    field = remedy_of(move)
    repeated = sheet.remedied == move.service and sheet.remedied_field == field
    repeated &= sheet.remedied_value == move.value and sheet.remedied_pod == move.pod
    forget_looks(ledger)
    sheet.remedied, sheet.remedied_field = move.service, field
    sheet.remedied_value, sheet.remedied_pod = move.value, move.pod
    on_a_cause, needed = False, relief
    cleared = 0
    for index in range(len(truth)):
        cause, progress = truth[index], ledger.progress[index]
        on_a_cause |= cause.service == move.service
        own, on_its_peer = cause.service == move.service, cause.peer == move.service
        needed |= bool((cause.planned * own | cause.planned_on_peer * on_its_peer) >> field & 1)
        fault = world.faults[cause.fault]
        if progress.cleared or not (own or (fault.seat == Spec.SHED and cause.service != NONE)):
            continue
        needed |= own and fault.seat == field and fault.seat != Spec.SHED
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
