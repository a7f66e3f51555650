"""The processes that a command can see, and what ending one does."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from incident_env.catalog.vocabulary import Lever, Spec
from incident_env.kube.api.objects import Key
from incident_env.kube.cluster import Cluster, Disturbance
from incident_env.kube.kubelet import containers, pods
from incident_env.kube.kubelet.machines import set_unit
from incident_env.kube.kubelet.usage import SYSTEM_USE, use_of
from incident_env.kube.software.state import set_tampering
from incident_env.kube.state.machines import Machine
from incident_env.kube.state.runs import ContainerRun, PodRun
from incident_env.kube.state.software import Exit, Hog, Role
from incident_env.shell.inside.context import Context, steady
from incident_env.world.pods import CLUSTER_FOUNDED_S

_LEAST_MB = 2.0


class Entry(NamedTuple):
    pid: int
    user: int
    command: str
    since_s: float
    cores: float
    memory_mb: float
    end: Callable[[], None] | None = None  # None if it cannot be ended

    @property
    def name(self) -> str:
        return self.command.partition(" ")[0].rpartition("/")[2]


def processes_in(context: Context) -> list[Entry]:
    run, container = context.run, context.container
    if run and container and not run.pod["spec"].get("hostPID"):
        return sorted(_of_container(context.cluster, run, container), key=lambda each: each.pid)
    return sorted(_of_machine(context.cluster, context.node), key=lambda each: each.pid)


def user_in(run: PodRun, container: ContainerRun) -> int:
    security = run.pod["spec"].get("securityContext", {}) | container.spec.get("securityContext", {})
    return int(security.get("runAsUser", container.process.image.user if container.process else 0))


def started_s(machine: Machine, unit: str) -> float:
    starts = [at_s for at_s, own, running in machine.unit_changes if own == unit and running]
    return max(starts, default=CLUSTER_FOUNDED_S)


def pid_of(machine: Machine, unit: str) -> int:
    return 400 + steady(3000, machine.name, unit, started_s(machine, unit))


def restart_unit(cluster: Cluster, machine: Machine, unit: str) -> None:
    set_unit(cluster, machine, unit, running=False)
    set_unit(cluster, machine, unit, running=True)


def end_hog(cluster: Cluster, which: tuple[Key | str, int]) -> None:
    """By the key of its pod or the name of its machine, and its pid."""
    name, pid = which
    if place := cluster.machines.get(name) if isinstance(name, str) else cluster.runs.get(name):
        others = tuple(each for each in place.tampering.hogs if each.pid != pid)
        set_tampering(cluster, place, place.tampering._replace(hogs=others))


def _hogs_in(run: PodRun, container: ContainerRun) -> tuple[Hog, ...]:
    """A pod's are in its main container."""
    main = run.application or next(each for each in run.containers if each.part == "app")
    return run.tampering.hogs if container is main else ()


def _of_container(cluster: Cluster, run: PodRun, container: ContainerRun) -> Iterator[Entry]:
    if not (process := container.process):
        return
    user, (cores, memory_mb) = user_in(run, container), use_of(cluster, run, container)
    for hog in _hogs_in(run, container):
        # The container's use includes theirs, and its limit bounds them.
        taken = min(hog.cores, 0.95 * cores), min(_held_mb(run, hog, memory_mb), 0.95 * memory_mb)
        cores, memory_mb = cores - taken[0], memory_mb - taken[1]
        yield Entry(
            hog.pid, user, hog.command, hog.since_s, *taken, partial(end_hog, cluster, (run.key, hog.pid))
        )
    entrypoint = process.application.entrypoint if process.application else process.image.entrypoint
    usual = [] if process.role is Role.SCRIPT and "args" in container.spec else [entrypoint]
    command = " ".join(
        " ".join([*container.spec.get("command", usual), *container.spec.get("args", ())]).split()
    )
    yield Entry(
        1, user, command, container.started_s, cores, memory_mb, partial(_end, cluster, run, container)
    )


def _held_mb(run: PodRun, hog: Hog, used_mb: float) -> float:
    """One that holds a share of the free memory has all that the service does not usually need."""
    if run.component and Lever.MEMORY_HELD in dict(hog.levers):
        return max(used_mb - run.component.spec.memory_mb * run.component.spec.memory_used, _LEAST_MB)
    return max(hog.memory_mb, _LEAST_MB)


def _end(cluster: Cluster, run: PodRun, container: ContainerRun) -> None:
    """All of a container's processes end with its first."""
    for hog in _hogs_in(run, container):
        end_hog(cluster, (run.key, hog.pid))
    if run.component and run.application is container:
        cluster.disturbances.append(Disturbance(run.component, Spec.PROCESS, run.slot))
    if container.process and cluster.settling:  # The kubelet may be in the middle of probing it.
        container.process = container.process._replace(exit=Exit(cluster.now_s, 143))
    elif container.process:
        containers.stop(cluster, run, container)
    cluster.agenda.wake(pods.sync, run.key)


def _of_machine(cluster: Cluster, machine: Machine) -> Iterator[Entry]:
    yield Entry(1, 0, "/sbin/init", CLUSTER_FOUNDED_S, 0.001, 12.0)
    use = SYSTEM_USE.cores / len(machine.units), SYSTEM_USE.memory_mb / 2 / len(machine.units)
    for unit in filter(machine.runs, machine.units):
        restart = partial(restart_unit, cluster, machine, unit)  # as systemd does
        yield Entry(pid_of(machine, unit), 0, f"/usr/bin/{unit}", started_s(machine, unit), *use, restart)
    for hog in machine.tampering.hogs:
        end = partial(end_hog, cluster, (machine.name, hog.pid))
        yield Entry(hog.pid, 0, hog.command, hog.since_s, hog.cores, hog.memory_mb, end)
    for run in [cluster.runs[key] for key in machine.pods]:
        for container in run.containers:
            for each in _of_container(cluster, run, container):
                yield each._replace(
                    pid=4000 + steady(990_000, run.key, container.name, each.pid, each.since_s)
                )
