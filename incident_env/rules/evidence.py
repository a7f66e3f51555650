"""What a look earns."""

from incident_env.catalog.vocabulary import Lever
from incident_env.engine.jit import inlined, kernel
from incident_env.engine.state import World
from incident_env.rules import table
from incident_env.rules.ledger import Event, Ledger, Sheet
from incident_env.rules.moves import Look, Move
from incident_env.rules.truth import Cause, Truth


@inlined
def repeat_penalty(sheet: Sheet) -> float:
    return table.LATE_REPEAT if 2 * sheet.steps > sheet.max_steps else table.EARLY_REPEAT


@inlined
def _query_shows(world: World, cause: Cause, store: int) -> bool:
    """A store shows what is wrong inside it, and the connections that a client has leaked."""
    leaks = world.faults[cause.fault].sizes[Lever.CONNECTION_LEAK] > 0.0
    return cause.service == store or (leaks and world.services[cause.service].pool_peer == store)


@inlined
def _worth(look: int) -> float:
    if look == Look.HEALTH:
        return table.WEAK_SIGNAL
    if look == Look.METRICS:
        return table.METRICS_EVIDENCE
    return table.QUERY_EVIDENCE if look == Look.QUERY else table.LOGS_EVIDENCE


@kernel
def grade_look(world: World, truth: Truth, ledger: Ledger, move: Move) -> tuple[float, Event]:
    dossier = ledger.dossiers[move.service]
    kind = 1 << move.aspect
    first, repeated = not dossier.looks & kind, dossier.looks_since_remedy & kind
    dossier.looks |= kind
    dossier.looks_since_remedy |= kind
    if repeated:
        return repeat_penalty(ledger.sheet[0]), Event.REPEAT

    evidence = False
    for index in range(len(truth)):
        cause, progress = truth[index], ledger.progress[index]
        if move.aspect == Look.QUERY:
            if progress.cleared or not _query_shows(world, cause, move.service):
                continue
            progress.confirmed = True
            ledger.dossiers[cause.service].looks |= kind
        elif cause.service != move.service:
            continue
        evidence |= not progress.paid_looks & kind
        progress.paid_looks |= kind
    if evidence:
        return _worth(move.aspect), Event.WEAK_SIGNAL if move.aspect == Look.HEALTH else Event.EVIDENCE
    if first and dossier.entry and (move.aspect == Look.HEALTH or move.aspect == Look.LOGS):
        return table.WEAK_SIGNAL, Event.WEAK_SIGNAL
    return 0.0, Event.NO_SIGNAL
