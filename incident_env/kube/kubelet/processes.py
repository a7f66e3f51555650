"""A process begins to listen, changes or ends, and the physics and the network hear of it."""

import math

from incident_env.catalog.conditions import Condition
from incident_env.catalog.vocabulary import Spec
from incident_env.engine.state import NONE
from incident_env.kube.api.objects import Object, labels_of
from incident_env.kube.api.quantities import MIB, amount
from incident_env.kube.cluster import Cluster
from incident_env.kube.kubelet.effects import take_effect
from incident_env.kube.kubelet.probes import patience_s
from incident_env.kube.network.routes import present_rules
from incident_env.kube.software.launching import component_in
from incident_env.kube.software.registry import release_of
from incident_env.kube.software.settings import config_of
from incident_env.kube.software.state import set_datastore, unsettle_service
from incident_env.kube.state.needs import stated
from incident_env.kube.state.runs import ContainerRun, PodRun
from incident_env.kube.state.software import PLATFORM, Process, Role
from incident_env.world.system import Component
from incident_env.world.tenancy import Pod

UNLIMITED = 2.0  # times its usual limits, which is what a container with none finds free on its node
MOST_SLOTS = 1024


def size_of(component: Component, container: Object) -> tuple[float, float]:
    """In cores and MB."""
    limits, usual = stated(container, "limits"), component.spec
    cores = amount(limits.get("cpu", 0)) or UNLIMITED * usual.cpu
    return round(cores, 6), amount(limits.get("memory", 0)) / MIB or UNLIMITED * usual.memory_mb


def take_seat(cluster: Cluster, run: PodRun) -> None:
    """A pod that holds one of the system's services gets a slot in the physics."""
    for container in run.containers:
        component = component_in(cluster, run.pod, container.spec) if container.part == "app" else None
        if component and len(seats := cluster.seats.get(component.index, {})) < MOST_SLOTS:
            revision = release_of(cluster, component, container.spec["image"])
            template = labels_of(run.pod).get("pod-template-hash", "")
            tenant = Pod(
                run.key[1],
                component,
                NONE,
                template,
                revision,
                run.node,
                *size_of(component, container.spec),
                cluster.now_s,
                math.inf,
                run.address,
            )
            run.component, run.slot = (
                component,
                cluster.physics.seat(tenant, cluster.machines[run.node].number),
            )
            cluster.seats[component.index] = {**seats, run.slot: run.key}
            return


def give_up_seat(cluster: Cluster, run: PodRun) -> None:
    if (component := run.component) and (seats := cluster.seats[component.index]).get(run.slot) == run.key:
        cluster.physics.vacate(component.index, run.slot, cluster.now_s)
        cluster.seats[component.index] = {slot: key for slot, key in seats.items() if slot != run.slot}
        cluster.set_pulls(run.key, ())


def began(cluster: Cluster, run: PodRun, container: ContainerRun, process: Process) -> None:
    if process.hog:
        cluster.machines[run.node].has_had_hogs = True
        cluster.unsettle()
    if store := cluster.datastores.get(process.image.ruins):
        cluster.datastores[process.image.ruins] = store._replace(wiped=True)
    if (application := process.application) and application.component is run.component:
        started = {Spec.REVISION: float(release_of(cluster, application.component, container.spec["image"]))}
        if (config := config_of(application, process.environment)) is not None:
            started[Spec.CONFIG] = config
        cluster.physics.launch(application.component.index, run.slot, cluster.now_s, started)


def listens(cluster: Cluster, run: PodRun, container: ContainerRun) -> None:
    process, container.listening = container.process, True
    assert process
    if run.component and run.application is container:
        cluster.physics.set_running(run.component.index, run.slot, True)
        cluster.physics.set_patience(run.component.index, run.slot, patience_s(container))
    elif process.role in PLATFORM:
        cluster.daemons[process.role, run.key] = None
    changed(cluster, run, container)


def changed(cluster: Cluster, run: PodRun, container: ContainerRun) -> None:
    """Its settings are new, or it has begun or ceased to listen."""
    take_effect(cluster, run, container)
    if run.component:
        unsettle_service(cluster, run.component)
    elif container.process and container.process.role in (Role.DNS, Role.PROXY):
        _follow_proxy(cluster, run, container.process)
        cluster.unsettle()


def ended(cluster: Cluster, run: PodRun, container: ContainerRun, last_words: Condition | None) -> None:
    """`last_words` are for the physics' record of a death that it has not caused itself."""
    process, component = container.process, run.component
    assert process
    was_listening, container.listening = container.listening, False
    cluster.daemons.pop((process.role, run.key), None)
    if (
        component
        and process.application
        and process.application.component is component
        and run.slot in cluster.seats[component.index]
    ):
        if run.application in (container, None):
            cluster.physics.set_running(component.index, run.slot, False)
            run.slow = False
        if last_words is not None:
            cluster.physics.note_death(component.index, run.slot, last_words)
        if was_listening and (store := cluster.datastores.get(component.index)) and store.sessions:
            set_datastore(cluster, component, store._replace(sessions=()))
    if was_listening:
        changed(cluster, run, container)
    if process.hog:
        cluster.unsettle()


def _follow_proxy(cluster: Cluster, run: PodRun, process: Process) -> None:
    """A node keeps the rules that its proxy last wrote."""
    if process.role is Role.PROXY:
        machine = cluster.machines[run.node]
        if cluster.is_running_on(machine, Role.PROXY):
            machine.stale_rules, machine.sticky = None, process.image.sticky
        else:
            machine.stale_rules = machine.stale_rules or present_rules(cluster)
