"""What containers and nodes use now, as the metrics server has it."""

from incident_env.engine.state import NONE
from incident_env.engine.tables import table_of
from incident_env.kube.api.quantities import amount
from incident_env.kube.cluster import Cluster
from incident_env.kube.kubelet.processes import size_of
from incident_env.kube.state.machines import KUBELET, Machine
from incident_env.kube.state.needs import stated
from incident_env.kube.state.runs import ContainerRun, PodRun
from incident_env.kube.state.software import Role
from incident_env.telemetry.gauges import THROTTLED_CPU
from incident_env.telemetry.series import Source, samples_in
from incident_env.world.inputs import Use

IDLE = Use(0.002, 18.0)  # of a program that has no part in the physics
SYSTEM_USE = Use(0.06, 700.0)  # of a node's own daemons


def has_metrics(cluster: Cluster) -> bool:
    return any(run.ready for run in cluster.running(Role.METRICS))


def is_measured(cluster: Cluster, node: str) -> bool:
    return node in cluster.machines and cluster.machines[node].runs(KUBELET)


def use_of(cluster: Cluster, run: PodRun, container: ContainerRun) -> Use:
    if not (process := container.process):
        return Use(0.0, 0.0)
    limit = (
        amount(stated(container.spec, "limits").get("cpu", 0))
        or cluster.machines[run.node].allocatable["cpu"] / 1000
    )
    if run.component and container.listening and run.application is container:
        cores, memory_mb = cluster.physics.use(run.component.index, run.slot)
        return Use(min(cores, THROTTLED_CPU * limit), memory_mb)
    hog = process.hog
    return Use(min(IDLE.cores + hog.cores, limit), IDLE.memory_mb + hog.memory_mb) if hog else IDLE


def scraped_use(cluster: Cluster, run: PodRun, container: ContainerRun) -> Use:
    """With the noise of the latest scrape, so that `kubectl top` and Prometheus agree."""
    use, scene = use_of(cluster, run, container), cluster.scene
    if not (run.component and container.listening and run.application is container):
        return use
    source = table_of(Source, [(run.component.index, run.slot, NONE)])
    sample = samples_in(scene, next(scene.stretches(scene.tick, scene.tick)), source)[0, 0]
    cores, memory_mb = size_of(run.component, container.spec)
    return Use(float(sample["cpu"]) * cores, float(sample["memory"]) * memory_mb) if sample["cpu"] else use


def pod_use(cluster: Cluster, run: PodRun) -> Use:
    uses = [use_of(cluster, run, each) for each in run.containers]
    return Use(sum(each.cores for each in uses), sum(each.memory_mb for each in uses))


def node_use(cluster: Cluster, machine: Machine) -> Use:
    uses = [SYSTEM_USE, *(pod_use(cluster, cluster.runs[key]) for key in machine.pods)]
    uses += [Use(each.cores, each.memory_mb) for each in machine.tampering.hogs]
    return Use(
        min(sum(each.cores for each in uses), machine.allocatable["cpu"] / 1000),
        sum(each.memory_mb for each in uses),
    )
