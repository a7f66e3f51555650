"""Plays one cause alone on copies of a cluster, to see whom it hurts."""

import math

from incident_env.engine.state import TICK_S
from incident_env.kube import loop
from incident_env.kube.cluster import Cluster
from incident_env.oncall.disguises import RESTART
from incident_env.oncall.drafts import Draft
from incident_env.oncall.peak import bring_peak
from incident_env.raw.incident import fork
from incident_env.raw.recovery import harmed_shares

QUIET_TICKS = 8  # in which what was done long ago must hurt nobody
SETTLING_TICKS, WATCHED_TICKS, LASTING_TICKS = 16, 24, 160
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
    change.make("long ago")
    change.make("unread")
    if is_noticeable(harm_over(copy, QUIET_TICKS)):
        return {}
    change.make("now")
    loop.advance(copy, SETTLING_TICKS)
    ticks = WATCHED_TICKS + math.ceil(draft.variant.lull_s / TICK_S)
    early = _worst_harm(copy, draft, ticks)
    loop.advance(copy, LASTING_TICKS)
    late = _worst_harm(copy, draft, ticks)
    if not is_noticeable(late) or ("pair" in draft.variant.hardness and _hurts_alone(cluster, draft)):
        return {}
    return {route: min(share, late[route]) for route, share in early.items() if route in late}


def is_noticeable(harm: Harm) -> bool:
    return max(harm.values(), default=0.0) >= NOTICEABLE


def harm_over(cluster: Cluster, ticks: int) -> Harm:
    loop.advance(cluster, ticks)
    return {route: share for route, share in harmed_shares(cluster, ticks).items() if share > TRACE}


def _worst_harm(cluster: Cluster, draft: Draft, ticks: int) -> Harm:
    if draft.variant.needs_new_pods:
        draft.then(RESTART).on(cluster).make()
    spells = [harm_over(cluster, QUIET_TICKS) for _ in range(ticks // QUIET_TICKS)]
    return {route: max(each.get(route, 0.0) for each in spells) for spell in spells for route in spell}


def _hurts_alone(cluster: Cluster, draft: Draft) -> bool:
    """Whether the second change of a pair does."""
    copy = fork(cluster)
    draft.on(copy).make("now")
    loop.advance(copy, SETTLING_TICKS)
    return is_noticeable(harm_over(copy, QUIET_TICKS))
