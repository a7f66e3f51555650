"""Puts a user's objects into a cluster that is being founded."""

from collections.abc import Iterable, Iterator

from incident_env.catalog.vocabulary import Spec
from incident_env.kube.api import kinds
from incident_env.kube.api.kinds import Kind
from incident_env.kube.api.objects import (
    Object,
    key_of,
    labels_of,
    namespace_of,
    with_metadata,
    with_spec,
)
from incident_env.kube.api.quantities import MIB
from incident_env.kube.cluster import Cluster
from incident_env.kube.controllers.volumes import claims_of
from incident_env.kube.desired import push_spec
from incident_env.kube.server.admission.defaults import with_ingress_class
from incident_env.kube.site import front
from incident_env.kube.site.installing import (
    Resident,
    Rollout,
    install,
    install_claim,
    install_workload,
    write_status,
)
from incident_env.kube.site.services import adopt
from incident_env.kube.site.written.plan import plan_of
from incident_env.kube.site.written.software import adopt_software
from incident_env.kube.state.needs import needs_of
from incident_env.world.packaging import Package
from incident_env.world.pods import CLUSTER_FOUNDED_S, PodState, founded_s, pod_address
from incident_env.world.system import Component


def take_plan(cluster: Cluster) -> None:
    """Users come by the hosts and the paths of the topology's own Ingresses."""
    if cluster.ingress and cluster.scene.system.objects:
        cluster.written = plan_of(cluster.scene.system).written
        cluster.fronts = {
            **cluster.fronts,
            **{
                call: (entrance.host, entrance.path)
                for gateway, entrance in cluster.written.entrances.items()
                for call in cluster.ingress.dependencies[gateway]
            },
        }


def with_own_requests(cluster: Cluster, component: Component) -> Package:
    """Its sidecars need room on a node too."""
    package = cluster.site.packages[component]
    if not (own := cluster.written.services.get(component)):
        return package
    needs = needs_of(own.template["spec"])
    sizes = {**needs.limits, **needs.requests}
    return package._replace(
        cpu_request=sizes.get("cpu", 0) / 1000, memory_request_mb=sizes.get("memory", 0) / 1000 / MIB
    )


def still_wanted(cluster: Cluster, furniture: Iterable[tuple[Kind, Object]]) -> Iterator[tuple[Kind, Object]]:
    """The user's own objects come first, and their entry points have their Ingresses."""
    own = {(kind, key_of(whole)) for kind, whole in cluster.written.objects}
    for gateway in cluster.written.entrances:
        namespace = cluster.site.packages[gateway].namespace
        own |= {
            (kinds.INGRESS, (namespace, gateway.name)),
            (kinds.SECRET, (namespace, f"{gateway.name}-tls")),
        }
    for kind, whole in furniture:
        if (kind, key_of(whole)) not in own:
            yield kind, whole


def install_written(cluster: Cluster) -> None:
    """All but the workloads and their claims."""
    if not cluster.scene.system.objects or not cluster.ingress:
        return
    store, objects = cluster.store, cluster.written.objects
    _label_nodes(cluster)
    hosts: dict[tuple[str, str], list[str]] = {}
    for ingress in (whole for kind, whole in objects if kind is kinds.INGRESS):
        for each in ingress["spec"].get("tls", ()):
            hosts.setdefault((namespace_of(ingress), each.get("secretName", "")), []).extend(
                each.get("hosts", ())
            )
    for kind, whole in objects:
        if kind.namespaced and not store.get(kinds.NAMESPACE, ("", name := namespace_of(whole))):
            namespace = {"metadata": {"name": name, "labels": {"kubernetes.io/metadata.name": name}}}
            install(cluster, kinds.NAMESPACE, namespace, CLUSTER_FOUNDED_S)
        if kind is kinds.SECRET and (names := hosts.get(key_of(whole))):
            whole = whole | {
                "data": whole.get("data", {}) | front.tls_data(cluster, tuple(names), front.ISSUER, 60)
            }
        if store.get(kind, key_of(whole)):
            if kind in (
                kinds.NAMESPACE,
                kinds.SERVICE_ACCOUNT,
            ):  # The platform's roles and classes stay as they are.
                _amend(cluster, kind, whole)
        elif kind is not kinds.CLAIM:
            install(
                cluster,
                kind,
                with_ingress_class(cluster, whole) if kind is kinds.INGRESS else whole,
                CLUSTER_FOUNDED_S,
            )
    adopt_software(cluster)


def _label_nodes(cluster: Cluster) -> None:
    for machine in list(cluster.machines.values())[1:] if cluster.written.node_labels else ():
        labels = {**labels_of(machine.registration), **cluster.written.node_labels}
        machine.registration = with_metadata(machine.registration, labels=labels)
        _amend(cluster, kinds.NODE, machine.registration)


def _amend(cluster: Cluster, kind: Kind, whole: Object) -> None:
    old = cluster.store.get(kind, key_of(whole)) or {}
    marks = {
        field: old["metadata"].get(field, {}) | whole["metadata"].get(field, {})
        for field in ("labels", "annotations")
    }
    cluster.put(kind, with_metadata(whole | old, **marks), int(old["metadata"]["resourceVersion"]))


def install_own_services(cluster: Cluster, residents: dict[Component, list[PodState]]) -> None:
    """Each has one revision, and the pods that the scene has given it."""
    claims = {key_of(whole): whole for kind, whole in cluster.written.objects if kind is kinds.CLAIM}
    for component, own in cluster.written.services.items():
        states, created_s = residents[component], founded_s(cluster.scene, component)
        cluster.physics.set_spec(component.index, Spec.AUTOSCALE_CPU, 0.0)
        if not states:
            continue
        namespace = namespace_of(own.workload)
        for name in claims_of(own.template["spec"]):
            if claim := claims.pop((namespace, name), None):
                install_claim(cluster, claim, states[0].pod.node, created_s)
        pods = [Resident(pod.node, pod.created_s, pod.name, pod_address(pod)) for pod, *_ in states]
        rollout = Rollout(own.template, min(each.created_s for each in pods), pods, states[0].pod.template)
        runs = install_workload(
            cluster, own.kind, with_spec(own.workload, replicas=len(pods)), created_s, [rollout]
        )
        for run, state in zip(runs, states, strict=True):
            adopt(cluster, run, state)
        write_status(cluster, own.kind, cluster.store.get(own.kind, key_of(own.workload)) or {}, rollout.at_s)
        push_spec(cluster, component.index)
        for name in claims_of(runs[0].pod["spec"])[:1] if component.spec.kind == "database" else ():
            volume = (cluster.store.get(kinds.CLAIM, (namespace, name)) or {})["spec"]["volumeName"]
            cluster.datastores[component.index] = cluster.datastores[component.index]._replace(volume=volume)
        for store in (each for each in component.dependencies if each not in cluster.written.services):
            key = cluster.site.packages[store].namespace, f"{store.name}-clients"
            if policy := cluster.store.get(kinds.NETWORK_POLICY, key):  # It knows clients by labels of ours.
                cluster.remove(kinds.NETWORK_POLICY, policy)
    for claim in claims.values():
        install_claim(cluster, claim, list(cluster.machines)[-1], CLUSTER_FOUNDED_S)
