"""The score: found x (0.5 + 0.5 x recovered) x care x pace."""

from incident_env.engine.jit import entry_point, inlined, kernel
from incident_env.engine.rounding import rounded, whole
from incident_env.engine.state import NONE, TICK_S, World
from incident_env.rules import table
from incident_env.rules.ledger import SURVEYED, Ledger, Sheet
from incident_env.rules.recovery import recovers
from incident_env.rules.truth import Truth


@entry_point
def grade_episode(world: World, truth: Truth, ledger: Ledger) -> None:
    """Fill in the sheet's result. The world runs on while this waits to see whether it has recovered."""
    sheet = ledger.sheet[0]
    found, care = _found(truth, sheet), _care(truth, ledger)
    pace = 1.0 - (1.0 - table.SLOWEST_PACE) * max(2.0 * sheet.steps / sheet.max_steps - 1.0, 0.0)
    healed = sheet.recovered
    if not sheet.watched:
        healed = needs_a_recovery_run(truth, sheet) and recovers(world, truth, 0, sheet.score_only)
    clock = world.clock[0]
    sheet.time_to_recover_s = max(clock.last_hurt_tick + 1 - sheet.paged_tick, 0) * TICK_S if healed else -1.0
    sheet.user_harm = whole(clock.harm - sheet.harm_before_page)
    sheet.recovered = healed or _confirmed(truth, ledger)
    sheet.found, sheet.care, sheet.pace = rounded(found), rounded(care), rounded(pace)
    sheet.score = rounded(found * (1.0 if sheet.recovered else table.UNRECOVERED) * care * pace)
    sheet.success = sheet.found == 1.0 and sheet.recovered and sheet.wrong_remedies == 0


@kernel
def needs_a_recovery_run(truth: Truth, sheet: Sheet) -> bool:
    """Without one, grading leaves the world as it is."""
    return not sheet.score_only or _found(truth, sheet) > 0.0


@inlined
def _is_new(sheet: Sheet, claim: int) -> bool:
    """Duplicates count once."""
    new = True
    for earlier in range(claim):
        same_type = sheet.classic or sheet.claimed_types[earlier] == sheet.claimed_types[claim]
        new &= not (same_type and sheet.claimed_services[earlier] == sheet.claimed_services[claim])
    return new


@inlined
def _found(truth: Truth, sheet: Sheet) -> float:
    """The F1 of claims against causes. Exact claims are matched first, and each claim is used once."""
    declared = unused = 0
    for claim in range(sheet.claims):
        if _is_new(sheet, claim):
            declared += 1
            unused |= 1 << claim
    credit = 0.0
    matched = 0
    for exact in (True, False):
        for index in range(len(truth)):
            cause = truth[index]
            for claim in range(sheet.claims):
                free = unused >> claim & 1 and not matched >> index & 1
                right_type = sheet.classic or sheet.claimed_types[claim] == cause.fault_type
                if free and sheet.claimed_services[claim] == cause.service and (right_type or not exact):
                    credit += 1.0 if exact else table.SERVICE_ONLY_CREDIT
                    unused ^= 1 << claim
                    matched |= 1 << index
    return 2.0 * credit / (declared + len(truth))


@inlined
def _confirmed(truth: Truth, ledger: Ledger) -> bool:
    confirmed = len(truth) > 0
    for index in range(len(truth)):
        confirmed &= truth[index].confirm_by_query and ledger.progress[index].confirmed
    return confirmed


@inlined
def _kinds(looks: int) -> int:
    """Looks at all services at once count as one kind between them."""
    surveys, looks = looks >> SURVEYED, looks & ((1 << SURVEYED) - 1)
    kinds = int(surveys & ~looks != 0)
    while looks:
        kinds += looks & 1
        looks >>= 1
    return kinds


@inlined
def _looks_behind(truth: Truth, ledger: Ledger, service: int) -> int:
    """The looks that back a claim: those at its service, before its cause was cleared."""
    if service == NONE:  # a false alarm may be seen anywhere
        looks = 0
        for taken in ledger.looks_taken:
            looks |= taken.looks
        return looks
    looks = ledger.looks_taken[service].looks
    for index in range(len(truth)):
        if truth[index].service == service and ledger.progress[index].cleared:
            looks &= ledger.progress[index].looks_before_cleared
    return looks


@inlined
def _care(truth: Truth, ledger: Ledger) -> float:
    sheet = ledger.sheet[0]
    care = 1.0
    for claim in range(sheet.claims):
        if _kinds(_looks_behind(truth, ledger, sheet.claimed_services[claim])) < table.KINDS_OF_LOOK:
            care = table.THIN_EVIDENCE_CARE
    for _ in range(sheet.needless_remedies):
        care *= table.NEEDLESS_REMEDY_CARE
    for _ in range(sheet.wrong_remedies):
        care *= table.WRONG_SERVICE_CARE
    return care
