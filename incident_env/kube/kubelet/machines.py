"""A machine as a whole: its daemons stop and start, and its kubelet evicts pods when it runs short."""

import re
from collections.abc import Mapping

from incident_env.kube.api.kinds import NODE
from incident_env.kube.api.quantities import MIB
from incident_env.kube.cluster import Cluster
from incident_env.kube.controllers import nodes
from incident_env.kube.kubelet import pods
from incident_env.kube.kubelet.containers import end
from incident_env.kube.kubelet.probes import EVENTS
from incident_env.kube.kubelet.usage import node_use, pod_use
from incident_env.kube.server import writes
from incident_env.kube.state.machines import KUBELET, KUBELET_CONFIG, TIME_SERVICE, Machine
from incident_env.kube.state.runs import PodRun
from incident_env.kube.state.software import Exit

USUAL_DISK = 0.38  # share of a node's that is in use
LEAST_FREE_MB = 100.0
CHECK_S = 10.0  # while it is short of something, and it evicts one pod each time
KEPT_CHANGES = 100  # of its daemons, in its journal
CRITICAL = 2_000_000_000  # the priority from which a pod is never evicted

_THRESHOLD = re.compile(r"""^\s*nodefs\.available: *["']?([0-9]{1,3})%""", re.MULTILINE)
_SHORT_OF = {"MemoryPressure": "memory", "DiskPressure": "ephemeral-storage"}


def disk_used(machine: Machine) -> float:
    return min(USUAL_DISK + sum(machine.large_files.values()), 1.0)


def set_unit(cluster: Cluster, machine: Machine, unit: str, *, running: bool) -> None:
    """Start or stop one of its daemons. A kubelet reads its configuration as it starts."""
    if running != (machine.units.get(unit, 0.0) is None):
        machine.unit_changes = (*machine.unit_changes[-KEPT_CHANGES:], (cluster.now_s, unit, running))
    machine.units = {**machine.units, unit: None if running else cluster.now_s}
    if running and unit == KUBELET:
        threshold = _THRESHOLD.search(machine.files.get(KUBELET_CONFIG, ""))
        machine.least_free_disk = int(threshold[1]) / 100 if threshold else 0.1
        if not cluster.store.get(NODE, ("", machine.name)):
            writes.keep(cluster, NODE, writes.as_new(cluster, NODE, machine.registration))
    elif running and unit == TIME_SERVICE:
        machine.clock_offset_s = 0.0
    _follow(cluster, machine)


def set_files(
    cluster: Cluster, machine: Machine, files: Mapping[str, str], large_files: Mapping[str, float]
) -> None:
    machine.files, machine.large_files = files, large_files
    cluster.agenda.wake(check_pressure, machine.name)


def set_power(cluster: Cluster, machine: Machine, *, up: bool) -> None:
    """Its processes end with it, though nobody is told until it is back."""
    if up == machine.up:
        return
    machine.up = up
    for run in () if up else [cluster.runs[key] for key in machine.pods]:
        for container in run.containers:
            if container.process:
                shown = container.ready
                end(cluster, run, container, Exit(cluster.now_s, 255, "Unknown"), None)
                container.waiting, container.ready = ("Unknown", ""), shown
    _follow(cluster, machine)


def _follow(cluster: Cluster, machine: Machine) -> None:
    if not machine.runs(KUBELET):
        machine.silent_since_s = cluster.now_s if machine.silent_since_s is None else machine.silent_since_s
    else:
        if machine.silent_since_s is not None:
            cluster.notes[Machine, machine.name] = cluster.stamp()
        machine.silent_since_s = None
        for key in machine.pods:
            cluster.agenda.wake(pods.sync, key)
    cluster.agenda.resume()
    cluster.agenda.wake(nodes.reconcile, ("", machine.name))
    cluster.agenda.wake(check_pressure, machine.name)
    cluster.unsettle()


def check_pressure(cluster: Cluster, name: str) -> None:
    machine = cluster.machines[name]
    if not machine.runs(KUBELET):
        return
    free_mb = machine.allocatable["memory"] / 1000 / MIB - node_use(cluster, machine).memory_mb
    short = {
        "MemoryPressure": free_mb < LEAST_FREE_MB,
        "DiskPressure": 1.0 - disk_used(machine) < machine.least_free_disk,
    }
    pressures = {sort: machine.pressures.get(sort, cluster.now_s) for sort, holds in short.items() if holds}
    if pressures != machine.pressures:
        node = cluster.store.get(NODE, ("", name))
        for sort in [each for each in pressures if node and each not in machine.pressures]:
            EVENTS.warning(
                cluster, node or {}, "EvictionThresholdMet", f"Attempting to reclaim {_SHORT_OF[sort]}"
            )
        machine.pressures, cluster.notes[Machine, name] = pressures, cluster.stamp()
        cluster.agenda.wake(nodes.reconcile, ("", name))
    for sort in list(pressures)[:1]:
        cluster.agenda.at(cluster.now_s + CHECK_S, check_pressure, name)
        runs = [
            run for key in machine.pods if (run := cluster.runs[key]).is_active and run.priority < CRITICAL
        ]
        if runs:
            victim = min(runs, key=lambda run: _claim_to_stay(cluster, run))
            pods.fail(cluster, victim, "Evicted", f"The node was low on resource: {_SHORT_OF[sort]}.")


def _claim_to_stay(cluster: Cluster, run: PodRun) -> tuple[float, ...]:
    """A pod that uses more than it asked for goes first, and then one of a lower priority."""
    over_mb = pod_use(cluster, run).memory_mb - run.needs.requests.get("memory", 0) / 1000 / MIB
    return over_mb <= 0, run.priority, -over_mb
