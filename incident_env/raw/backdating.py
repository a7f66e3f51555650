"""Makes a change part of a new cluster's past, as if it had gone out with the service's latest rollout."""

from incident_env.kube import loop
from incident_env.kube.api import kinds
from incident_env.kube.api.decoding import decoded
from incident_env.kube.api.kinds import Kind
from incident_env.kube.api.objects import Object
from incident_env.kube.api.patches import patched
from incident_env.kube.cluster import Cluster
from incident_env.kube.controllers.deployments import revision_of
from incident_env.kube.kubelet import processes
from incident_env.kube.kubelet.mounts import volumes_of
from incident_env.kube.site.installing import CHANGE_CAUSE
from incident_env.kube.software.launching import long_running
from incident_env.kube.software.registry import look_up
from incident_env.raw.facts import NoPlace
from incident_env.world.system import Component

STARTED_WITHIN_S = 120.0


def amend(cluster: Cluster, kind: Kind, whole: Object, patch: Object) -> None:
    """It keeps its dates and its version, and no controller hears of it."""
    version, amended = cluster.store.version, decoded(kind, patched(kind, whole, patch, "strategic"), whole)
    parts = {key: amended[key] for key in ("metadata", "spec", "data") if key in amended}
    cluster.put(kind, whole | parts, int(whole["metadata"]["resourceVersion"]))
    cluster.store.version = version
    cluster.store.news.pop()


def amend_template(cluster: Cluster, component: Component, workload: Object, template: Object) -> None:
    """In the Deployment, its ReplicaSet and its pods alike. Room on a node is not counted again."""
    sets = [each for each in cluster.store.owned(workload, kinds.REPLICA_SET) if each["spec"]["replicas"]]
    names = {each["name"] for each in workload["spec"]["template"]["spec"]["containers"]}
    containers = template.get("spec", {}).get("containers", ())
    if len(sets) != 1 or any(each["name"] not in names or "resources" in each for each in containers):
        raise NoPlace(
            "only a Deployment at rest can have changed long ago, and not in its containers or sizes"
        )
    amend(cluster, kinds.DEPLOYMENT, workload, {"spec": {"template": template}})
    amend(cluster, kinds.REPLICA_SET, sets[0], {"spec": {"template": template}})
    for run in cluster.seated(component):
        amend(cluster, kinds.POD, run.pod, template)
        specs = {each["name"]: each for each in run.pod["spec"]["containers"]}
        for container in run.containers:
            container.spec = specs.get(container.name, container.spec)


def amend_history(cluster: Cluster, workload: Object, image: str, cause: str) -> None:
    """The revision that brought an image gives this as its cause."""
    patch, revision = {"metadata": {"annotations": {CHANGE_CAUSE: cause}}}, revision_of(workload)
    sets = sorted(cluster.store.owned(workload, kinds.REPLICA_SET), key=revision_of)
    for each in sets:
        if any(own["image"] == image for own in each["spec"]["template"]["spec"]["containers"]):
            amend(cluster, kinds.REPLICA_SET, each, patch)
            if revision_of(each) == revision:
                amend(cluster, kinds.DEPLOYMENT, workload, patch)
            return


def reread(cluster: Cluster, component: Component) -> None:
    """Its processes are as if they had started with the image, the settings and the files of today."""
    for run in cluster.seated(component):
        container = run.application
        if container and container.listening and (image := look_up(cluster, container.spec["image"])):
            run.volumes = container.first_volumes = volumes_of(cluster, run)
            container.process = long_running(cluster, run, container, image)
            processes.changed(cluster, run, container)


def let_start(cluster: Cluster) -> None:
    """Give controllers and kubelets a few minutes at an earlier time, in which the physics stands still."""
    until_s = cluster.now_s + STARTED_WITHIN_S
    loop.settle(cluster)
    while (due_s := cluster.agenda.next_s()) < until_s:
        cluster.now_s = max(due_s, cluster.now_s)
        cluster.agenda.ring(cluster.now_s)
        loop.settle(cluster)
