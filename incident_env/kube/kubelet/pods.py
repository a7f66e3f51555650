"""One pod on its node: it is let in, gets a sandbox, has its containers started, and is taken down."""

import math

from incident_env.catalog.vocabulary import Spec
from incident_env.kube.api.kinds import NODE, POD
from incident_env.kube.api.objects import Key, dig, with_metadata
from incident_env.kube.api.quantities import MIB
from incident_env.kube.cluster import Cluster, Disturbance
from incident_env.kube.kubelet import processes
from incident_env.kube.kubelet.containers import NO_RUNTIME, RETRY_S, stop, sync_container
from incident_env.kube.kubelet.mounts import Unmountable, check_attached, volumes_of
from incident_env.kube.kubelet.probes import EVENTS, part_of
from incident_env.kube.scheduler.filters import is_wanted_on
from incident_env.kube.server import writes
from incident_env.kube.software.launching import reloaded
from incident_env.kube.state.machines import KUBELET, RUNTIME, Machine
from incident_env.kube.state.needs import all_containers
from incident_env.kube.state.runs import Phase, PodRun
from incident_env.kube.state.software import Role

REFRESH_S = 60.0  # after which a mounted file shows a change
SHUTDOWN_S = 1.0
LEAST_MEMORY_MB = 6
SCRATCH_BYTES, SCRATCH_FILLS_S = 2 * MIB, 60.0  # what any pod writes, and how soon

_NO_NETWORK = (
    "rpc error: code = Unknown desc = failed to setup network for sandbox: cni plugin not initialized"
)
_TOO_SMALL = (
    "rpc error: code = Unknown desc = failed to start sandbox: "
    "container init was OOM-killed (memory limit too low?)"
)


def sync(cluster: Cluster, key: Key) -> None:
    run = cluster.runs.get(key)
    machine = cluster.machines.get(run.node) if run else None
    if not run or not machine:
        return
    if not machine.up and run.deleted_s < math.inf:
        processes.give_up_seat(cluster, run)  # Only its object is left, which no kubelet is there to remove.
    if not machine.runs(KUBELET) or (run.is_over and run.deleted_s == math.inf):
        return
    if run.deleted_s < math.inf:
        due_s = _take_down(cluster, run)
    elif run.accepted_s is None and not _let_in(cluster, run, machine):
        return
    elif not run.address and not _make_sandbox(cluster, run, machine):
        due_s = cluster.now_s + RETRY_S
    else:
        due_s = min(_run_containers(cluster, run), _check_scratch(cluster, run))
    if key in cluster.runs:
        cluster.touch(run)
        cluster.agenda.at(due_s, sync, key)


def refresh_files(cluster: Cluster, key: Key) -> None:
    run = cluster.runs.get(key)
    if not (run and run.address and run.is_active and cluster.machines[run.node].runs(KUBELET)):
        return
    try:
        run.volumes = volumes_of(cluster, run)
    except Unmountable as failure:
        EVENTS.warning(cluster, run.pod, failure.reason, str(failure))
        return
    for container in run.containers:
        if (process := container.process) and process.loaded is not None:
            container.process, lines = reloaded(cluster, run, container, process)
            container.lines += lines
            if lines:
                processes.changed(cluster, run, container)
                cluster.agenda.wake(sync, key)


def fail(cluster: Cluster, run: PodRun, reason: str, message: str) -> None:
    """End a pod as a whole."""
    run.reason, run.message = reason, message
    if run.component:
        cluster.disturbances.append(Disturbance(run.component, Spec.PROCESS, run.slot, run.node))
    EVENTS.warning(cluster, run.pod, reason, message)
    _finish(cluster, run, "Failed")
    cluster.touch(run)


def stop_containers(cluster: Cluster, run: PodRun) -> None:
    for container in reversed(run.containers):
        if container.process:
            EVENTS.normal(
                cluster, run.pod, "Killing", f"Stopping container {container.name}", part_of(container)
            )
            stop(cluster, run, container)
    processes.give_up_seat(cluster, run)
    _set_ready(cluster, run, ready=False)


def give_address(cluster: Cluster, run: PodRun, machine: Machine, address: str = "") -> None:
    while not address or address in cluster.addresses:
        machine.addresses_given += 1
        block = _block_of(machine)
        address = f"10.{128 + block // 256 % 100}.{block % 256}.{2 + machine.addresses_given % 250}"
    run.address, cluster.addresses[address] = address, (POD, run.key)


def _block_of(machine: Machine) -> int:
    *_, third, fourth = map(int, machine.address.split("."))
    return 256 * third + fourth + machine.addresses_given // 250


def _let_in(cluster: Cluster, run: PodRun, machine: Machine) -> bool:
    """A pod that names its node has not been through the scheduler."""
    run.accepted_s = run.ready_since_s = cluster.now_s
    node = cluster.store.get(NODE, ("", machine.name)) or machine.registration
    sizes = run.needs.requests.items()
    short = [
        name for name, size in sizes if size and machine.requested[name] > machine.allocatable.get(name, 0)
    ]
    short += ["pods"] * (1000 * len(machine.pods) > machine.allocatable["pods"])
    if not is_wanted_on(run.pod["spec"], node):
        fail(cluster, run, "NodeAffinity", "Pod was rejected: Predicate NodeAffinity failed")
    elif short:
        why = f"Pod was rejected: Node didn't have enough resource: {short[0]}"
        fail(cluster, run, f"OutOf{short[0]}", why)
    return not run.is_over


def _check_scratch(cluster: Cluster, run: PodRun) -> float:
    """Evict a pod whose logs and writable layers outgrow its limit. Gives when that will be."""
    if run.is_over or not 0 < (limit := run.needs.limits.get("ephemeral-storage", 0)) < 1000 * SCRATCH_BYTES:
        return math.inf
    if cluster.now_s < (due_s := (run.accepted_s or 0.0) + SCRATCH_FILLS_S):
        return due_s
    why = f"Pod ephemeral local storage usage exceeds the total limit of containers {limit // 1000}."
    fail(cluster, run, "Evicted", why)
    return math.inf


def _make_sandbox(cluster: Cluster, run: PodRun, machine: Machine) -> bool:
    try:
        check_attached(cluster, run)
        run.volumes = volumes_of(cluster, run)
    except Unmountable as failure:
        EVENTS.warning(cluster, run.pod, failure.reason, str(failure))
        return False
    if why := _sandbox_trouble(cluster, run, machine):
        EVENTS.warning(cluster, run.pod, "FailedCreatePodSandBox", f"Failed to create pod sandbox: {why}")
        return False
    if run.pod["spec"].get("hostNetwork"):
        run.address = machine.address
    else:
        give_address(cluster, run, machine)
    processes.take_seat(cluster, run)
    cluster.announce(run)
    return True


def _sandbox_trouble(cluster: Cluster, run: PodRun, machine: Machine) -> str:
    if not machine.runs(RUNTIME):
        return NO_RUNTIME
    if 0 < run.needs.limits.get("memory", 0) < 1000 * LEAST_MEMORY_MB * MIB:
        return _TOO_SMALL
    has_plugin = cluster.is_running_on(machine, Role.POD_NETWORK)
    return "" if has_plugin or run.pod["spec"].get("hostNetwork") else _NO_NETWORK


def _run_containers(cluster: Cluster, run: PodRun) -> float:
    spec = run.pod["spec"]
    due_s: float = (run.accepted_s or 0.0) + spec.get("activeDeadlineSeconds", math.inf)
    if cluster.now_s >= due_s:
        fail(
            cluster, run, "DeadlineExceeded", "Pod was active on the node longer than the specified deadline"
        )
        return math.inf
    for container, wanted in zip(run.containers, all_containers(spec), strict=True):
        if container.spec["image"] != wanted["image"]:
            if container.process:
                stop(cluster, run, container)
            container.spec, container.retry_s = wanted, cluster.now_s
            container.waiting = "ContainerCreating", ""
        if container.part == "app" and run.initialized_s is None:
            run.initialized_s = cluster.now_s
        due_s = min(due_s, sync_container(cluster, run, container))
        if not run.is_active:  # Its own script has deleted it.
            return math.inf
        lets_next_start = container.ready if container.part == "init" else container.started
        if run.initialized_s is None and not lets_next_start:
            break
    _judge(cluster, run)
    return due_s


def _judge(cluster: Cluster, run: PodRun) -> None:
    """Its phase and its readiness, from those of its containers."""
    has_failed, is_done, has_begun, is_ready = False, True, True, not run.pod["spec"].get("readinessGates")
    for each in run.containers:
        if each.ended and each.ended.exit.code:
            has_failed = True
            if each.part == "init":
                _finish(cluster, run, "Failed")
                return
        if each.part == "app" and not each.ended:
            is_done, has_begun = False, has_begun and bool(each.process or each.last)
        is_ready &= each.ready
    if is_done:
        _finish(cluster, run, "Failed" if has_failed else "Succeeded")
        return
    if has_begun:
        run.phase = "Running"
    _set_ready(cluster, run, ready=is_ready)


def _set_ready(cluster: Cluster, run: PodRun, *, ready: bool) -> None:
    if ready != run.ready:
        run.ready, run.ready_since_s = ready, cluster.now_s


def _finish(cluster: Cluster, run: PodRun, phase: Phase) -> None:
    run.phase = phase
    stop_containers(cluster, run)
    run.ready_since_s = cluster.now_s
    cluster.release(run)


def _take_down(cluster: Cluster, run: PodRun) -> float:
    """A server stops at once when it is told to. A script has to be killed when its time is up."""
    metadata = run.pod["metadata"]
    grace_s = metadata.get("deletionGracePeriodSeconds", 0)
    deaf = any(each.process and each.process.role is Role.SCRIPT for each in run.containers)
    naps = [
        dig(each.spec, "lifecycle", "preStop", "sleep", "seconds", default=0)
        for each in run.containers
        if each.process
    ]
    stops_s = run.deleted_s + (grace_s if deaf else min(max(naps, default=0), grace_s))
    if cluster.now_s < stops_s:
        return float(stops_s)
    stop_containers(cluster, run)
    if cluster.now_s < run.deleted_s + min(SHUTDOWN_S, grace_s):
        return run.deleted_s + SHUTDOWN_S
    if "finalizers" in metadata and not run.is_over:  # Any other pod is gone before this could be seen.
        _finish(cluster, run, "Failed")
    if grace_s:
        writes.change(cluster, POD, with_metadata(run.pod, deletionGracePeriodSeconds=0), run.pod)
    return math.inf
