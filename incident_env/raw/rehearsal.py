"""Plays a drawn incident ahead, on copies of its cluster, to see that it is worth setting."""

from incident_env.engine.tables import array
from incident_env.incidents.rehearsal import NOTICEABLE
from incident_env.kube import loop
from incident_env.kube.cluster import Cluster
from incident_env.raw.incident import fork, hurt_ticks
from incident_env.raw.recovery import HEALED_BY_TICK, stays_well
from incident_env.raw.steps import RawStep
from incident_env.shell.session import Session

HURT_SHARE = 0.5  # of the ticks in which nothing is done. A crash loop has lulls.
LONGEST_LULL_TICKS = 8
CALM_TICKS = 4  # after the repair


def is_worth_setting(cluster: Cluster, repair: str) -> bool:
    """Whether users go on being hurt until the repair is made, and are well once it is."""
    return _goes_on_hurting(fork(cluster)) and _is_mended(fork(cluster), repair)


def _goes_on_hurting(cluster: Cluster) -> bool:
    clock, hurt, lull, severity = array(cluster.scene.wiring.clock)[0], 0, 0, 0.0
    for left in reversed(range(HEALED_BY_TICK)):
        loop.advance(cluster, 1)
        hurt, lull = (hurt + 1, 0) if hurt_ticks(cluster) else (hurt, lull + 1)
        severity += clock["severity"]
        if lull > LONGEST_LULL_TICKS:
            return False
        is_enough = hurt >= HURT_SHARE * HEALED_BY_TICK and severity >= NOTICEABLE * HEALED_BY_TICK
        if is_enough and lull + left <= LONGEST_LULL_TICKS:  # The ticks that are left could change nothing.
            return True
    return False


def _is_mended(cluster: Cluster, repair: str) -> bool:
    return not Session().run(repair, RawStep(cluster)).status and stays_well(cluster, CALM_TICKS)
