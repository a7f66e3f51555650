"""Changing what is inside a store, a pod or a machine, so that the physics hears of it."""

from incident_env.catalog.vocabulary import Lever, Spec
from incident_env.engine.state import NONE, TICK_S
from incident_env.kube.cluster import Cluster, Disturbance
from incident_env.kube.state.machines import Machine
from incident_env.kube.state.runs import PodRun
from incident_env.kube.state.software import Datastore, Offset, Tampering
from incident_env.world.inputs import Pull
from incident_env.world.system import Component


def set_datastore(cluster: Cluster, component: Component, store: Datastore) -> None:
    cluster.datastores[component.index] = store
    cluster.disturbances.append(Disturbance(component, None))
    pulls = (
        Pull(lever, size, component.index, NONE, each.since_s)
        for each in store.sessions
        for lever, size in each.levers
    )
    cluster.set_pulls((Datastore, component.index), tuple(pulls))
    unsettle_service(cluster, component)


def set_offset(cluster: Cluster, consumer: Component, offset: Offset) -> None:
    cluster.offsets[consumer.index] = offset
    cluster.disturbances.append(Disturbance(consumer, Spec.OFFSET))
    pulls = (Pull(Lever(lever), size, consumer.index, NONE, cluster.now_s) for lever, size in offset.poison)
    cluster.set_pulls((Offset, consumer.index), tuple(pulls))


def set_tampering(cluster: Cluster, place: PodRun | Machine, tampering: Tampering) -> None:
    place.tampering = tampering
    if isinstance(place, PodRun) and place.component:
        cluster.disturbances.append(Disturbance(place.component, None))
    cluster.unsettle()


def empty_cache(cluster: Cluster, cache: Component) -> None:
    """It has no entries for one tick, and then fills again."""
    cluster.disturbances.append(Disturbance(cache, Spec.CONTENTS))
    cluster.set_pulls((empty_cache, cache.index), (Pull(Lever.FLUSH, 1.0, cache.index, NONE, cluster.now_s),))
    cluster.agenda.at(cluster.now_s + TICK_S, _let_refill, cache.index)


def _let_refill(cluster: Cluster, index: int) -> None:
    cluster.set_pulls((empty_cache, index), ())


def unsettle_service(cluster: Cluster, component: Component) -> None:
    """Its own calls have to be routed again, and so have those that are made to it."""
    cluster.stale[component.index] = None
    for client in component.clients:
        cluster.stale[client.index, component.index] = None
    for consumer in component.dependencies if component.spec.kind == "broker" else ():
        cluster.stale[consumer.index] = None
