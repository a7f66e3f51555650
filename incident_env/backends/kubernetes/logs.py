"""The log of one container of one pod, for the window that was asked for."""

import math
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from incident_env.catalog.vocabulary import Look
from incident_env.engine.state import TICK_S
from incident_env.kube.api.status import ApiError
from incident_env.kube.cluster import NO_IMAGE, NO_NODE
from incident_env.kube.kind import Item
from incident_env.kube.kinds.pods import container_name
from incident_env.kube.listed_pods import ListedPod
from incident_env.kube.visit import Visit
from incident_env.pacing import paced
from incident_env.telemetry.logs import pod_records
from incident_env.telemetry.sight import lacks
from incident_env.telemetry.wording import worded
from incident_env.world.dates import date_and_time
from incident_env.world.past import OLDEST_TICK
from incident_env.world.pods import Pod, node_address
from incident_env.world.scene import Scene

KEPT_LINES = 10_000  # of each container, whatever the window
# With no window, a log is the kubelet's newest file. It is rotated early enough to fit the shell's screen.
FILE_CHARACTERS, FILE_S = 12_000, 3600.0
KUBELET_PORT = 10250

_INSTANT_S = 0.001
_WORDED_AT_ONCE = 32  # records


class LogOptions(NamedTuple):
    container: str = ""
    previous: bool = False
    tail: int = -1
    since_s: float = math.inf
    timestamps: bool = False
    limit_bytes: int | None = None


def pod_log(visit: Visit, item: Item, options: LogOptions) -> str:
    listed: ListedPod = item.source
    pod, name = listed.pod, container_name(visit, listed.pod)
    _check(listed, name, options)
    if listed.status == NO_NODE:
        return ""
    visit.logged.add(pod.component.index)
    visit.glance(Look.LOGS if options.tail else None, [pod.component])
    if listed.is_unreachable:
        kubelet = f"{node_address(pod.node)}:{KUBELET_PORT}"
        url = f"https://{kubelet}/containerLogs/{item.namespace}/{pod.name}/{name}"
        raise ApiError("", f'Get "{url}": dial tcp {kubelet}: i/o timeout')
    # While a container waits to be started again, the kubelet gives the log of the one that died.
    if listed.last_death and (options.previous or listed.started_s is None):
        started_s, ended_s, _ = listed.last_death
    else:
        started_s, ended_s = listed.started_s or pod.created_s, visit.now_s
    if ended_s < OLDEST_TICK * TICK_S:
        return f"unable to retrieve container logs for {name}: its files have been removed\n"
    if lacks(visit.scene, pod.component, "logs"):
        return ""
    after_s = max(max(started_s, visit.now_s - options.since_s) - _INSTANT_S, pod.created_s)
    text = "".join(reversed(_wanted_lines(visit.scene, pod, after_s, ended_s, options)))
    return text.encode()[: options.limit_bytes].decode(errors="ignore")


def _check(listed: ListedPod, name: str, options: LogOptions) -> None:
    pod = listed.pod.name
    if options.container not in ("", name):
        raise ApiError("BadRequest", f"container {options.container} is not valid for pod {pod}")
    if listed.is_pending and listed.status != NO_NODE:
        why = "trying and failing to pull image" if listed.status == NO_IMAGE else listed.status
        raise ApiError("BadRequest", f'container "{name}" in pod "{pod}" is waiting to start: {why}')
    if options.previous and not (listed.last_death or listed.is_pending or listed.is_unreachable):
        raise ApiError("BadRequest", f'previous terminated container "{name}" in pod "{pod}" not found')


def _wanted_lines(scene: Scene, pod: Pod, after_s: float, until_s: float, options: LogOptions) -> list[str]:
    """The latest first."""
    if options.tail >= 0 or options.since_s < math.inf:
        most = KEPT_LINES if options.tail < 0 else min(options.tail, KEPT_LINES)
        return list(islice(_lines(scene, pod, after_s, until_s, stamped=options.timestamps), most))
    lines, room = [], FILE_CHARACTERS
    for line in _lines(scene, pod, max(after_s, until_s - FILE_S), until_s, stamped=options.timestamps):
        if (room := room - len(line)) < 0:
            break
        lines.append(line)
    return lines


def _lines(scene: Scene, pod: Pod, after_s: float, until_s: float, *, stamped: bool) -> Iterator[str]:
    """The latest first, so that nothing older than what is wanted has to be drawn."""
    for records in pod_records(scene, pod.component, pod.slot, after_s, until_s):
        for end in paced(range(len(records), 0, -_WORDED_AT_ONCE)):
            batch = records[max(end - _WORDED_AT_ONCE, 0) : end].tolist()
            for at_s, entry in reversed(worded(scene, pod.component, batch)):
                stamp = "{}T{}000000Z ".format(*date_and_time(scene, at_s)) if stamped else ""
                for line in reversed(entry.split("\n")):
                    yield f"{stamp}{line}\n"
