"""What a remedy earns or costs."""

from incident_env.engine.faults import is_seated
from incident_env.engine.jit import inlined, kernel
from incident_env.engine.state import World
from incident_env.rules import table
from incident_env.rules.evidence import repeat_penalty
from incident_env.rules.ledger import Event, Ledger
from incident_env.rules.moves import Move
from incident_env.rules.truth import Truth


@inlined
def _note_remedy(ledger: Ledger, move: Move) -> bool:
    """After a remedy, anything may be looked at again. Returns whether it repeats the one before."""
    sheet = ledger.sheet[0]
    repeated = (sheet.remedied, sheet.remedied_field, sheet.remedied_value) == move[1:]
    sheet.remedied, sheet.remedied_field, sheet.remedied_value = move.service, move.aspect, move.value
    for dossier in ledger.dossiers:
        dossier.looks_since_remedy = 0
    return repeated


@kernel
def grade_remedy(world: World, truth: Truth, ledger: Ledger, move: Move) -> tuple[float, Event]:
    """Grade a remedy that has been applied."""
    sheet = ledger.sheet[0]
    repeated = _note_remedy(ledger, move)
    on_a_cause = own = False
    cleared = 0
    for index in range(len(truth)):
        cause, progress = truth[index], ledger.progress[index]
        on_a_cause |= cause.service == move.service
        if cause.service != move.service or progress.cleared:
            continue
        fault = world.faults[cause.fault]
        own |= fault.seat == move.aspect
        if not is_seated(world, fault):
            progress.cleared = True
            progress.looks_before_cleared = ledger.dossiers[cause.service].looks
            cleared += 1

    if not on_a_cause:
        sheet.wrong_remedies += 1
        return table.WRONG_SERVICE, Event.WRONG_SERVICE
    if not own:
        sheet.needless_remedies += 1
    if cleared:
        return cleared * table.CLEARED_CAUSE, Event.CLEARED
    return (repeat_penalty(sheet), Event.REPEAT) if repeated else (0.0, Event.NEEDLESS)
