"""Plays a drawn incident ahead, on copies of its world, to see that it is worth setting."""

from collections.abc import Iterable, Sequence

from incident_env.catalog.mechanism import Seat
from incident_env.engine.jit import direct, entry_point, inlined
from incident_env.engine.state import World
from incident_env.engine.tables import array
from incident_env.engine.tick import tick
from incident_env.incidents.answer import FALSE_ALARM, move_of, plan_of
from incident_env.incidents.placement import Placement
from incident_env.rules.moves import LOOK_TICKS, REMEDY_TICKS, Move, Verb, change, ticks_of
from incident_env.rules.recovery import FIRST_TICK, recovers
from incident_env.rules.table import KINDS_OF_LOOK
from incident_env.rules.truth import Truth
from incident_env.world.past import bytes_of, world_from

IDLE_TICKS = 16
IDLE_TICKS_OF_A_STATE = 200  # nothing holds it in place but itself, so it must prove that it lasts
STEADY, FLAPPING = 0.85, 0.45  # share of those in which users are hurt, at least
NOTICEABLE = 0.08  # share of the requests to some entry point that are harmed, on average
LOOKING_TICKS = KINDS_OF_LOOK * LOOK_TICKS  # that the score asks an agent to spend on each cause
SLOW_LOOKING_TICKS = 8 * LOOK_TICKS
CALM_TICKS = 10  # that are watched for a decoy that does harm after all
TEMPTED_TICKS = 12
WORSE = 1.1  # times the requests that would have failed anyway


def is_worth_setting(world: World, causes: Sequence[Placement], truth: Truth) -> bool:
    """Whether the causes go on hurting users, each of them does, and their plans together end that."""
    states = any(cause.seat == Seat.STATE for cause in causes)
    least = FLAPPING if any(cause.shape.flaps for cause in causes) else STEADY
    if not _goes_on_hurting(_copy(world), IDLE_TICKS_OF_A_STATE if states else IDLE_TICKS, least):
        return False
    if not all(_is_a_trap(world, cause) for cause in causes):
        return False
    if len(causes) > 1 and not all(_stays_findable(world, causes, spared) for spared in causes):
        return False
    looked = _copy(world)
    _leave_alone(looked, len(causes) * LOOKING_TICKS)
    return _recovers(_mended(looked, causes), truth)


def _stays_findable(world: World, causes: Sequence[Placement], spared: Placement) -> bool:
    """Whether one cause keeps an alert firing once the others are mended, by a quick agent or a slow."""
    for looking_ticks in ((len(causes) - 1) * LOOKING_TICKS, SLOW_LOOKING_TICKS):
        played = _copy(world)
        _leave_alone(played, looking_ticks)
        _mended(played, (cause for cause in causes if cause is not spared))
        if not _goes_on_hurting(played, IDLE_TICKS, 1.0):
            return False
    return True


def passes_by_itself(world: World) -> bool:
    """Whether a fault that has just ended leaves nothing behind."""
    world = _copy(world)
    calm = _stays_calm(world, 1, LOOKING_TICKS - 1) and _stays_calm(world, 0, FIRST_TICK)
    return calm and _recovers(world, FALSE_ALARM)


def _is_a_trap(world: World, cause: Placement) -> bool:
    """Whether its obvious action, if it has one, fails more requests than a look would, and mends nothing."""
    if not (tempting := cause.shape.form.tempting):
        return True
    before, tempted, idle = _failures(world), _copy(world), _copy(world)
    _act(tempted, move_of(tempting, cause))
    _leave_alone(tempted, TEMPTED_TICKS - REMEDY_TICKS)
    _leave_alone(idle, TEMPTED_TICKS)
    worse = _failures(tempted) - before > WORSE * (_failures(idle) - before)
    return worse and _goes_on_hurting(tempted, IDLE_TICKS, FLAPPING)


def _leave_alone(world: World, ticks: int) -> None:
    _stays_calm(world, ticks, 0)


def _failures(world: World) -> float:
    return float(array(world.clock)["failures"].item())


def _copy(world: World) -> World:
    """It shares the faults, which no tick changes."""
    return world_from(bytes_of(world), world.faults)


def _mended(world: World, causes: Iterable[Placement]) -> World:
    for cause in causes:
        for move in plan_of(cause):
            _act(world, move)
    return world


@inlined
def _is_hurt_next(world: World) -> bool:
    world.clock[0].tick += 1
    tick(world)
    return world.clock[0].hurt_ticks > 0


@direct
@entry_point
def _act(world: World, move: Move) -> None:
    if move.verb == Verb.CHANGE:
        change(world, move)
    for _ in range(ticks_of(move.verb)):
        _is_hurt_next(world)


@direct
@entry_point
def _goes_on_hurting(world: World, ticks: int, least_share: float) -> bool:
    well, severity = 0, 0.0
    for _ in range(ticks):
        well += not _is_hurt_next(world)
        severity += world.clock[0].severity
        if well > (1.0 - least_share) * ticks:
            return False
    return severity >= NOTICEABLE * ticks


@direct
@entry_point
def _stays_calm(world: World, settling_ticks: int, calm_ticks: int) -> bool:
    for passed in range(settling_ticks + calm_ticks):
        if _is_hurt_next(world) and passed >= settling_ticks:
            return False
    return True


@direct
@entry_point
def _recovers(world: World, truth: Truth) -> bool:
    return recovers(world, truth, FIRST_TICK + CALM_TICKS, True)
