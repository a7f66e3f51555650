"""One step of an episode, over the moves that it amounts to, whichever interface made them."""

import numpy as np
from numpy.typing import NDArray

from incident_env.engine.frames import Frames
from incident_env.engine.jit import entry_point, inlined, kernel
from incident_env.engine.rounding import rounded
from incident_env.engine.state import World
from incident_env.engine.tables import Table
from incident_env.engine.tick import advance
from incident_env.rules import table
from incident_env.rules.evidence import forget_looks, grade_glance, grade_look, repeat_penalty
from incident_env.rules.ledger import Event, Ledger, Sheet
from incident_env.rules.moves import LOOK_TICKS, REMEDY_TICKS, WAIT_TICKS, Move, Verb, change
from incident_env.rules.remedies import grade_remedy, is_relief, remedy_of
from incident_env.rules.score import grade_episode
from incident_env.rules.truth import Truth

Events = NDArray[np.int32]

MERGED = -1  # as the event of a change that belongs to an earlier one's remedy

# A step is known by the first of these that it holds.
_TELLING = tuple(
    each.value
    for each in (
        *(Event.WRONG_SERVICE, Event.CLEARED, Event.RELIEF, Event.NEEDLESS, Event.EVIDENCE),
        *(Event.WEAK_SIGNAL, Event.WAITED, Event.NO_SIGNAL, Event.REPEAT, Event.INVALID),
    )
)


@entry_point
def step(
    world: World,
    frames: Frames,
    truth: Truth,
    ledger: Ledger,
    moves: Table[Move],
    events: Events,
    last: bool,
    reworded: bool,
) -> tuple[float, int]:
    """Make the changes, then wait, then count the looks. Each move's Event goes into `events`.

    A command that reads between its changes plays its step in parts, of which the `last` has all its looks
    and returns the step's reward and Event. A look shows the world before its time passes. It is a repeat
    only in the same words as before, since two commands of one kind can show different things.

    A declaration's claims are on the sheet beforehand. When the steps run out, `grade_episode` is due.
    """
    sheet = ledger.sheet[0]
    if not sheet.step_is_open:
        sheet.steps += 1
        sheet.step_began_tick, sheet.step_reward, sheet.step_events = world.clock[0].tick, 0.0, 0
    sheet.step_is_open = not last
    if len(moves) and moves[0].verb == Verb.DECLARE:
        grade_episode(world, truth, ledger)
        return rounded(_declaration_reward(sheet)) if sheet.shaped else sheet.score, Event.DECLARED.value

    if _make_changes(world, moves, events):
        advance(world, REMEDY_TICKS, frames)
        _grade_changes(world, truth, ledger, moves, events)
    for move in moves:
        if move.verb == Verb.WAIT:
            advance(world, WAIT_TICKS, frames)
            forget_looks(ledger)
            _earn(sheet, 0.0, Event.WAITED.value)
    if not last:
        return 0.0, Event.NO_SIGNAL.value
    if world.clock[0].tick == sheet.step_began_tick:
        advance(world, LOOK_TICKS, frames)
    _grade_looks(world, truth, ledger, moves, reworded)
    reward = table.OUT_OF_STEPS if sheet.steps == sheet.max_steps else sheet.step_reward
    return rounded(reward) if sheet.shaped else 0.0, _telling(sheet)


@inlined
def _earn(sheet: Sheet, reward: float, event: int) -> None:
    sheet.step_reward += reward
    sheet.step_events |= 1 << event


@inlined
def _make_changes(world: World, moves: Table[Move], events: Events) -> bool:
    """Changes of one kind to one service are one remedy. The first of them notes whether it is a relief."""
    changed = False
    for index in range(len(moves)):
        move = moves[index]
        if move.verb == Verb.CHANGE:
            first = 0
            while not _is_same_remedy(moves[first], move):
                first += 1
            events[index] = Event.NEEDLESS.value if first == index else MERGED
            if is_relief(world, move):
                events[first] = Event.RELIEF.value
            change(world, move)
            changed = True
    return changed


@inlined
def _is_same_remedy(one: Move, other: Move) -> bool:
    return one.verb == Verb.CHANGE and one.service == other.service and remedy_of(one) == remedy_of(other)


@inlined
def _grade_changes(world: World, truth: Truth, ledger: Ledger, moves: Table[Move], events: Events) -> None:
    """Each remedy is graded on its own, or one manifest could try them all for the price of one."""
    for index in range(len(moves)):
        if moves[index].verb == Verb.CHANGE and events[index] != MERGED:
            relief = events[index] == Event.RELIEF.value
            reward, event = grade_remedy(world, truth, ledger, moves[index], relief)
            events[index] = event.value
            _earn(ledger.sheet[0], reward, event.value)


@kernel
def _grade_looks(world: World, truth: Truth, ledger: Ledger, moves: Table[Move], reworded: bool) -> None:
    sheet, repeated, invalid = ledger.sheet[0], False, False
    paid_glances = 0  # a bit for each kind, since one listing pays once however many causes it shows
    for move in moves:
        invalid |= move.verb == Verb.INVALID
        if move.verb == Verb.LOOK:
            reward, event = grade_look(world, truth, ledger, move)
        elif move.verb == Verb.GLANCE:
            reward, event = grade_glance(truth, ledger, move)
            reward *= not paid_glances >> move.aspect & 1
            paid_glances |= (reward > 0.0) << move.aspect
        else:
            continue
        if event == Event.REPEAT:
            repeated = True
        else:
            _earn(sheet, reward, event.value)
    if sheet.step_events == 0 and repeated and not reworded:
        _earn(sheet, repeat_penalty(sheet), Event.REPEAT.value)
    elif sheet.step_events == 0 and invalid and not repeated:
        _earn(sheet, 0.0, Event.INVALID.value)


@inlined
def _telling(sheet: Sheet) -> int:
    for event in _TELLING:
        if sheet.step_events >> event & 1:
            return event
    return Event.NO_SIGNAL.value


@inlined
def _declaration_reward(sheet: Sheet) -> float:
    if sheet.found < 1.0:
        return table.WRONG_DECLARATION * (1.0 - sheet.found)
    earned = sheet.score * (1.0 - (sheet.steps - 1) / sheet.max_steps)
    floor = table.RIGHT_DECLARATION_FLOOR
    return min(table.RIGHT_DECLARATION_CEILING, floor + (1.0 - floor) * earned)
