"""Events. One that happens again is counted, and all are forgotten after an hour."""

from incident_env.kube.api.kinds import EVENT
from incident_env.kube.api.objects import Object
from incident_env.kube.cluster import Cluster

KEPT_S = 3600.0
MAX_EVENTS = 10_000  # Controllers that have been set against each other would write without end.
MAX_MESSAGE_CHARACTERS = 1024

_SWEPT_EVERY_S = 600.0


class Recorder:
    """The events of one of Kubernetes' components."""

    def __init__(self, component: str) -> None:
        self._component = component

    def normal(self, cluster: Cluster, about: Object, reason: str, message: str, part: str = "") -> None:
        """`part` is the path of the container that it is about."""
        self._record(cluster, about, "Normal", reason, message, part, 1)

    def warning(
        self, cluster: Cluster, about: Object, reason: str, message: str, part: str = "", times: int = 1
    ) -> None:
        self._record(cluster, about, "Warning", reason, message, part, times)

    def _record(
        self, cluster: Cluster, about: Object, level: str, reason: str, message: str, part: str, times: int
    ) -> None:
        metadata, now, message = about["metadata"], cluster.stamp(), message[:MAX_MESSAGE_CHARACTERS]
        namespace = metadata.get("namespace", "default")
        sameness = EVENT, metadata["uid"], reason, part, message
        if (name := cluster.notes.get(sameness)) and (earlier := cluster.store.get(EVENT, (namespace, name))):
            again = {**earlier, "count": earlier.get("count", 0) + times, "lastTimestamp": now}
            cluster.store.put(EVENT, again, cluster.next_version(), status_only=True)
            return
        # Its name ends in its time in nanoseconds, by which those of one second are put in order.
        moment = (
            int(cluster.scene.start_unix_s + cluster.now_s) * 10**9 + cluster.next_version() % 10**5 * 9973
        )
        name = cluster.notes[sameness] = f"{metadata['name']}.{moment:x}"
        involved = {"apiVersion": about["apiVersion"], "kind": about["kind"], "name": metadata["name"]}
        if "namespace" in metadata:
            involved["namespace"] = namespace
        involved["uid"] = metadata["uid"]
        if part:
            involved["fieldPath"] = part
        source = {"component": self._component}
        if self._component == "kubelet":
            source["host"] = about["spec"].get("nodeName", metadata["name"])
        event = {
            "apiVersion": "v1",
            "kind": "Event",
            "metadata": {
                "name": name,
                "namespace": namespace,
                "uid": cluster.new_uid(),
                "creationTimestamp": now,
            },
            "involvedObject": involved,
            "type": level,
            "reason": reason,
            "message": message,
            "count": times,
            "firstTimestamp": now,
            "lastTimestamp": now,
            "source": source,
            "reportingComponent": self._component,
            "reportingInstance": source.get("host", ""),
        }
        cluster.put(EVENT, event)
        cluster.agenda.at(cluster.now_s + KEPT_S, _sweep)
        if len(cluster.store.born) - cluster.store.size > MAX_EVENTS:
            for each in sorted(cluster.store.every(EVENT), key=_last_seen)[: MAX_EVENTS // 4]:
                _forget(cluster, each)


def _last_seen(event: Object) -> str:
    return str(event.get("lastTimestamp") or event["metadata"]["creationTimestamp"])


def _forget(cluster: Cluster, event: Object) -> None:
    cluster.remove(EVENT, event)
    about = event.get("involvedObject", {})
    sameness = EVENT, about.get("uid"), event.get("reason"), about.get("fieldPath", ""), event.get("message")
    cluster.notes.pop(sameness, None)


def _sweep(cluster: Cluster, _: None) -> None:
    oldest, events = cluster.stamp(cluster.now_s - KEPT_S), cluster.store.every(EVENT)
    for event in events:
        if _last_seen(event) <= oldest:
            _forget(cluster, event)
    if events:
        cluster.agenda.at(cluster.now_s + _SWEPT_EVERY_S, _sweep)
