"""Puts a system's services into a cluster, each with the history and the pods that the scene has given it."""

from incident_env.catalog.conditions import Condition
from incident_env.catalog.vocabulary import Spec
from incident_env.engine.pods import FIRST_BACKOFF_S, LONGEST_BACKOFF_S
from incident_env.engine.state import TICK_S
from incident_env.engine.state import Exit as GroupExit
from incident_env.engine.tables import array
from incident_env.kube.api import kinds
from incident_env.kube.api.objects import key_of, with_metadata
from incident_env.kube.cluster import Cluster
from incident_env.kube.controllers import deployments, nodes
from incident_env.kube.desired import push_spec
from incident_env.kube.kubelet import pods as kubelet
from incident_env.kube.kubelet.machines import set_power
from incident_env.kube.kubelet.probes import EVENTS, first_probes, part_of, patience_s
from incident_env.kube.site.history import Revision, first_number
from incident_env.kube.site.installing import Resident, Rollout, install, install_workload, write_status
from incident_env.kube.site.manifests import Manifests
from incident_env.kube.state.runs import ContainerRun, Past, PodRun
from incident_env.kube.state.software import Exit
from incident_env.world.pods import PodState, founded_s, pod_address
from incident_env.world.system import Component

RESTARTED_AT = "kubectl.kubernetes.io/restartedAt"


def install_service(
    cluster: Cluster,
    manifests: Manifests,
    component: Component,
    revisions: list[Revision],
    states: list[PodState],
) -> None:
    scene, created_s = cluster.scene, founded_s(cluster.scene, component)
    for config in range(len(cluster.applications[component.index].profiles)):
        if whole := manifests.config_map(config):
            used_s = [each.at_s for each in revisions if each.version.config == config]
            install(cluster, kinds.CONFIG_MAP, whole, min(used_s, default=created_s))
    install(cluster, kinds.SERVICE, manifests.service(), created_s)
    rollouts, ordered = [], list[PodState]()
    for version, hashed, at_s, cause, restarted in revisions:
        template, own = manifests.template(version), [each for each in states if each.pod.template == hashed]
        if restarted:
            template = with_metadata(template, annotations={RESTARTED_AT: cluster.stamp(at_s)})
        residents = [Resident(pod.node, pod.created_s, pod.name, pod_address(pod)) for pod, *_ in own]
        rollouts.append(Rollout(template, at_s, residents, hashed, cause))
        ordered += own
    # A canary is one pod more than is wanted. The rollout is held while its pods are of two templates.
    is_held, number = len(rollouts[-1].residents) < len(states), first_number(scene, component)
    replicas = min(len(states), component.spec.replicas) if is_held else len(states)
    workload = manifests.workload(rollouts[-1].template, replicas)
    cluster.notes[Manifests, component.index] = manifests.kind, workload
    if states or component.spec.started:
        held = (
            with_metadata(workload, annotations={deployments.HELD: str(number + len(rollouts) - 1)})
            if is_held
            else workload
        )
        runs = install_workload(cluster, manifests.kind, held, created_s, rollouts, number)
        for run, state in zip(runs, ordered, strict=True):
            adopt(cluster, run, state)
        owner = cluster.store.get(manifests.kind, key_of(workload)) or {}
        settled_s = rollouts[-1].at_s if all(run.ready for run in runs) else scene.now_s
        write_status(cluster, manifests.kind, owner, settled_s)
        push_spec(cluster, component.index)
    for kind, whole in manifests.others():
        install(cluster, kind, whole, created_s)
    cluster.physics.set_spec(component.index, Spec.AUTOSCALE_CPU, 0.0)


def adopt(cluster: Cluster, run: PodRun, state: PodState) -> None:
    """Give a pod its slot, and whatever has happened to it there."""
    pod, frame, ready, restarts, started_s, death = state
    machine, index = cluster.machines[pod.node], pod.component.index
    cluster.physics.adopt(pod._replace(name=run.key[1], address=run.address), machine.number)
    run.component, run.slot = pod.component, pod.slot
    cluster.seats[index] = {**cluster.seats.get(index, {}), pod.slot: run.key}
    container = run.application
    assert container, "a site's own pods run its applications"
    cluster.physics.set_patience(index, pod.slot, patience_s(container))
    container.restarts = restarts - (started_s is None)
    if death:
        starved = death.last_words is Condition.OUT_OF_MEMORY
        container.last = Past(
            death.started_s, Exit(death.died_s, 137, "OOMKilled") if starved else Exit(death.died_s, 1)
        )
        container.backoff_s = min(FIRST_BACKOFF_S * 2.0 ** min(frame.restarts - 1, 9), LONGEST_BACKOFF_S) * (
            frame.restarts > 0
        )
        container.started_s = run.ready_since_s = death.died_s if started_s is None else started_s
    if frame.last_exit == GroupExit.NODE_LOST and not ready:
        cluster.agenda.wake(_lose_node, (machine.name, _lost_since_s(cluster, state)))
    elif not ready:
        _interrupt(cluster, run, container, state)
    if frame.restarts > 1 and death:
        with cluster.backdated(death.died_s):
            where = f"{run.key[1]}_{run.key[0]}({run.pod['metadata']['uid']})"
            message = f"Back-off restarting failed container {container.name} in pod {where}"
            EVENTS.warning(cluster, run.pod, "BackOff", message, part_of(container), frame.restarts - 1)
    if death or not ready:
        cluster.touch(run)
    run.track = ()  # Up to now, the frames tell of it.
    run.note(cluster.next_scrape)


def _interrupt(cluster: Cluster, run: PodRun, container: ContainerRun, state: PodState) -> None:
    """It is still starting, or waiting to start again."""
    assert container.process
    run.ready = container.ready = container.listening = container.started = False
    container.probes = first_probes(container.spec)
    if state.started_s is None:
        container.process, container.retry_s = None, container.started_s + container.backoff_s
        which = f"container={container.name} pod={run.key[1]}"
        why = f"back-off {container.backoff_s:.0f}s restarting failed {which}"
        container.waiting = "CrashLoopBackOff", why
    else:
        container.process = container.process._replace(
            listens_s=max(state.started_s + state.pod.component.spec.start_s, cluster.now_s)
        )
    cluster.agenda.wake(kubelet.sync, run.key)


def _lost_since_s(cluster: Cluster, state: PodState) -> float:
    scene = cluster.scene
    frames = array(scene.history.frames.groups)[: scene.tick + 1, scene.groups(state.pod.component)]
    return TICK_S * float((frames["last_exit"] == GroupExit.NODE_LOST).any(axis=1).argmax())


def _lose_node(cluster: Cluster, loss: tuple[str, float]) -> None:
    machine = cluster.machines[loss[0]]
    set_power(cluster, machine, up=False)
    machine.silent_since_s = min(loss[1], cluster.now_s - nodes.GRACE_S)
