"""Whether a system that is left alone has recovered."""

from incident_env.catalog.vocabulary import Spec
from incident_env.engine.faults import fills_a_stock, is_seated
from incident_env.engine.jit import entry_point, inlined, kernel
from incident_env.engine.state import NONE, TICK_S, Group, Service, World
from incident_env.engine.tick import tick
from incident_env.rules import table
from incident_env.rules.truth import Truth

FIRST_TICK = int(table.RECOVERY_FROM_S / TICK_S)
LAST_TICK = int(table.RECOVERY_UNTIL_S / TICK_S)
DRAINED_TICK = int(table.DRAINED_BY_S / TICK_S)
CALM_TICKS = 3  # in which loads and holding times come most of the way back
NEARLY_WARM = 0.02  # share of a cache that is still empty


@kernel
def recovers(world: World, truth: Truth, least_ticks: int, score_only: bool) -> bool:
    """Left alone, do users' objectives hold, with no cause only masked and no service cut off?

    A queue that is already behind may stay so while it drains, if no cause is left to refill it.
    The run ends early once the world is at rest, since a topology is healthy unless something acts on it.
    With `score_only` it also ends once the answer is no, and so does not add up all the harm.
    """
    clock = world.clock[0]
    ended = clock.tick
    live, lasting, masked = causes_left(world, truth)
    cut_off = False  # Its requests fail, though it may be one whose callers can live with that.
    for service in world.services:
        cut_off |= service.spec[Spec.SHED] > 0.0 or service.spec[Spec.REPLICAS] == 0.0
    failed = masked or cut_off
    while clock.tick < ended + (DRAINED_TICK if clock.work_is_late and not failed else LAST_TICK) and (
        live or clock.tick < ended + least_ticks or not _is_at_rest(world)
    ):
        was_late = clock.work_is_late
        clock.tick += 1
        tick(world)
        draining = was_late and not lasting
        if clock.tick >= ended + FIRST_TICK:
            failed |= clock.last_failing_tick == clock.tick or (clock.work_is_late and not draining)
        if score_only and failed:
            break
    clock.tick = ended  # These ticks leave no frames.
    return not (failed or clock.work_is_late)


@entry_point
def causes_left(world: World, truth: Truth) -> tuple[bool, bool, bool]:
    """Whether a cause still acts, whether one acts that a remedy could end, and whether one is masked."""
    live = lasting = masked = False
    for cause in truth:
        for fault in world.faults:
            if (
                fault.service == world.faults[cause.fault].service
                and fault.end_s > world.clock[0].tick * TICK_S
            ):
                seated = is_seated(world, fault)
                live |= seated
                lasting |= seated and fault.seat != Spec.REPLICAS and fault.seat != Spec.SHED
                on_one_pod = fault.slot != NONE or fault.old_code_only  # More pods would only dilute it.
                masked |= seated and (fills_a_stock(fault) or on_one_pod)
    return live, lasting, masked


@inlined
def _is_at_rest(world: World) -> bool:
    """With every cause gone, a lever that is still pulled is a decoy's, and harms nobody."""
    if world.clock[0].tick - world.clock[0].last_hurt_tick < CALM_TICKS:
        return False
    at_rest = True
    for group in world.groups:
        service = world.services[group.service]
        whole = service.spec[Spec.REPLICAS] >= service.usual_replicas and service.spec[Spec.SHED] == 0.0
        at_rest &= whole and (group.pulled or _is_settled(service, group))
    return at_rest


@inlined
def _is_settled(service: Service, group: Group) -> bool:
    leaked = group.leaked_mb + group.leaked_threads + group.leaked_connections
    warm = service.best_hit_rate == 0.0 or group.coldness < NEARLY_WARM
    return warm and group.starting == 0 and group.backlog == 0.0 and leaked == 0.0
