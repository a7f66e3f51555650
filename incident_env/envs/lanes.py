"""Many episodes side by side, stepped by the same compiled rules as one. An array has a row for each lane."""

from dataclasses import dataclass
from typing import Annotated, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from incident_env.catalog.vocabulary import Look, Spec
from incident_env.engine.frames import Frames, write_frame, write_part
from incident_env.engine.jit import entry_point, inlined, kernel
from incident_env.engine.noise import SCENARIO_STREAM, uniform
from incident_env.engine.rounding import wide
from incident_env.engine.state import NONE, Wiring, World
from incident_env.engine.tables import Table
from incident_env.envs.choices import USUAL_REPLICAS, Choice, Claim
from incident_env.rules.ledger import MAX_CLAIMS, Ledger, Sheet
from incident_env.rules.moves import Move, Verb
from incident_env.rules.score import grade_episode, needs_a_recovery_run
from incident_env.rules.step import Events, step
from incident_env.telemetry.alerts import read_alerts
from incident_env.views.arrays.features import Instruments, Seen
from incident_env.views.arrays.looks import note_alerts, reads_no_frame, reads_the_whole_frame, take_look

Rows = NDArray[Any]  # of records: by lane or by incident, and then as in one world

_LOOKS = len(Look)
_INVALID, _LOOK, _CHANGE, _WAIT, _DECLARE = (
    verb.value for verb in (Verb.INVALID, Verb.LOOK, Verb.CHANGE, Verb.WAIT, Verb.DECLARE)
)


@dataclass(slots=True)
class Counts:
    """How many of an incident's rows are not padding."""

    services: int
    groups: int
    operations: int
    calls: int
    faults: int
    causes: int


@dataclass(slots=True)
class Lane:
    key: Annotated[int, "i8"]  # of its sequence of incidents
    episodes: Annotated[int, "i8"]  # that it has begun
    incident: int  # in the pool
    over: bool
    has_world: bool  # or has yet to copy its incident's


class States(NamedTuple):
    """All that an episode changes. The pool has one for each incident, and a reset copies it."""

    clock: Rows
    services: Rows
    groups: Rows
    operations: Rows
    calls: Rows
    sheet: Rows
    looks_taken: Rows
    progress: Rows
    seen_episode: Rows
    seen_services: Rows
    seen_calls: Rows
    mask: NDArray[np.int8]


class Pool(NamedTuple):
    states: States
    counts: Table[Counts]
    faults: Rows
    truth: Rows
    profiles: Rows
    usual: Rows
    usual_calls: Rows
    traced: NDArray[np.bool_]
    choices: Table[Choice]
    alert_rules: int


class Outcomes(NamedTuple):
    rewards: NDArray[np.float64]
    terminated: NDArray[np.bool_]
    truncated: NDArray[np.bool_]


class Scratch(NamedTuple):
    """One thread's own."""

    frames: Frames  # one row
    step_frames: Frames  # the same, or no rows if no alert reads a frame
    gauges: Rows
    traces: Rows
    spans: Rows
    alerts: Rows
    moves: Rows  # one
    events: Events


@entry_point
def start_lanes(pool: Pool, states: States, lanes: Table[Lane], first: int, end: int) -> None:
    """Each whose episode is over begins the next."""
    for index in range(first, end):
        if lanes[index].over:
            _start(pool, states, lanes[index], index)


@entry_point
def step_lanes(
    pool: Pool,
    states: States,
    lanes: Table[Lane],
    actions: NDArray[np.int64],
    out: Outcomes,
    scratch: Scratch,
    first: int,
    end: int,
) -> None:
    """A lane whose episode is over ignores its action, and begins the next."""
    for index in range(first, end):
        lane = lanes[index]
        out.rewards[index], out.terminated[index], out.truncated[index] = 0.0, False, False
        if lane.over:
            _start(pool, states, lane, index)
        else:
            _step(pool, states, lane, index, actions[index], out, scratch)
            lane.over = out.terminated[index] or out.truncated[index]


@inlined
def _copy(target: Rows, source: Rows, count: int) -> None:
    for index in range(count):
        target[index] = source[index]


@kernel
def _start(pool: Pool, states: States, lane: Lane, index: int) -> None:
    """A lane names its first incident, and draws the rest."""
    if lane.episodes:
        lane.incident = int(uniform(lane.key, SCENARIO_STREAM, lane.episodes) * len(pool.counts))
    lane.episodes, lane.over, lane.has_world = lane.episodes + 1, False, False
    incident, fresh, counts = lane.incident, pool.states, pool.counts[lane.incident]
    _copy(states.sheet[index], fresh.sheet[incident], 1)
    _copy(states.looks_taken[index], fresh.looks_taken[incident], counts.services)
    _copy(states.progress[index], fresh.progress[incident], counts.causes)
    _copy(states.seen_episode[index], fresh.seen_episode[incident], 1)
    padded = fresh.seen_services.shape[1]
    _copy(states.seen_services[index], fresh.seen_services[incident], padded)
    for caller in range(padded):
        _copy(states.seen_calls[index, caller], fresh.seen_calls[incident, caller], padded)
    _copy(states.mask[index], fresh.mask[incident], fresh.mask.shape[1])


@inlined
def _world(pool: Pool, states: States, lane: Lane, index: int, only_read: bool) -> World:
    """It is copied when a step first changes it, so that this step finds it in the cache."""
    incident, fresh, counts = lane.incident, pool.states, pool.counts[lane.incident]
    if not (lane.has_world or only_read):
        lane.has_world = True
        _copy(states.clock[index], fresh.clock[incident], 1)
        _copy(states.services[index], fresh.services[incident], counts.services)
        _copy(states.groups[index], fresh.groups[incident], counts.groups)
        _copy(states.operations[index], fresh.operations[incident], counts.operations)
        _copy(states.calls[index], fresh.calls[incident], counts.calls)
    held, row = (states, wide(index)) if lane.has_world else (fresh, wide(incident))
    return World(
        held.clock[row],
        held.services[row, : counts.services],
        held.groups[row, : counts.groups],
        held.operations[row, : counts.operations],
        held.calls[row, : counts.calls],
        pool.faults[incident, : counts.faults],
    )


@inlined
def _step(
    pool: Pool, states: States, lane: Lane, index: int, action: int, out: Outcomes, scratch: Scratch
) -> None:
    incident = lane.incident
    counts, sheet, mask = pool.counts[incident], states.sheet[index, 0], states.mask[index]
    truth = pool.truth[incident, : counts.causes]
    ledger = Ledger(
        states.sheet[index],
        states.looks_taken[index, : counts.services],
        states.progress[index, : counts.causes],
    )
    seen = Seen(states.seen_episode[index], states.seen_services[index], states.seen_calls[index])

    valid = 0 <= action < len(mask) and mask[action] != 0
    choice = pool.choices[action if valid else 0]
    seen.episode[0].invalid = not valid
    if valid and choice.claim != Claim.NOTHING and not _claim(pool.choices, sheet, seen, mask, choice):
        return
    only_read = valid and choice.verb == _DECLARE and not needs_a_recovery_run(truth, sheet)
    world = _world(pool, states, lane, index, only_read)
    move, wiring = scratch.moves[0], Wiring(world.clock, world.services, world.operations, world.calls)
    _write_move(world, choice, valid, move)
    if move.verb == _LOOK:
        _look(pool, world, incident, seen, move, scratch)
    before = _footprint(world, move)
    frames = scratch.step_frames
    out.rewards[index] = step(world, frames, truth, ledger, scratch.moves, scratch.events, True, False)[0]
    seen.episode[0].steps_used = sheet.steps / sheet.max_steps

    if move.verb != _DECLARE:
        firing = read_alerts(wiring, scratch.frames.groups[0], pool.alert_rules, scratch.alerts)
        note_alerts(seen, counts.services, scratch.alerts[:firing])
    if move.verb == _CHANGE or move.verb == _WAIT:
        _note_remedy(world, seen, move, before)
    out.terminated[index] = move.verb == _DECLARE
    if move.verb != _DECLARE and sheet.steps == sheet.max_steps:
        out.truncated[index], sheet.claims = True, 0  # suspects count only once they are declared
        grade_episode(world, truth, ledger)


@inlined
def _look(pool: Pool, world: World, incident: int, seen: Seen, move: Move, scratch: Scratch) -> None:
    """A lane keeps no history, so it writes as much of the present frame as the look reads."""
    if not reads_no_frame(move.aspect):
        if reads_the_whole_frame(move.aspect, move.service):
            write_frame(world, scratch.frames)
        else:
            write_part(world, scratch.frames, move.service)
    tools = Instruments(
        pool.profiles[incident],
        pool.usual[incident],
        pool.usual_calls[incident],
        pool.traced[incident].T,
        scratch.frames,
        scratch.gauges,
        scratch.traces,
        scratch.spans,
    )
    wiring = Wiring(world.clock, world.services, world.operations, world.calls)
    take_look(wiring, tools, seen, move.aspect, move.service)


@inlined
def _claim(choices: Table[Choice], sheet: Sheet, seen: Seen, mask: NDArray[np.int8], choice: Choice) -> bool:
    """Returns whether it declares."""
    if choice.claim == Claim.ALONE:
        sheet.claims = 0
    if choice.claim != Claim.GATHERED:
        sheet.claimed_services[sheet.claims] = choice.service
        sheet.claimed_types[sheet.claims] = choice.fault_type
        sheet.claims += 1
    if choice.claim != Claim.SUSPECT:
        return True
    seen.services[choice.service].suspected = 1.0
    for index in range(len(choices)):  # once for each service, so that free steps cannot go on for ever
        other = choices[index]
        if other.claim == Claim.GATHERED:
            mask[index] = 1
        elif other.claim == Claim.SUSPECT and (other.service == choice.service or sheet.claims == MAX_CLAIMS):
            mask[index] = 0
    return False


@inlined
def _write_move(world: World, choice: Choice, valid: bool, move: Any) -> None:
    move.verb = choice.verb if valid else _INVALID
    move.service, move.aspect, move.value, move.pod = choice.service, choice.aspect, choice.value, NONE
    if valid and choice.value == USUAL_REPLICAS:
        move.value = world.services[choice.service].usual_replicas


@inlined
def _footprint(world: World, move: Move) -> float:
    return float(world.services[move.service].spec[move.aspect]) if move.verb == _CHANGE else 0.0


@inlined
def _note_remedy(world: World, seen: Seen, move: Move, before: float) -> None:
    """After a remedy or a wait, what has been seen so far is out of date."""
    for row in seen.services[: len(world.services)]:
        for look in range(_LOOKS):
            row.looked[look] = min(row.looked[look], 0.5)
    if move.verb == _CHANGE:
        row = seen.services[move.service]
        row.remedies = min(row.remedies + 0.5, 2.0)
        row.latest_did_nothing = _footprint(world, move) == before
        row.shed = world.services[move.service].spec[Spec.SHED]
