"""A `Tally` from the grader's ledger. The same arithmetic serves one episode and the lanes of a batch."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from incident_env.engine.state import NONE
from incident_env.engine.tables import array, table
from incident_env.episode.rewards import Figure, Tally
from incident_env.rules import table as rules
from incident_env.rules.ledger import SURVEYED, Ledger, Sheet
from incident_env.rules.truth import Truth

Rows = NDArray[Any]

_FIGURES = ["max_steps", "steps", "needless_remedies", "wrong_remedies", "claims"]
_FIGURES += ["found", "care", "score", "success"]
_SHEET = array(table(Sheet, 0))[_FIGURES].dtype
_OWN_LOOKS = (1 << SURVEYED) - 1  # A look at all services at once has not found any of them.
_THIN = (1 + rules.THIN_EVIDENCE_CARE) / 2  # halfway, so that the rounding of `care` decides nothing


class _Cause(NamedTuple):
    is_real: Figure  # and not a false alarm, or padding
    looks: Figure  # at its service, a bit for each kind
    cleared: Figure
    looks_before_cleared: Figure


def tally_of(truth: Truth, ledger: Ledger, ended: bool) -> Tally:
    sheet, progress, looks = array(ledger.sheet), array(ledger.progress), array(ledger.looks_taken)["looks"]
    noted = array(truth)["service"], progress["cleared"], progress["looks_before_cleared"]
    causes = [
        _Cause(service != NONE, looks.item(service), cleared, before)
        for service, cleared, before in zip(*(column.tolist() for column in noted), strict=True)
    ]
    first_claim = sheet["claimed_services"].item(0) if ended else NONE
    return _tally(sheet.view(_SHEET).item(), first_claim, causes, int(ended))


def tallies_of(
    services: NDArray[np.int32], sheets: Rows, looks_taken: Rows, progress: Rows, ended: NDArray[np.bool_]
) -> Tally:
    """Each argument has a row for each lane. `services` are those of its causes, padded with NONE."""
    looks = np.take_along_axis(looks_taken["looks"], services, 1)
    columns = services != NONE, looks, progress["cleared"], progress["looks_before_cleared"]
    causes = map(_Cause, *(column.T for column in columns))
    figures = [sheets[name].copy() for name in _FIGURES]  # A user's function must not write to the sheets.
    return _tally(figures, sheets["claimed_services"][:, 0], causes, ended.astype(np.int64))


def _tally(figures: Sequence[Figure], first_claim: Figure, causes: Iterable[_Cause], ended: Figure) -> Tally:
    max_steps, steps, needless, wrong, claims, found, care, score, success = figures
    real = kinds = repaired = 0 * steps
    for cause in causes:
        too_late = cause.cleared * ~cause.looks_before_cleared
        real = real + cause.is_real
        kinds = kinds + cause.is_real * _kinds(cause.looks & ~too_late & _OWN_LOOKS)
        repaired = repaired + cause.is_real * cause.cleared
    divisor, declared = real + (real == 0), ended * (claims > 0)
    care_with_evidence = rules.NEEDLESS_REMEDY_CARE**needless * rules.WRONG_SERVICE_CARE**wrong
    return Tally(
        evidence=kinds / (rules.KINDS_OF_LOOK * divisor),
        repaired=repaired / divisor,
        steps=steps / max_steps,
        wrong_remedies=wrong,
        needless_remedies=needless,
        ended=ended,
        score=ended * score,
        found=ended * found,
        success=ended * success,
        guessed=declared * (care < _THIN * care_with_evidence),
        undeclared=ended - declared,
        dismissed=declared * (first_claim == NONE) * (real > 0),
    )


def _kinds(looks: Figure) -> Figure:
    """How many bits are set, up to the number of kinds that the score asks for."""
    kinds = 0
    for _ in range(rules.KINDS_OF_LOOK):
        kinds, looks = kinds + (looks != 0), looks & (looks - 1)
    return kinds
