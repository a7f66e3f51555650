"""The objects through which an assisted task's site takes the remedies that change no workload.

Each service has a Secret with its identity, each database a claim, and a Service may say how much to shed.
"""

import math
import re

from incident_env.catalog.conditions import Condition
from incident_env.catalog.vocabulary import Spec
from incident_env.engine.frames import GroupFrame
from incident_env.engine.state import TICK_S
from incident_env.engine.tables import array
from incident_env.kube.api import kinds
from incident_env.kube.api.kinds import Kind
from incident_env.kube.api.objects import Key, Object, annotations_of, dig, key_of
from incident_env.kube.api.quantities import amount
from incident_env.kube.api.status import Forbidden
from incident_env.kube.cluster import Cluster
from incident_env.kube.network.certificates import Certificate, certificate_pem, encoded, key_pem
from incident_env.world.names import mark
from incident_env.world.system import Component

SHED = "traffic.platform.example/shed-percent"
MANAGED_KAFKA = "kafka.platform.example:9092"  # It has the queues that no broker of the system has.
DISK_GIB, MOST_DOUBLINGS = 100, 16

_ISSUER, _SUFFIX = "workload-identity-ca", "-identity"
_RENEWAL = {"identity.platform.example/renewal": "Delete this Secret to have it issued again."}
_PERCENT = re.compile(r"[0-9]{1,2}(\.[0-9]{1,9})?")
_DAY_S, _GOOD_FOR_DAYS = 86_400, 90


def key_for(cluster: Cluster, component: Component, kind: Kind) -> Key:
    """Of its Secret, its claim or its Service."""
    return cluster.site.packages[component].namespace, component.name + _SUFFIX * (kind is kinds.SECRET)


def reads_managed_kafka(component: Component) -> bool:
    return component.spec.kind == "consumer" and all(each.spec.kind != "broker" for each in component.clients)


def fails_handshakes(frame: GroupFrame) -> bool:
    """Whether a pod does so with its usual callers, and not only with a few strays."""
    return bool(frame.ready and frame.refused and frame.conditions >> Condition.HANDSHAKE & 1) and (
        frame.shares[Condition.HANDSHAKE] > 0.1
    )


def certificate_of(cluster: Cluster, component: Component, *, expired: bool) -> Certificate:
    """An expired one ran out when handshakes began to fail."""
    scene, (namespace, name) = cluster.scene, key_for(cluster, component, kinds.SERVICE)
    issues = 0 if expired else scene.service(component, "spec", Spec.CREDENTIAL)
    bits = mark(scene.key, f"{name} identity {issues}")
    if expired:
        frames = array(scene.history.frames.groups)[: scene.tick + 1, scene.groups(component)]
        failing = (frames["conditions"] >> Condition.HANDSHAKE & 1) * frames["ready"] * frames["refused"]
        ends_s = TICK_S * (float(failing.any(axis=1).argmax()) - 1)
    elif issues:
        ends_s = scene.service(component, "edited_s", Spec.CREDENTIAL) + _GOOD_FOR_DAYS * _DAY_S
    else:
        ends_s = 10 * _DAY_S + bits % (70 * _DAY_S)
    not_after = int(scene.start_unix_s + ends_s)
    names = f"{name}.{namespace}.svc", name, f"{name}.{namespace}", f"{name}.{namespace}.svc.cluster.local"
    return Certificate(names, _ISSUER, not_after - _GOOD_FOR_DAYS * _DAY_S, not_after, f"{bits:030x}")


def identity_secret(cluster: Cluster, component: Component, certificate: Certificate) -> Object:
    """With the certificate that the service presents, and the token with which it calls others."""
    namespace, name = key_for(cluster, component, kinds.SECRET)
    labels = {cluster.site.conventions.selector: component.name}
    data = {
        "tls.crt": certificate_pem(certificate),
        "tls.key": key_pem(certificate.key),
        "token": f"{mark(cluster.scene.key, certificate.key):016x}",
    }
    return {
        "metadata": {"name": name, "namespace": namespace, "labels": labels, "annotations": _RENEWAL},
        "type": "kubernetes.io/tls",
        "data": {key: encoded(text) for key, text in data.items()},
    }


def claim_of(cluster: Cluster, database: Component) -> Object:
    """Its storage is shared between the nodes, so a new pod can start while the old one serves."""
    namespace, name = key_for(cluster, database, kinds.CLAIM)
    doublings = min(int(cluster.scene.service(database, "spec", Spec.DISK)), MOST_DOUBLINGS)
    labels = {cluster.site.conventions.selector: name}
    spec = {
        "accessModes": ["ReadWriteMany"],
        "resources": {"requests": {"storage": f"{DISK_GIB << doublings}Gi"}},
        "volumeMode": "Filesystem",
    }
    return {"metadata": {"name": name, "namespace": namespace, "labels": labels}, "spec": spec}


def shed_annotation(share: float) -> dict[str, str | None]:
    return {SHED: f"{min(100 * share, 99.99):.4g}" if share else None}


def check_controls(cluster: Cluster, kind: Kind, whole: Object) -> None:
    """A house rule."""
    if kind is kinds.SERVICE and not _PERCENT.fullmatch(annotations_of(whole).get(SHED, "0")):
        raise Forbidden(f"{SHED} must be a number from 0 to 99")
    if kind is kinds.CLAIM and _doublings(whole) > MOST_DOUBLINGS:
        raise Forbidden(f"a volume may hold at most {DISK_GIB << MOST_DOUBLINGS}Gi")


def asked_for(
    cluster: Cluster, kind: Kind, old: Object | None, new: Object | None
) -> tuple[Component, Spec, float] | None:
    """The field of a service's spec that a client's write sets, if it is a write to one of these objects."""
    key = key_of(new or old or {})
    component = cluster.scene.system.components.get(key[1].removesuffix(_SUFFIX * (kind is kinds.SECRET)))
    if not component or key != key_for(cluster, component, kind):
        return None
    if kind is kinds.SECRET and old and old.get("data") != dig(new, "data"):
        return component, Spec.CREDENTIAL, cluster.scene.service(component, "spec", Spec.CREDENTIAL) + 1
    if kind is kinds.CLAIM and old and new and component.spec.kind == "database":
        return (component, Spec.DISK, _doublings(new)) if _doublings(new) > _doublings(old) else None
    if kind is kinds.SERVICE and _shed_share(old) != _shed_share(new):
        return component, Spec.SHED, _shed_share(new)
    return None


def _shed_share(service: Object | None) -> float:
    return float(annotations_of(service).get(SHED, "0")) / 100 if service else 0.0


def _doublings(claim: Object) -> int:
    """Disks come in sizes that double, and a claim gets the first that is large enough."""
    size = amount(dig(claim, "spec", "resources", "requests", "storage", default=0))
    return math.ceil(math.log2(max(size / (DISK_GIB * 2**30), 1.0)))
