"""The site's delivery tool. It holds objects to what was last delivered, and so can undo a repair."""

from collections.abc import Iterator, Mapping
from contextlib import suppress

from incident_env.kube import loop
from incident_env.kube.api import kinds
from incident_env.kube.api.decoding import decoded
from incident_env.kube.api.defaults import defaulted
from incident_env.kube.api.kinds import Kind
from incident_env.kube.api.objects import Key, Object, annotations_of, dig, key_of, with_metadata
from incident_env.kube.api.status import ApiError
from incident_env.kube.cluster import Cluster
from incident_env.kube.connection import Connection
from incident_env.kube.events import Recorder
from incident_env.kube.server.access import ADMINISTRATORS, User
from incident_env.kube.site.installing import Resident, Rollout, install, install_workload, write_status
from incident_env.kube.software.registry import publish
from incident_env.kube.state.runs import ContainerRun, Line
from incident_env.kube.state.software import Image, Role
from incident_env.world.pods import CLUSTER_FOUNDED_S

NAMESPACE, NAME, SELF_HEAL = "delivery", "config-sync", "selfHeal"
TOOL_NAMESPACES = ("analytics", "node-agents")  # for what other teams run
PAUSED = "delivery.example/paused"
EVERY_S = 420.0
KEPT_LINES = 200
SHOW = f"kubectl -n {NAMESPACE} get configmap {NAME} -o yaml"
STOP_HEALING = f"""kubectl -n {NAMESPACE} patch configmap {NAME} -p '{{"data":{{"{SELF_HEAL}":"false"}}}}'"""

_IMAGE = "ghcr.io/platform/config-sync:v1.14.2"
_HELD = (
    *kinds.WORKLOADS,
    kinds.CRON_JOB,
    kinds.CONFIG_MAP,
    kinds.SERVICE,
    kinds.NETWORK_POLICY,
    kinds.INGRESS,
)
_EVENTS, _USER = Recorder(NAME), User(NAME, (ADMINISTRATORS,), NAME)

_Delivered = Mapping[tuple[Kind, Key], Object]


def install_delivery(cluster: Cluster, *, self_heal: bool) -> None:
    for name in (NAMESPACE, *TOOL_NAMESPACES):
        labels = {"kubernetes.io/metadata.name": name}
        install(cluster, kinds.NAMESPACE, {"metadata": {"name": name, "labels": labels}}, CLUSTER_FOUNDED_S)
    publish(cluster, _IMAGE, Image(Role.SERVER, f"/{NAME}", "Compare objects with the repository"))
    named, labels = {"name": NAME, "namespace": NAMESPACE}, {"app": NAME}
    settings = {
        "namespaces": ",".join((cluster.site.namespace, *TOOL_NAMESPACES)),
        "interval": f"{EVERY_S:.0f}s",
        SELF_HEAL: str(self_heal).lower(),
        "pauseAnnotation": PAUSED,
    }
    install(cluster, kinds.CONFIG_MAP, {"metadata": named, "data": settings}, CLUSTER_FOUNDED_S)
    template = {"metadata": {"labels": labels}, "spec": {"containers": [{"name": "sync", "image": _IMAGE}]}}
    written = {"metadata": named, "spec": {"selector": {"matchLabels": labels}, "template": template}}
    whole = defaulted(
        kinds.DEPLOYMENT, decoded(kinds.DEPLOYMENT, {"apiVersion": "apps/v1", "kind": "Deployment"} | written)
    )
    pod = Resident(cluster.control_plane, CLUSTER_FOUNDED_S)
    rollout = Rollout(whole["spec"]["template"], CLUSTER_FOUNDED_S, [pod])
    install_workload(cluster, kinds.DEPLOYMENT, whole, CLUSTER_FOUNDED_S, [rollout])
    owner = cluster.store.get(kinds.DEPLOYMENT, (NAMESPACE, NAME)) or {}
    write_status(cluster, kinds.DEPLOYMENT, owner, CLUSTER_FOUNDED_S)
    loop.settle(cluster)


def deliver(cluster: Cluster, next_s: float) -> None:
    """All that has been done so far, the faults too, has come through the repository."""
    namespaces = cluster.site.namespace, *TOOL_NAMESPACES
    cluster.notes[deliver] = {
        (kind, key_of(each)): each
        for kind in _HELD
        for namespace in namespaces
        for each in cluster.store.within(kind, namespace)
    }
    for container in _containers(cluster):
        times_s = (next_s - EVERY_S * turn for turn in range(KEPT_LINES // 10, 0, -1))
        container.lines = tuple(Line(at_s, _summary(cluster, 0)) for at_s in times_s)
    cluster.agenda.at(next_s, _sync)


def _sync(cluster: Cluster, _: None) -> None:
    cluster.agenda.at(cluster.now_s + EVERY_S, _sync)
    if not (containers := [*_containers(cluster)]):
        return
    settings = dig(cluster.store.get(kinds.CONFIG_MAP, (NAMESPACE, NAME)), "data", default={})
    watched, heals = settings.get("namespaces", "").split(","), settings.get(SELF_HEAL) == "true"
    said = []
    for (kind, key), delivered in cluster.notes[deliver].items():
        live = cluster.store.get(kind, key)
        if key[0] in watched and _has_drifted(live, delivered):
            outcome = _restore(cluster, kind, live, delivered) if heals else "left as it is"
            said.append(f"WARN {kind.name} {key[0]}/{key[1]} differs from the repository: {outcome}")
    lines = [Line(cluster.now_s, each) for each in (*said, _summary(cluster, len(said)))]
    containers[0].lines = (*containers[0].lines, *lines)[-KEPT_LINES:]


def _containers(cluster: Cluster) -> Iterator[ContainerRun]:
    for run in cluster.runs_of(cluster.store.within(kinds.POD, NAMESPACE)):
        yield from (each for each in run.containers if each.listening and each.spec["image"] == _IMAGE)


def _summary(cluster: Cluster, drifted: int) -> str:
    return f"INFO compared {len(cluster.notes[deliver])} objects with the repository, {drifted} differ"


def _has_drifted(live: Object | None, delivered: Object) -> bool:
    if live is None:
        return True
    return (
        live is not delivered
        and annotations_of(live).get(PAUSED) != "true"
        and _held(live) != _held(delivered)
    )


def _held(whole: Object) -> Object:
    """A restart is no drift, and the number of pods is left to people and to autoscalers."""
    spec = {key: value for key, value in whole.get("spec", {}).items() if key != "replicas"}
    if "template" in spec:
        spec["template"] = with_metadata(spec["template"], annotations=None)
    return {"spec": spec} if spec else {"data": whole.get("data", {})}


def _restore(cluster: Cluster, kind: Kind, live: Object | None, delivered: Object) -> str:
    client, (namespace, name) = Connection(cluster, _USER), key_of(delivered)
    body = {key: delivered[key] for key in ("apiVersion", "kind", "spec", "data") if key in delivered}
    with suppress(ApiError):
        if live is None:
            labels = delivered["metadata"].get("labels", {})
            restored = client.create(kind, namespace, body | {"metadata": {"name": name, "labels": labels}})
        else:
            if "replicas" in live.get("spec", ()):
                body["spec"] = body["spec"] | {"replicas": live["spec"]["replicas"]}
            restored = client.replace(kind, namespace, name, body | {"metadata": live["metadata"]})
        _EVENTS.normal(cluster, restored, "Synced", "Restored to its state in the repository")
        return "restored"
    return "could not be restored"
