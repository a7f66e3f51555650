"""The lines that a program logs on a request's way. One that fails or returns early lacks the later ones."""

from typing import TYPE_CHECKING

from incident_env.catalog.conditions import Condition
from incident_env.engine.exits import exit_call
from incident_env.engine.frames import GroupFrame
from incident_env.engine.jit import inlined, kernel
from incident_env.engine.noise import STEP_STREAMS, uniform
from incident_env.engine.rounding import wide
from incident_env.engine.state import NONE, TICK_S, Wiring
from incident_env.engine.tables import Table
from incident_env.telemetry.outcomes import Moment

if TYPE_CHECKING:
    from incident_env.telemetry.records import Record

STEPS = (Condition.STEP_BEGUN, Condition.STEP_CALLED, Condition.STEP_FINISHED, Condition.STEP_FOUND_NOTHING)
LOGGED = 0.6  # share of the places in a program that have a line. An operation's usual end always has one

_FAILS, _MADE, _EMPTY, _RETURNS = 0, 1, 2, 3  # the streams of a request's key


@inlined
def is_step(condition: int) -> bool:
    return Condition.STEP_BEGUN.value <= condition <= Condition.STEP_FOUND_NOTHING.value


@kernel
def write_steps(
    wiring: Wiring, now: Moment, group: GroupFrame, key: int, out: "Table[Record]", count: int
) -> int:
    """Of the request whose own record is the latest in `out`. Returns the count that `out` has come to."""
    last = min(count, len(out)) - 1
    index, failed = wide(out[last].operation), out[last].condition == Condition.REQUEST_FAILED
    operation, flaw = wiring.operations[index], NONE
    if not failed and uniform(key, _RETURNS, 0) < group.early_return:
        flaw = exit_call(wiring.clock[0].key, wiring.services[operation.service], operation, index)
    first, end = wide(operation.first_call), wide(operation.end_call)
    if _has_line(wiring, index, Condition.STEP_BEGUN.value):
        count = _write(out, count, last, Condition.STEP_BEGUN.value, index, 1.0)
    for call in range(first, end if flaw == NONE else flaw):
        frame, needed = now.calls[call], not wiring.calls[call].soft
        if uniform(key, _MADE, call) >= frame.wanted:
            continue
        broken = uniform(key, _FAILS, call) < frame.failed + frame.garbled
        if needed and (broken if failed else uniform(key, _EMPTY, call) < frame.empty):
            return count
        if (needed or not broken) and _has_line(wiring, call, Condition.STEP_CALLED.value):
            callee, left = wide(wiring.calls[call].callee), (end - call) / (end - first + 1)
            count = _write(out, count, last, Condition.STEP_CALLED.value, callee, left)
    ending = Condition.STEP_FINISHED.value if flaw == NONE else Condition.STEP_FOUND_NOTHING.value
    if not failed and (flaw == NONE or _has_line(wiring, index, ending)):
        count = _write(out, count, last, ending, index, 0.5 / (end - first + 1))
    return count


@inlined
def _has_line(wiring: Wiring, place: int, condition: int) -> bool:
    return uniform(wiring.clock[0].key, STEP_STREAMS + place, condition) < LOGGED


@inlined
def _write(
    out: "Table[Record]", count: int, request: int, condition: int, operation: int, left: float
) -> int:
    """`left` is the share of the request's time that is yet to pass. No line falls in an earlier tick."""
    row = min(count, len(out) - 1)
    out[row] = out[request]  # type: ignore[index]
    record = out[row]
    record.at_s -= left * min(0.001 * max(record.ms, 1), 0.999 * (record.at_s % TICK_S))
    record.condition, record.operation = condition, operation
    return count + 1
