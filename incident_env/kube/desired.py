"""A service's workload, read as the spec that the physics and the assisted tasks know it by."""

from incident_env.catalog.vocabulary import Spec
from incident_env.kube.api.kinds import AUTOSCALER, DEPLOYMENT, STATEFUL_SET
from incident_env.kube.api.objects import Object, name_of, namespace_of
from incident_env.kube.cluster import Cluster
from incident_env.kube.kubelet.environment import Missing, environment_of
from incident_env.kube.kubelet.processes import size_of
from incident_env.kube.software.launching import component_in
from incident_env.kube.software.registry import release_of
from incident_env.kube.software.settings import config_of
from incident_env.world.system import Component


def workload_named(cluster: Cluster, component: Component) -> Object | None:
    key = cluster.site.packages[component].namespace, cluster.applications[component.index].workload
    return cluster.store.get(DEPLOYMENT, key) or cluster.store.get(STATEFUL_SET, key)


def component_run_by(cluster: Cluster, workload: Object) -> Component | None:
    """By its name, or else by its image."""
    component = cluster.scene.system.components.get(name_of(workload))
    if component and cluster.site.packages[component].namespace == namespace_of(workload):
        return component
    template = workload["spec"]["template"]
    return next(
        filter(None, (component_in(cluster, template, each) for each in template["spec"]["containers"])), None
    )


def own_container(cluster: Cluster, component: Component, template: Object) -> Object:
    containers: list[Object] = template["spec"]["containers"]
    return next(
        (each for each in containers if component_in(cluster, template, each) is component), containers[0]
    )


def desired_spec(cluster: Cluster, component: Component) -> dict[Spec, float]:
    """A config that the physics does not know is left out."""
    if not (workload := workload_named(cluster, component)):
        return {Spec.REPLICAS: 0.0}
    container = own_container(cluster, component, workload["spec"]["template"])
    spec = dict(zip((Spec.CPU_CORES, Spec.MEMORY_MB), size_of(component, container), strict=True))
    spec[Spec.REVISION] = release_of(cluster, component, container["image"])
    try:
        config = config_of(
            cluster.applications[component.index], environment_of(cluster, namespace_of(workload), container)
        )
    except Missing:
        config = None
    return (
        spec
        | {Spec.REPLICAS: workload["spec"]["replicas"]}
        | ({} if config is None else {Spec.CONFIG: config})
    )


def autoscaler_of(cluster: Cluster, component: Component) -> Object | None:
    scalers = cluster.store.within(AUTOSCALER, cluster.site.packages[component].namespace)
    return next((each for each in scalers if each["spec"]["scaleTargetRef"]["name"] == component.name), None)


def push_spec(cluster: Cluster, index: int) -> None:
    for field, value in desired_spec(cluster, cluster.scene.system.by_index[index]).items():
        cluster.physics.set_spec(index, field, value)
