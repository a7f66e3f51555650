"""A service at one tick, over all its replica groups, and its calls to another service."""

import math
from dataclasses import fields
from functools import reduce
from operator import or_
from typing import Literal, NamedTuple

from incident_env.engine.frames import GroupFrame, OperationFrame
from incident_env.engine.harm import LATE_OBJECTIVE
from incident_env.engine.history import USUAL
from incident_env.engine.latency import quantile_s
from incident_env.engine.state import Failure
from incident_env.engine.tick import LATENCY_SLACK_S
from incident_env.incidents.scene import Scene
from incident_env.incidents.system import Component

Status = Literal["healthy", "degraded", "down"]

QUIET_RATE = 0.05  # below this many requests a second, there are too few to measure

_FIELDS = [field.name for field in fields(GroupFrame)]
_SUMMED = ("count", "ready", "restarts", "rate", "backlog")
_LARGEST = ("generation", "revision", "last_exit")


class Traffic(NamedTuple):
    """Calls to one service, as their caller sees them."""

    rate: float
    error: float
    latency_s: float


def vitals(scene: Scene, component: Component, tick: int) -> GroupFrame:
    groups = scene.history.groups(tick, component.groups)
    whole = groups[0] if len(groups) == 1 else merge(groups)
    if whole.rate < QUIET_RATE:
        whole.error = whole.latency_s = whole.spread_s = 0.0
    return whole


def merge(groups: list[GroupFrame]) -> GroupFrame:
    """Traffic is spread evenly over ready pods, so every mean is weighted by them."""
    ready = sum(group.ready for group in groups)
    weights = [group.ready / ready if ready else float(group is groups[0]) for group in groups]
    whole = GroupFrame(*[0] * len(_FIELDS))
    for name in _FIELDS:
        values = [getattr(group, name) for group in groups]
        if name in _SUMMED or name in _LARGEST:
            setattr(whole, name, sum(values) if name in _SUMMED else max(values))
        else:
            setattr(whole, name, sum(weight * value for weight, value in zip(weights, values, strict=True)))
    whole.failures = reduce(
        or_, (group.failures for group in groups if group.ready), 0 if ready else Failure.DOWN
    )
    square = sum(w * (g.latency_s**2 + g.spread_s**2) for w, g in zip(weights, groups, strict=True))
    whole.spread_s = math.sqrt(max(square - whole.latency_s**2, 0.0))
    return whole


def traffic(scene: Scene, calls: list[int], tick: int) -> Traffic:
    rate = errors = seconds = 0.0
    for index in calls:
        call = scene.history.call(tick, index)
        rate += call.rate
        errors += call.rate * call.error
        seconds += call.rate * call.latency_s
    return Traffic(rate, errors / rate, seconds / rate) if rate >= QUIET_RATE else Traffic(rate, 0.0, 0.0)


def p99_s(frame: GroupFrame | OperationFrame) -> float:
    return quantile_s(frame.latency_s, frame.spread_s, 1.0 - LATE_OBJECTIVE)


def is_slow(scene: Scene, latency_s: float, usual_s: float) -> bool:
    """By the standard that users hold the entry points to."""
    return (
        latency_s > usual_s + LATENCY_SLACK_S and latency_s > usual_s * scene.system.objectives.latency_factor
    )


def status(scene: Scene, component: Component, tick: int) -> Status:
    now = vitals(scene, component, tick)
    if now.ready == 0:
        return "down"
    if now.ready < now.count or now.error > scene.system.objectives.error_rate:
        return "degraded"
    latency_s = p99_s(now)
    slow = latency_s > LATENCY_SLACK_S and is_slow(scene, latency_s, p99_s(vitals(scene, component, USUAL)))
    return "degraded" if slow else "healthy"
