"""What an assisted task lets an agent give a service. More would drown faults, and less would stop it."""

from collections.abc import Iterator

from incident_env.catalog.vocabulary import Spec
from incident_env.engine.harm import cannot_ship
from incident_env.kube.api import kinds
from incident_env.kube.api.kinds import Kind
from incident_env.kube.api.objects import Object, annotations_of, controller_of, dig, labels_of, namespace_of
from incident_env.kube.api.quantities import cpu_text, memory_text
from incident_env.kube.api.selectors import selects
from incident_env.kube.api.status import Forbidden
from incident_env.kube.cluster import Cluster
from incident_env.kube.desired import component_run_by, own_container
from incident_env.kube.kubelet.processes import size_of
from incident_env.kube.server.admission.quotas import OF_WORKLOAD
from incident_env.kube.server.support import POD_SPECS
from incident_env.kube.software.launching import component_in
from incident_env.kube.software.registry import release_of
from incident_env.rules.moves import MAX_REPLICAS
from incident_env.rules.table import QUOTA
from incident_env.world.system import Component

SMALLEST, LARGEST = 0.5, 2.0  # a container's limits, over its usual ones
MEMORY_ROOM = 1.4  # nor may its memory limit be less than this, over what it usually needs

_SLACK = 1e-6


def quotas_of(cluster: Cluster) -> Iterator[tuple[Kind, Object]]:
    """They show what `keep_to_quota` allows. A finalizer keeps each, since deleting it would lift nothing."""
    for component, package in cluster.site.packages.items():
        pods, cores = _hard(cluster, component)
        metadata = {
            "name": component.name,
            "namespace": package.namespace,
            "annotations": {OF_WORKLOAD: component.name},
            "finalizers": ["policy.platform.example/protection"],
        }
        yield (
            kinds.QUOTA,
            {"metadata": metadata, "spec": {"hard": {"limits.cpu": cpu_text(cores), "pods": str(pods)}}},
        )


def most_replicas(cluster: Cluster, workload: Object) -> int:
    """The quota is on cores too, so larger pods leave room for fewer."""
    if not (component := component_run_by(cluster, workload)):
        return MAX_REPLICAS
    pods, all_cores = _hard(cluster, component)
    cores, _ = size_of(component, own_container(cluster, component, workload["spec"]["template"]))
    return min(pods, int(all_cores / cores + _SLACK))


def keep_to_quota(cluster: Cluster, kind: Kind, whole: Object) -> None:
    """It is called before the object has been validated."""
    if kind is kinds.AUTOSCALER and dig(whole, "spec", "scaleTargetRef", "kind") == kinds.REPLICA_SET.name:
        raise Forbidden("this site scales a service only through its Deployment")
    old = cluster.store.get(kind, (namespace_of(whole), whole["metadata"].get("name", "")))
    if kind is kinds.QUOTA and any(OF_WORKLOAD in annotations_of(each) for each in (old or whole, whole)):
        raise Forbidden("this site's quotas cannot be changed")
    if kind not in POD_SPECS:
        return
    if old and controller_of(old) and (components := _components_in(cluster, kind, old)):
        if _essence(cluster, old) != _essence(cluster, whole):
            raise Forbidden(f"this site changes {components[0].name} only through its Deployment")
        return
    if any("kubectl" in each.get("image", "") for each in _containers(kind, whole)):
        raise Forbidden("this site runs no pod that calls the API server")
    for component in _components_in(cluster, kind, whole):
        if (
            kind is not kinds.DEPLOYMENT
            or whole["metadata"].get("name") != component.name
            or namespace_of(whole) != cluster.site.packages[component].namespace
        ):
            raise Forbidden(
                f"this site runs the image of {component.name} only in the Deployment of that name"
            )
        _check_deployment(cluster, component, whole)


def _template(kind: Kind, whole: Object) -> Object:
    template: Object = dig(whole, *POD_SPECS[kind].split(".")[:-1], default={})
    return template


def _containers(kind: Kind, whole: Object) -> list[Object]:
    spec = _template(kind, whole).get("spec", {})
    return [*spec.get("initContainers", ()), *spec.get("containers", ())]


def _components_in(cluster: Cluster, kind: Kind, whole: Object) -> list[Component]:
    found = (component_in(cluster, _template(kind, whole), each) for each in _containers(kind, whole))
    return [each for each in found if each]


def _essence(cluster: Cluster, whole: Object) -> tuple[object, ...]:
    """What keeps a pod or a ReplicaSet with its owner, and what it runs."""
    owner = controller_of(whole) or {}
    kind = kinds.BY_NAME.get(owner.get("kind", ""))
    holder = cluster.store.get(kind, (namespace_of(whole), owner.get("name", ""))) if kind else None
    is_held = bool(holder) and selects(dig(holder, "spec", "selector"), labels_of(whole))
    return whole.get("spec"), owner, is_held


def _check_deployment(cluster: Cluster, component: Component, deployment: Object) -> None:
    container, usual = own_container(cluster, component, deployment["spec"]["template"]), component.spec
    cores, memory_mb = size_of(component, container)
    least_mb = min(round(usual.memory_mb * max(SMALLEST, MEMORY_ROOM * usual.memory_used)), usual.memory_mb)
    for name, text, limit, least, most in (
        ("cpu", cpu_text, cores, SMALLEST * usual.cpu, LARGEST * usual.cpu),
        ("memory", memory_text, memory_mb, least_mb, LARGEST * usual.memory_mb),
    ):
        if not least * (1 - _SLACK) <= limit <= most * (1 + _SLACK):
            bound, allowed = ("maximum", most) if limit > most else ("minimum", least)
            raise Forbidden(
                f"{bound} {name} usage per Container is {text(allowed)}, but limit is {text(limit)}"
            )
    if (replicas := deployment["spec"]["replicas"]) > most_replicas(cluster, deployment):
        pods, all_cores = _hard(cluster, component)
        raise Forbidden(
            f"exceeded quota: {component.name}, requested: limits.cpu={cpu_text(replicas * cores)},"
            f"pods={replicas}, limited: limits.cpu={cpu_text(all_cores)},pods={pods}"
        )
    is_other = release_of(cluster, component, container["image"]) != cluster.scene.service(
        component, "spec", Spec.REVISION
    )
    if is_other and cannot_ship(cluster.scene.wiring, component.index):
        raise Forbidden(f"{usual.deployed_by} failed to ship the release")


def _hard(cluster: Cluster, component: Component) -> tuple[int, float]:
    """Pods, and the sum of their CPU limits."""
    pods = round(QUOTA * cluster.scene.service(component, "usual_replicas"))
    return pods, pods * component.spec.cpu
