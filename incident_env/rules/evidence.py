"""What a look earns."""

from incident_env.catalog.vocabulary import Lever, Look
from incident_env.engine.jit import inlined, kernel
from incident_env.engine.state import NONE, World
from incident_env.rules import table
from incident_env.rules.ledger import SURVEYED, Event, Ledger, Sheet
from incident_env.rules.moves import Move
from incident_env.rules.truth import Cause, Truth


@inlined
def repeat_penalty(sheet: Sheet) -> float:
    return table.LATE_REPEAT if 2 * sheet.steps > sheet.max_steps else table.EARLY_REPEAT


@inlined
def _points_at(world: World, cause: Cause, move: Move) -> bool:
    """Whether a look at another service shows the cause, as a client that burdens it or leaks connections."""
    fault = world.faults[cause.fault]
    if move.aspect == Look.QUERY and fault.lever == Lever.CONNECTION_LEAK:
        return world.services[cause.service].pool_peer == move.service
    if move.aspect == Look.QUERY:
        shown = fault.lever == Lever.LOCK_WAIT or fault.lever == Lever.THREAD_LEAK
    else:
        shown = move.aspect == Look.CLIENTS or move.aspect == Look.DEAD_LETTERS
    return shown and fault.call != NONE and fault.host == move.service


@inlined
def _worth(look: int) -> float:
    if look == Look.HEALTH:
        return table.WEAK_SIGNAL
    if look == Look.METRICS:
        return table.METRICS_EVIDENCE
    return table.QUERY_EVIDENCE if look == Look.QUERY else table.LOGS_EVIDENCE


@inlined
def _note_look(ledger: Ledger, service: int, kind: int) -> bool:
    """Returns whether it repeats one since the latest remedy."""
    if service == NONE:
        sheet = ledger.sheet[0]
        repeated = sheet.surveys & kind
        sheet.surveys |= kind
        for taken in ledger.looks_taken:
            taken.looks |= kind << SURVEYED
    else:
        taken = ledger.looks_taken[service]
        repeated = taken.looks_since_remedy & kind
        taken.looks |= kind
        taken.looks_since_remedy |= kind
    return repeated != 0


@inlined
def forget_looks(ledger: Ledger) -> None:
    """After a remedy or a wait, anything may be done again."""
    ledger.sheet[0].surveys = 0
    ledger.sheet[0].remedied = NONE
    for taken in ledger.looks_taken:
        taken.looks_since_remedy = 0


@inlined
def _event(look: int) -> Event:
    return Event.WEAK_SIGNAL if look == Look.HEALTH else Event.EVIDENCE


@kernel
def grade_glance(truth: Truth, ledger: Ledger, move: Move) -> tuple[float, Event]:
    """A look at one of many services that were shown together."""
    kind, taken = 1 << move.aspect, ledger.looks_taken[move.service]
    repeated = taken.looks_since_remedy & kind << SURVEYED
    taken.looks |= kind << SURVEYED
    taken.looks_since_remedy |= kind << SURVEYED
    if repeated:
        return 0.0, Event.REPEAT
    evidence = False
    for index in range(len(truth)):
        progress = ledger.progress[index]
        if truth[index].service == move.service and not progress.cleared:
            evidence |= not progress.paid_looks & kind
            progress.paid_looks |= kind
    return (_worth(move.aspect), _event(move.aspect)) if evidence else (0.0, Event.NO_SIGNAL)


@kernel
def grade_look(world: World, truth: Truth, ledger: Ledger, move: Move) -> tuple[float, Event]:
    kind = 1 << move.aspect
    triage = move.aspect == Look.HEALTH or move.aspect == Look.LOGS
    taken = ledger.looks_taken[move.service]
    first_at_entry = triage and taken.entry and not taken.looks & kind
    if _note_look(ledger, move.service, kind):
        return 0.0, Event.REPEAT

    evidence = False
    for index in range(len(truth)):
        cause, progress = truth[index], ledger.progress[index]
        if progress.cleared or cause.service == NONE:  # there is nothing left to see
            continue
        if move.service != NONE and cause.service != move.service and not _points_at(world, cause, move):
            continue
        progress.confirmed |= move.aspect == Look.QUERY
        if move.service != NONE:
            ledger.looks_taken[cause.service].looks |= kind
        evidence |= not progress.paid_looks & kind
        progress.paid_looks |= kind
    if evidence:
        return _worth(move.aspect), _event(move.aspect)
    if first_at_entry:
        return table.WEAK_SIGNAL, Event.WEAK_SIGNAL
    return 0.0, Event.NO_SIGNAL
