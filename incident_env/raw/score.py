"""The score of a raw task: found x (0.5 + 0.5 x recovered) x care x pace."""

from collections.abc import Sequence
from typing import NamedTuple

from incident_env.engine.state import TICK_S
from incident_env.engine.tables import array
from incident_env.raw.answers import Claim, found_share
from incident_env.raw.damage import care_of
from incident_env.raw.incident import RawIncident, fork
from incident_env.raw.recovery import lasts, stays_well
from incident_env.raw.tampering import calm
from incident_env.rules.table import SLOWEST_PACE, UNRECOVERED

CAREFUL = 0.9  # from which an episode can be a success


class Score(NamedTuple):
    score: float
    success: bool
    found: float
    recovered: bool
    care: float
    pace: float
    time_to_recover_s: float | None
    user_harm: float


def score_of(incident: RawIncident, claims: Sequence[Claim] | None, steps_used: float) -> Score:
    """With no claims at all, nothing was declared. `steps_used` is a share of the limit."""
    found = 0.0 if claims is None else found_share(incident.cluster, claims, incident.causes)
    pace = 1.0 - (1.0 - SLOWEST_PACE) * max(2.0 * steps_used - 1.0, 0.0)
    cluster = fork(incident.cluster)
    calm(cluster)
    is_well, care = stays_well(cluster, incident.well_ticks), care_of(incident, cluster)
    clock, paged = (array(each.scene.wiring.clock)[0] for each in (cluster, incident.twins.paged))
    took_s, harm = (
        max(int(clock["last_hurt_tick"] + 1 - paged["tick"]), 0) * TICK_S,
        round(clock["harm"] - paged["harm"]),
    )
    # With no incident there is no repair to try.
    recovered = is_well and (not incident.causes or lasts(cluster, incident.twins.healthy, incident.rolled))
    score = found * (1.0 if recovered else UNRECOVERED) * care * pace
    success = found == 1.0 and recovered and care >= CAREFUL
    return Score(
        round(score, 4),
        success,
        round(found, 4),
        recovered,
        round(care, 4),
        round(pace, 4),
        took_s if recovered else None,
        harm,
    )
