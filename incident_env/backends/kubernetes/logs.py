"""A pod's log: the sample that telemetry keeps of its service."""

import math
import re
from copy import copy
from typing import NamedTuple

from incident_env.catalog.vocabulary import Look
from incident_env.engine.state import TICK_S
from incident_env.engine.tables import array, duplicate
from incident_env.kube import remedies
from incident_env.kube.kind import Item
from incident_env.kube.kinds.pods import is_pending, template_of
from incident_env.kube.pod_views import DAY_S
from incident_env.kube.status import ApiError
from incident_env.kube.templates import container_of
from incident_env.kube.visit import Visit
from incident_env.views.logs import log_lines
from incident_env.world.dates import timestamp
from incident_env.world.scene import Scene

_TIME = re.compile(r"(\d\d):(\d\d):(\d\d(?:\.\d+)?)")


class LogOptions(NamedTuple):
    container: str = ""
    previous: bool = False
    tail: int = -1
    since_s: float = math.inf
    timestamps: bool = False


def pod_log(visit: Visit, item: Item, options: LogOptions) -> str:
    (pod, state), scene = item.source, visit.scene
    name = container_of(template_of(visit, pod))["name"]
    if options.container not in ("", name):
        raise ApiError("BadRequest", f"container {options.container} is not valid for pod {pod.name}")
    if is_pending(state):
        why = "trying and failing to pull image" if state == remedies.NO_IMAGE else state
        raise ApiError("BadRequest", f'container "{name}" in pod "{pod.name}" is waiting to start: {why}')
    if options.previous and pod.crashed_s is None:
        raise ApiError("BadRequest", f'previous terminated container "{name}" in pod "{pod.name}" not found')
    visit.logged.add(pod.component.index)
    visit.glance(Look.LOGS if options.tail else None, [pod.component])
    lines = log_lines(_as_of(scene, pod.crashed_s) if options.previous else scene, pod.component)
    if options.timestamps or options.since_s < math.inf:
        aged = [(_age_s(scene, line, pod.frame.clock_offset_s), line) for line in lines]
        lines = [
            f"{timestamp(scene, scene.now_s - age_s)} {line}" if options.timestamps else line
            for age_s, line in aged
            if age_s <= options.since_s
        ]
    return "".join(
        f"{line}\n" for line in (lines if options.tail < 0 else lines[max(len(lines) - options.tail, 0) :])
    )


def _as_of(scene: Scene, at_s: float) -> Scene:
    earlier, clock = copy(scene), duplicate(scene.world.clock)
    array(clock)["tick"] = int(at_s / TICK_S)
    earlier.world = scene.world._replace(clock=clock)
    return earlier


def _age_s(scene: Scene, line: str, clock_offset_s: float) -> float:
    """By the node's clock. Only the latest lines show it if the process has another."""
    if not (time := _TIME.search(line)):
        return 0.0
    age_s: float = scene.start_unix_s + scene.now_s - 3600 * int(time[1]) - 60 * int(time[2]) - float(time[3])
    return min(age_s % DAY_S, (age_s + round(clock_offset_s)) % DAY_S)
