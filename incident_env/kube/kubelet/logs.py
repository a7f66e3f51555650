"""The log of one container of one pod: what the telemetry has for it, and what only its kubelet saw."""

import math
from collections.abc import Iterator
from heapq import merge
from itertools import islice
from operator import itemgetter
from typing import Any

from numpy.typing import NDArray

from incident_env.catalog.conditions import Condition
from incident_env.engine.state import NONE, TICK_S
from incident_env.kube.api.status import ApiError
from incident_env.kube.client import LogOptions
from incident_env.kube.cluster import Cluster
from incident_env.kube.kubelet.executing import check_kubelet, container_named
from incident_env.kube.software.launching import component_in
from incident_env.kube.software.registry import release_of
from incident_env.kube.state.runs import ContainerRun, Line, PodRun
from incident_env.pacing import paced
from incident_env.telemetry.logs import pod_records
from incident_env.telemetry.sight import lacks
from incident_env.telemetry.wording import line_of, worded
from incident_env.world.dates import date_and_time
from incident_env.world.past import OLDEST_TICK
from incident_env.world.scene import Scene
from incident_env.world.system import Component

KEPT_LINES = 10_000  # of each container, whatever the window
# With no window, a log is the kubelet's newest file. It is rotated early enough to fit the shell's screen.
FILE_CHARACTERS, FILE_S = 12_000, 3600.0
REPEATED_EVERY_S = 20.0

INSTANT_S = 0.001
_WORDED_AT_ONCE = 32  # records
_WAITS = {"ImagePullBackOff": "trying and failing to pull image", "ErrImagePull": "image can't be pulled"}

_Entry = tuple[float, str]


def container_log(cluster: Cluster, run: PodRun, options: LogOptions) -> str:
    container = container_named(run, options.container)
    if not run.node:
        return ""
    check_kubelet(cluster, run, f"containerLogs/{run.key[0]}/{run.key[1]}/{container.name}")
    started_s, ended_s, lines = _life(cluster, run, container, previous=options.previous)
    if ended_s < OLDEST_TICK * TICK_S:
        return f"unable to retrieve container logs for {container.name}: its files have been removed\n"
    component = component_in(cluster, run.pod, container.spec)
    if component and lacks(cluster.scene, component, "logs"):
        return ""
    after_s = max(started_s, cluster.now_s - options.since_s) - INSTANT_S
    whole_file = options.tail < 0 and options.since_s == math.inf
    after_s = max(after_s, ended_s - FILE_S) if whole_file else after_s
    entries = own_entries(cluster, run, component, lines, after_s, ended_s)
    if component and component is run.component:
        entries = merge(
            entries,
            _drawn_entries(cluster, run, component, after_s, ended_s),
            key=itemgetter(0),
            reverse=True,
        )
    latest_first = _lines(cluster, entries, stamped=options.timestamps)
    kept = (
        _one_file(latest_first)
        if whole_file
        else islice(latest_first, KEPT_LINES if options.tail < 0 else min(options.tail, KEPT_LINES))
    )
    return "".join(reversed([*kept])).encode(errors="replace")[: options.limit_bytes].decode(errors="ignore")


def _life(
    cluster: Cluster, run: PodRun, container: ContainerRun, *, previous: bool
) -> tuple[float, float, tuple[Line, ...]]:
    """While a container waits to be started again, the kubelet gives the log of the one that died."""
    if container.process and not previous:
        return container.started_s, cluster.now_s, container.lines
    if past := container.last if previous else container.ended or container.last:
        return past.started_s, past.exit.at_s, past.lines
    named = f'container "{container.name}" in pod "{run.key[1]}"'
    if previous and (container.process or container.ended):
        raise ApiError("BadRequest", f"previous terminated {named} not found")
    raise ApiError(
        "BadRequest", f"{named} is waiting to start: {_WAITS.get(container.waiting[0], container.waiting[0])}"
    )


def own_entries(
    cluster: Cluster,
    run: PodRun,
    component: Component | None,
    lines: tuple[Line, ...],
    after_s: float,
    until_s: float,
) -> Iterator[_Entry]:
    moments = [
        (at_s, place, line) for place, line in enumerate(lines) for at_s in _moments(line, after_s, until_s)
    ]
    for at_s, _, line in sorted(moments, key=itemgetter(0, 1), reverse=True):
        if not component or not (line.leveled or isinstance(line.text, Condition)):
            yield at_s, str(line.text)
        elif isinstance(line.text, str):
            yield at_s, line_of(cluster.scene, component, at_s, line.text)
        else:
            image = next(each.spec["image"] for each in run.containers if each.part == "app")
            revision = release_of(cluster, component, image)
            record = (
                at_s,
                0.0,
                component.index,
                run.slot,
                revision,
                line.text,
                component.endpoints[0].index,
                NONE,
                NONE,
                0,
                int(at_s),
                0,
                0,
                0,
                100,
                0,
            )
            yield from worded(cluster.scene, component, [record])


def _moments(line: Line, after_s: float, until_s: float) -> list[float]:
    first = max(math.floor((after_s - line.at_s) / REPEATED_EVERY_S) + 1, 0)
    last = math.floor((min(max(line.until_s, line.at_s), until_s) - line.at_s) / REPEATED_EVERY_S)
    return [line.at_s + REPEATED_EVERY_S * turn for turn in range(first, last + 1)]


def _drawn_entries(
    cluster: Cluster, run: PodRun, component: Component, after_s: float, until_s: float
) -> Iterator[_Entry]:
    """The latest first, so that nothing older than what is wanted has to be drawn."""
    scene = cluster.scene
    for records in pod_records(scene, component, run.slot, after_s, until_s):
        records = without_the_kubelets(scene, records)
        for end in paced(range(len(records), 0, -_WORDED_AT_ONCE)):
            yield from reversed(
                worded(scene, component, records[max(end - _WORDED_AT_ONCE, 0) : end].tolist())
            )


def without_the_kubelets(scene: Scene, records: NDArray[Any]) -> NDArray[Any]:
    """Since the cluster took over, it is the kubelet that knows when a process began and ended."""
    assert scene.tenancy
    conditions = records["condition"]
    of_life = (conditions >= Condition.STARTED.value) & (conditions <= Condition.OUT_OF_MEMORY.value)
    kept: NDArray[Any] = records[~(of_life & (records["at_s"] >= scene.tenancy.since_tick * TICK_S))]
    return kept


def _lines(cluster: Cluster, entries: Iterator[_Entry], *, stamped: bool) -> Iterator[str]:
    for at_s, entry in entries:
        stamp = "{}T{}000000Z ".format(*date_and_time(cluster.scene, at_s)) if stamped else ""
        for line in reversed(entry.split("\n")):
            yield f"{stamp}{line}\n"


def _one_file(lines: Iterator[str]) -> Iterator[str]:
    room = FILE_CHARACTERS
    for line in lines:
        if (room := room - len(line)) < 0:
            return
        yield line
