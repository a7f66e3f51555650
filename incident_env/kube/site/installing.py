"""Puts objects into a cluster as if they had been there for a while, with their pods already running.

It spares a new cluster the admission, scheduling and start of every pod, which would be most of its cost.
"""

from collections.abc import Sequence
from typing import NamedTuple

from incident_env.kube.api import kinds
from incident_env.kube.api.kinds import CLAIM, POD, REPLICA_SET, VOLUME, Kind
from incident_env.kube.api.objects import (
    Object,
    annotations_of,
    key_of,
    labels_of,
    name_of,
    with_metadata,
    with_spec,
)
from incident_env.kube.api.times import unix_s
from incident_env.kube.cluster import Cluster
from incident_env.kube.connection import managed_by
from incident_env.kube.controllers import (
    daemon_sets,
    deployment_status,
    deployments,
    garbage,
    replica_sets,
    stateful_sets,
    volumes,
)
from incident_env.kube.controllers.pods import hash_of, pod_from
from incident_env.kube.controllers.revisions import revision_for
from incident_env.kube.events import KEPT_S, Recorder
from incident_env.kube.kubelet.mounts import check_attached, volumes_of
from incident_env.kube.kubelet.pods import give_address
from incident_env.kube.kubelet.probes import EVENTS, first_probes, part_of
from incident_env.kube.server import allocation, writes
from incident_env.kube.server.admission.chain import PROTECTIONS
from incident_env.kube.server.admission.defaults import completed_pod, with_storage_class
from incident_env.kube.site.habits import habits_of
from incident_env.kube.software.launching import long_running
from incident_env.kube.software.registry import look_up
from incident_env.kube.state.runs import Past, PodRun
from incident_env.kube.state.software import PLATFORM, Exit

CHANGE_CAUSE = "kubernetes.io/change-cause"

_SCHEDULER, _ROLLOUTS = Recorder("default-scheduler"), Recorder("deployment-controller")


class Resident(NamedTuple):
    """A pod that is there from the start."""

    node: str
    created_s: float
    name: str = ""
    address: str = ""


class Rollout(NamedTuple):
    """One of a workload's templates, with the pods that have it."""

    template: Object
    at_s: float
    residents: Sequence[Resident] = ()
    hash: str = ""
    cause: str = ""


def install(
    cluster: Cluster, kind: Kind, whole: Object, at_s: float, changed_s: float | None = None
) -> Object:
    """For an object that has no pods."""
    with cluster.backdated(at_s if changed_s is None else changed_s):
        managers = [managed_by(kind, habits_of(cluster.scene.system).manager, cluster.stamp())]
        whole = writes.as_new(
            cluster, kind, {**whole, "metadata": {**whole["metadata"], "managedFields": managers}}, at_s
        )
        if kind is kinds.SERVICE:
            whole = allocation.with_addresses(cluster, whole)
        whole = writes.keep(
            cluster, kind, with_spec(whole, finalizers=["kubernetes"]) if kind is kinds.NAMESPACE else whole
        )
        if kind is kinds.NAMESPACE:
            garbage.reconcile_namespace(cluster, key_of(whole))
    return whole


def install_workload(
    cluster: Cluster,
    kind: Kind,
    whole: Object,
    created_s: float,
    rollouts: Sequence[Rollout],
    number: int = 1,
) -> list[PodRun]:
    """`rollouts` are oldest first, and `number` is the first one's. Gives the pods in that order."""
    newest = rollouts[-1]
    marks = {deployments.REVISION: str(number + len(rollouts) - 1)} if kind is kinds.DEPLOYMENT else {}
    marks |= {CHANGE_CAUSE: newest.cause} if newest.cause else {}
    marked = with_metadata(whole, annotations={**annotations_of(whole), **marks})
    owner = install(cluster, kind, marked, created_s, newest.at_s)
    with cluster.backdated(newest.at_s):
        owner = cluster.put(kind, with_metadata(owner, generation=number + len(rollouts) - 1))
    runs: list[PodRun] = []
    made: list[Object] = []
    for revision, rollout in enumerate(rollouts, number):
        told = with_metadata(owner, annotations={CHANGE_CAUSE: rollout.cause} if rollout.cause else None)
        with cluster.backdated(rollout.at_s):
            made.append(_holder(cluster, kind, told, rollout, revision))
        runs += [
            _pod(cluster, kind, owner, made[-1], each, len(runs) + place)
            for place, each in enumerate(rollout.residents)
        ]
    return runs


def write_status(cluster: Cluster, kind: Kind, owner: Object, at_s: float) -> None:
    """Once its pods are as they should be."""
    store, now_s = cluster.store, cluster.now_s
    with cluster.backdated(now_s):
        cluster.store.version = int(owner["metadata"]["resourceVersion"])
        if kind is not kinds.DEPLOYMENT:
            runs = cluster.runs_of(store.owned(owner, POD))
            newest = name_of(store.owned(owner, kinds.CONTROLLER_REVISION)[-1])
            if kind is kinds.STATEFUL_SET:
                status = stateful_sets.status_of(cluster, owner, runs, newest, newest)
            else:
                status = daemon_sets.status_of(
                    cluster, owner, runs, [run.node for run in runs], newest.rpartition("-")[2]
                )
            cluster.now_s = at_s
        else:
            statuses = [
                (each, replica_sets.status_of(cluster, each, cluster.runs_of(store.owned(each, POD))))
                for each in store.owned(owner, REPLICA_SET)
            ]
            cluster.now_s = at_s
            sets = [cluster.set_status(REPLICA_SET, *each) for each in statuses]
            held = deployments.HELD in annotations_of(owner)
            status = deployment_status.status_of(
                cluster, owner, deployment_status.Sets(sets[-1], sets, "", held), deployments.reconcile
            )
        cluster.set_status(kind, owner, status)


def _holder(cluster: Cluster, kind: Kind, owner: Object, rollout: Rollout, number: int) -> Object:
    """The ReplicaSet or the ControllerRevision of a rollout."""
    hashed = rollout.hash or hash_of(rollout.template)
    if kind is not kinds.DEPLOYMENT:
        whole = revision_for(owner, rollout.template, hashed, number)
        return writes.keep(
            cluster, kinds.CONTROLLER_REVISION, writes.as_new(cluster, kinds.CONTROLLER_REVISION, whole)
        )
    whole = deployments.replica_set_for(owner, rollout.template, hashed, number, len(rollout.residents))
    if rollout.at_s > cluster.scene.now_s - KEPT_S:
        message = f"Scaled up replica set {name_of(whole)} from 0 to {owner['spec']['replicas']}"
        _ROLLOUTS.normal(cluster, owner, "ScalingReplicaSet", message)
    return writes.keep(cluster, REPLICA_SET, writes.as_new(cluster, REPLICA_SET, whole))


def _pod(
    cluster: Cluster, kind: Kind, owner: Object, holder: Object, resident: Resident, ordinal: int
) -> PodRun:
    with cluster.backdated(resident.created_s):
        if kind is kinds.DEPLOYMENT:
            pod = pod_from(holder, holder["spec"]["template"])
        elif kind is kinds.DAEMON_SET:
            pod = daemon_sets.pod_for(owner, resident.node, name_of(holder).rpartition("-")[2])
        else:
            pod = stateful_sets.pod_for(owner, owner["spec"]["template"], ordinal, name_of(holder))
            for claim in stateful_sets.claims_for(owner, ordinal):
                install_claim(
                    cluster,
                    claim,
                    resident.node,
                    unix_s(owner["metadata"]["creationTimestamp"]) - cluster.scene.start_unix_s,
                )
        if resident.name and kind is kinds.DEPLOYMENT:
            pod["metadata"]["name"] = resident.name
        pod = completed_pod(cluster, writes.as_new(cluster, POD, pod))
        pod["spec"]["nodeName"] = resident.node
        run = cluster.runs[key_of(cluster.put(POD, pod))]
        _start(cluster, run, resident.address)
    return run


def install_claim(cluster: Cluster, claim: Object, node: str, at_s: float) -> None:
    """With a volume in that node's zone, or with no node one that all can reach."""
    with cluster.backdated(at_s):
        claim = writes.as_new(
            cluster, CLAIM, with_metadata(with_storage_class(cluster, claim), finalizers=[PROTECTIONS[CLAIM]])
        )
        own = (
            cluster.store.get(kinds.STORAGE_CLASS, ("", claim["spec"]["storageClassName"]))
            or cluster.store.within(kinds.STORAGE_CLASS)[0]
        )
        zone = labels_of(cluster.machines[node].registration)[volumes.ZONE] if node else None
        volume = volumes.volume_for(claim, own, zone)
        volume = writes.keep(
            cluster, VOLUME, writes.as_new(cluster, VOLUME, volume) | {"status": {"phase": "Bound"}}
        )
        writes.keep(
            cluster,
            CLAIM,
            with_spec(claim, volumeName=name_of(volume)) | {"status": volumes.bound_status(volume)},
        )


def _start(cluster: Cluster, run: PodRun, address: str) -> None:
    now_s, machine = cluster.now_s, cluster.machines[run.node]
    run.accepted_s = run.initialized_s = run.ready_since_s = now_s
    run.phase, run.ready, run.volumes = "Running", True, volumes_of(cluster, run)
    check_attached(cluster, run)
    if run.pod["spec"].get("hostNetwork"):
        run.address = machine.address
    else:
        give_address(cluster, run, machine, address)
    is_recent = now_s > cluster.scene.now_s - KEPT_S
    if is_recent:
        _SCHEDULER.normal(
            cluster, run.pod, "Scheduled", f"Successfully assigned {run.key[0]}/{run.key[1]} to {run.node}"
        )
    for container in run.containers:
        name = container.spec["image"]
        image = look_up(cluster, name)
        assert image, "a site's own images are all in its registry"
        container.started_s, container.first_volumes, container.ready = now_s, run.volumes, True
        if name not in machine.images:
            machine.images |= {name}
        if container.part == "init":
            container.ended = Past(now_s, Exit(now_s, 0, "Completed"))
            continue
        container.process, container.probes = (
            long_running(cluster, run, container, image),
            first_probes(container.spec, passed=True),
        )
        container.listening = container.started = True
        if image.role in PLATFORM:
            cluster.daemons[image.role, run.key] = None
        if is_recent:
            EVENTS.normal(
                cluster, run.pod, "Pulled", f'Successfully pulled image "{name}"', part_of(container)
            )
            EVENTS.normal(
                cluster, run.pod, "Created", f"Created container: {container.name}", part_of(container)
            )
            EVENTS.normal(
                cluster, run.pod, "Started", f"Started container {container.name}", part_of(container)
            )
    run.announced = run.phase, run.ready
    run.note(cluster.next_scrape)
