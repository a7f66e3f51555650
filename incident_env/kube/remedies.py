"""A named remedy, as the write that an operator would make."""

from contextlib import suppress

from incident_env.catalog.vocabulary import Spec
from incident_env.kube.api.kinds import CLAIM, DEPLOYMENT, SECRET, SERVICE
from incident_env.kube.api.objects import Object, key_of, with_spec
from incident_env.kube.api.patches import merged
from incident_env.kube.api.status import ApiError
from incident_env.kube.cluster import Cluster
from incident_env.kube.connection import Connection
from incident_env.kube.desired import own_container, workload_named
from incident_env.kube.server.access import ADMINISTRATORS, User
from incident_env.kube.site import controls
from incident_env.kube.site.installing import CHANGE_CAUSE
from incident_env.kube.site.manifests import Manifests, config_name, preference_for
from incident_env.kube.site.services import RESTARTED_AT
from incident_env.world.system import Component

_CONSOLE = User("remedies", (ADMINISTRATORS,), "oncall-console")


def carry_out(cluster: Cluster, component: Component, field: Spec, value: float) -> None:
    """One that the cluster refuses, as a broken webhook might, does nothing."""
    if field is Spec.DISK:  # Each step of it is a doubling.
        for count in range(int(cluster.scene.service(component, "spec", field)), int(value)):
            cluster.physics.set_spec(component.index, field, count + 1)
    elif field > Spec.REPLICAS:
        cluster.physics.set_spec(component.index, field, value)
    client = Connection(cluster, _CONSOLE)
    with suppress(ApiError):
        if field > Spec.REPLICAS:
            _show(client, component, field, value)
        elif workload := workload_named(cluster, component):
            client.patch(
                DEPLOYMENT, *key_of(workload), _patch(cluster, component, workload, field, int(value))
            )
        elif field is Spec.REPLICAS:
            kind, whole = cluster.notes[Manifests, component.index]
            client.create(kind, key_of(whole)[0], with_spec(whole, replicas=int(value)))


def _show(client: Connection, component: Component, field: Spec, value: float) -> None:
    """Bring the object that has a place for the field, if one has, into line with the physics."""
    cluster = client.cluster
    if field is Spec.SHED:
        change = {"metadata": {"annotations": controls.shed_annotation(value)}}
        client.patch(SERVICE, *controls.key_for(cluster, component, SERVICE), change)
    elif field is Spec.DISK:
        change = {"spec": {"resources": controls.claim_of(cluster, component)["spec"]["resources"]}}
        client.patch(CLAIM, *controls.key_for(cluster, component, CLAIM), change)
    elif field is Spec.CREDENTIAL:
        certificate = controls.certificate_of(cluster, component, expired=False)
        secret = controls.identity_secret(cluster, component, certificate)
        if cluster.store.get(SECRET, key := key_of(secret)):
            client.patch(SECRET, *key, {"data": secret["data"]})
        else:
            client.create(SECRET, key[0], secret)


def _patch(cluster: Cluster, component: Component, workload: Object, field: Spec, value: int) -> Object:
    if field is Spec.REPLICAS:
        return {"spec": {"replicas": value}}
    template = workload["spec"]["template"]
    container = {"name": own_container(cluster, component, template)["name"]}
    change: Object = {"metadata": {"annotations": {RESTARTED_AT: cluster.stamp()}}}
    cause = "restart" if field is Spec.PROCESS else "failover"
    if field is Spec.REVISION:
        tag = cluster.applications[component.index].tags[value]
        change, cause = (
            {
                "spec": {
                    "containers": [container | {"image": f"{cluster.site.packages[component].image}:{tag}"}]
                }
            },
            f"release {tag}",
        )
    elif field is Spec.CONFIG:
        source = {"envFrom": [{"configMapRef": {"name": config_name(cluster, component, value)}}]}
        change, cause = {"spec": {"containers": [container | source]}}, "config change"
    elif field is Spec.NODE and "affinity" in template["spec"]:
        change = merged(change, {"spec": {"affinity": preference_for(_other_node(cluster, component))}})
    return {"metadata": {"annotations": {CHANGE_CAUSE: cause}}, "spec": {"template": change}}


def _other_node(cluster: Cluster, component: Component) -> str:
    present = {run.node for run in cluster.seated(component)}
    workers = [each for each in cluster.machines.values() if each.name != cluster.control_plane]
    return min(workers, key=lambda each: (each.name in present, each.last_resort, len(each.pods))).name
