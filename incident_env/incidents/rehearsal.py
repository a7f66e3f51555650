"""Plays a drawn incident ahead, on a copy of its world, to see that it is worth setting."""

from incident_env.engine.faults import fills_a_stock
from incident_env.engine.jit import entry_point, kernel
from incident_env.engine.pods import edit_spec
from incident_env.engine.state import TICK_S, World
from incident_env.engine.tick import tick
from incident_env.rules.moves import NEXT, REMEDY_TICKS, Move, Verb, value_of
from incident_env.rules.table import RECOVERY_FROM_S

IDLE_TICKS = 24
HURT_TICKS = 20  # of those, at least
NOTICEABLE_HARM = 0.03  # share of users' requests
CALM_TICKS = 20

_SETTLING_TICKS = REMEDY_TICKS + int(RECOVERY_FROM_S / TICK_S) - 2  # a little less than the score allows
_CHANGE = Verb.CHANGE.value


@kernel
def _hurt_in(world: World, ticks: int) -> int:
    hurt = 0
    for _ in range(ticks):
        world.clock[0].tick += 1
        tick(world)
        hurt += world.clock[0].hurt_ticks > 0
    return hurt


@entry_point
def is_worth_setting(world: World, false_alarm: bool) -> bool:
    return _passes_by_itself(world) if false_alarm else _lasts_and_can_be_mended(world)


@kernel
def _lasts_and_can_be_mended(world: World) -> bool:
    """Whether the first fault goes on hurting users if left alone, and its seat's remedy then ends that."""
    clock, fault = world.clock[0], world.faults[0]
    requests = 0.0
    for operation in world.operations:
        requests += operation.outside_rate * clock.traffic * IDLE_TICKS * TICK_S
    harm = clock.harm
    if _hurt_in(world, IDLE_TICKS) < HURT_TICKS or clock.harm - harm < NOTICEABLE_HARM * requests:
        return False
    edit_spec(
        world, fault.service, fault.seat, value_of(world, Move(_CHANGE, fault.service, fault.seat, NEXT))
    )
    _hurt_in(world, _SETTLING_TICKS)
    return _hurt_in(world, CALM_TICKS) == 0


@kernel
def _passes_by_itself(world: World) -> bool:
    """Whether the first fault, which has just ended, leaves nothing behind."""
    if fills_a_stock(world.faults[0]):
        return False
    _hurt_in(world, 1)
    return _hurt_in(world, CALM_TICKS) == 0
