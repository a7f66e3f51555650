"""The moments at which kube-state-metrics is scraped: the end of each tick."""

from incident_env.engine.state import TICK_S
from incident_env.kube.api.kinds import QUOTA
from incident_env.kube.api.objects import Object, key_of
from incident_env.kube.api.times import unix_s
from incident_env.kube.cluster import Cluster
from incident_env.kube.server.admission.quotas import status_of
from incident_env.kube.state.tracks import TRACKED


def begin_tracks(cluster: Cluster) -> None:
    """The objects of a new cluster have been as they are since they were made."""
    for kind in TRACKED:
        for each in cluster.store.every(kind):
            created_s = unix_s(each["metadata"]["creationTimestamp"]) - cluster.scene.start_unix_s
            whole = _with_use(cluster, each) if kind is QUOTA else each
            cluster.tracks.of[kind][key_of(each)] = ((int(created_s // TICK_S) + 1, whole),)


def scrape(cluster: Cluster) -> None:
    """Whatever happens after it belongs to the next one, so a sample never changes once it can be read."""
    if cluster.scraped_version != cluster.store.version:
        for quota in cluster.store.every(QUOTA):  # Its use is not stored, so no write has noted it.
            key, whole = key_of(quota), _with_use(cluster, quota)
            if whole != cluster.tracks.of[QUOTA][key][-1][1]:
                cluster.tracks.note(QUOTA, key, cluster.scene.tick, whole)
    cluster.scraped_tick, cluster.scraped_version = cluster.scene.tick, cluster.store.version


def _with_use(cluster: Cluster, quota: Object) -> Object:
    return quota | {"status": status_of(cluster, quota)}
