"""Plays one cause alone on copies of a cluster, to see whom it hurts."""

import math

import numpy as np

from incident_env.engine.state import TICK_S
from incident_env.engine.tables import array
from incident_env.kube import loop
from incident_env.kube.cluster import Cluster
from incident_env.oncall.drafts import Draft
from incident_env.oncall.peak import bring_peak
from incident_env.raw.incident import driver_of, fork

QUIET_TICKS = 8  # in which what was done long ago must hurt nobody
SETTLING_TICKS, WATCHED_TICKS = 16, 24
NOTICEABLE = 0.05  # share of a route's requests that are harmed, over two minutes
TRACE = 0.004  # likewise, below which it is well

Harm = dict[int, float]  # by route, the share of its requests


def harm_of(cluster: Cluster, draft: Draft, *, at_peak: bool) -> Harm:
    """Empty unless it goes on hurting users, and does so only once all of it has been done."""
    copy = fork(cluster)
    onset_s = copy.now_s + QUIET_TICKS * TICK_S
    change = draft.on(copy, onset_s)
    if at_peak:
        bring_peak(copy, onset_s)
    change.make(now=False)
    if is_noticeable(harm_over(copy, QUIET_TICKS)):
        return {}
    change.make(earlier=False)
    loop.advance(copy, SETTLING_TICKS)
    ticks = WATCHED_TICKS + math.ceil(draft.variant.lull_s / TICK_S)
    early, late = _worst_harm(copy, ticks), _worst_harm(copy, ticks)
    if not is_noticeable(late) or ("pair" in draft.variant.hardness and _hurts_alone(cluster, draft)):
        return {}
    return {route: min(share, late[route]) for route, share in early.items() if route in late}


def is_noticeable(harm: Harm) -> bool:
    return max(harm.values(), default=0.0) >= NOTICEABLE


def harm_over(cluster: Cluster, ticks: int) -> Harm:
    loop.advance(cluster, ticks)
    operations = array(cluster.scene.wiring.operations)
    lost = np.mean(driver_of(cluster).losses[-ticks:], axis=0) / TICK_S
    shares = lost / np.maximum(operations["offered"], 1e-9)
    return {
        each: float(shares[each]) for each in np.flatnonzero(operations["entry"] & (shares > TRACE)).tolist()
    }


def _worst_harm(cluster: Cluster, ticks: int) -> Harm:
    spells = [harm_over(cluster, QUIET_TICKS) for _ in range(ticks // QUIET_TICKS)]
    return {route: max(each.get(route, 0.0) for each in spells) for spell in spells for route in spell}


def _hurts_alone(cluster: Cluster, draft: Draft) -> bool:
    """Whether the second change of a pair does."""
    copy = fork(cluster)
    draft.on(copy).make(earlier=False)
    loop.advance(copy, SETTLING_TICKS)
    return is_noticeable(harm_over(copy, QUIET_TICKS))
