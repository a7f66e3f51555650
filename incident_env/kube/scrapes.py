"""The moments at which kube-state-metrics is scraped: the end of each tick."""

from incident_env.engine.state import TICK_S
from incident_env.kube.api.kinds import NODE, QUOTA, Kind
from incident_env.kube.api.objects import Object, key_of
from incident_env.kube.api.times import unix_s
from incident_env.kube.cluster import Cluster
from incident_env.kube.controllers.nodes import node_status
from incident_env.kube.server.admission.quotas import status_of
from incident_env.kube.state.tracks import TRACKED


def begin_tracks(cluster: Cluster) -> None:
    """The objects of a new cluster have been as they are since they were made."""
    for kind in TRACKED:
        for each in cluster.store.every(kind):
            created_s = unix_s(each["metadata"]["creationTimestamp"]) - cluster.scene.start_unix_s
            whole = _with_status(cluster, kind, each)
            cluster.tracks.of[kind][key_of(each)] = ((int(created_s // TICK_S) + 1, whole),)


def scrape(cluster: Cluster) -> None:
    """Whatever happens after it belongs to the next one, so a sample never changes once it can be read."""
    if cluster.is_unscraped:
        tracks = cluster.tracks
        for quota in cluster.store.every(QUOTA):
            key, whole = key_of(quota), _with_status(cluster, QUOTA, quota)
            if whole != tracks.of[QUOTA][key][-1][1]:
                tracks.note(QUOTA, key, cluster.scene.tick, whole)
        for node in cluster.store.within(NODE):  # Its conditions change only when its taints do.
            tick, noted = tracks.of[NODE]["", node["metadata"]["name"]][-1]
            if noted is node:
                tracks.note(NODE, key_of(node), tick, _with_status(cluster, NODE, node))
    cluster.scraped_tick, cluster.is_unscraped = cluster.scene.tick, False


def _with_status(cluster: Cluster, kind: Kind, whole: Object) -> Object:
    """That of a node or a quota is not stored, so no write has noted it."""
    if kind is NODE:
        return whole | {"status": node_status(cluster, whole)}
    return whole | {"status": status_of(cluster, whole)} if kind is QUOTA else whole
