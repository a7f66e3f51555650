"""A Service's endpoints are the pods that its selector matches. Those that are ready get its traffic."""

from operator import itemgetter

from incident_env.kube.api.kinds import ENDPOINT_SLICE, ENDPOINTS, SERVICE, Kind
from incident_env.kube.api.objects import Key, Object, key_of, labels_of, name_of, reference_to, with_metadata
from incident_env.kube.cluster import Cluster
from incident_env.kube.controllers.pods import live
from incident_env.kube.network.policies import port_number
from incident_env.kube.network.routes import SERVICE_NAME, index_slice, slices_of
from incident_env.kube.server import writes
from incident_env.kube.state.runs import PodRun

MANAGED_BY = "endpointslice.kubernetes.io/managed-by"

_OWN, _MIRRORED = "endpointslice-controller.k8s.io", "endpointslicemirroring-controller.k8s.io"
_Ports = tuple[tuple[str, int, str], ...]  # each with its name and its protocol


def reconcile(cluster: Cluster, key: Key) -> None:
    service, listed = live(cluster, SERVICE, key), cluster.store.get(ENDPOINTS, key)
    if not service:
        return
    if service["spec"]["type"] == "LoadBalancer" and not service["status"]["loadBalancer"]:
        address = f"198.51.100.{2 + cluster.luck() % 250}"
        service = cluster.set_status(
            SERVICE, service, {"loadBalancer": {"ingress": [{"ip": address, "ipMode": "VIP"}]}}
        )
    if service["spec"].get("selector") and service["spec"]["type"] != "ExternalName":
        _follow_pods(cluster, service)
    else:  # Without a selector, it is for others to say what its endpoints are. Those that it had stay.
        wanted = [*map(_mirrored, listed.get("subsets", ()))] if listed else []
        _keep_slices(cluster, service, slices_of(cluster, key), wanted, _MIRRORED)


def forget(cluster: Cluster, key: Key) -> None:
    """The Endpoints of a Service that has been deleted go too, whoever wrote them."""
    cluster.notes.pop((_follow_pods, key), None)
    if not cluster.store.get(SERVICE, key) and (listed := cluster.store.get(ENDPOINTS, key)):
        writes.delete(cluster, ENDPOINTS, listed)


def _follow_pods(cluster: Cluster, service: Object) -> None:
    store, key = cluster.store, key_of(service)
    pods = store.pods_selected(key[0], {"matchLabels": service["spec"]["selector"]})
    runs = [run for run in cluster.runs_of(pods) if run.address and not run.is_over]
    given = service, [(run.pod, run.ready, run.is_active) for run in runs]
    listed, slices = store.get(ENDPOINTS, key), slices_of(cluster, key)
    # Its own writes wake it too, and leave it nothing to do.
    if cluster.notes.get((_follow_pods, key)) == (given, listed, slices):
        return
    groups = _by_ports(service, runs)
    labels = {**labels_of(service), "endpoints.kubernetes.io/managed-by": "endpoint-controller"}
    subsets = [subset for group in groups.items() if (subset := _subset(service, *group))]
    body = {"subsets": subsets} if subsets else {}
    listed = _keep(cluster, ENDPOINTS, listed, body, namespace=key[0], name=key[1], labels=labels)
    _keep_slices(
        cluster, service, slices, [_slice(*group) for group in groups.items()] or [_slice((), [])], _OWN
    )
    _keep_slices(cluster, service, slices, [], _MIRRORED)
    cluster.notes[_follow_pods, key] = given, listed, slices_of(cluster, key)


def _by_ports(service: Object, runs: list[PodRun]) -> dict[_Ports, list[Object]]:
    """Their endpoints. A named target port can be another number in each pod, or missing."""
    groups: dict[_Ports, list[Object]] = {}
    for run in runs:
        containers, ports = run.pod["spec"]["containers"], []
        for each in service["spec"].get("ports", ()):
            if number := port_number(containers, each["targetPort"], each["protocol"]):
                ports.append((each.get("name", ""), number, each["protocol"]))
        groups.setdefault(tuple(ports), []).append(_endpoint(service, run))
    return groups


def _endpoint(service: Object, run: PodRun) -> Object:
    spec, (namespace, name), is_active = run.pod["spec"], run.key, run.is_active
    is_ready = (run.ready and is_active) or bool(service["spec"].get("publishNotReadyAddresses"))
    endpoint = {
        "addresses": [run.address],
        "conditions": {"ready": is_ready, "serving": run.ready, "terminating": not is_active},
        "nodeName": run.node,
        "targetRef": {"kind": "Pod", "namespace": namespace, "name": name, "uid": run.pod["metadata"]["uid"]},
    }
    if "hostname" in spec and spec.get("subdomain") == name_of(service):
        endpoint["hostname"] = spec["hostname"]
    return endpoint


def _slice(ports: _Ports, endpoints: list[Object]) -> Object:
    named = [{"name": name, "port": number, "protocol": protocol} for name, number, protocol in ports]
    return {"addressType": "IPv4", "ports": named or None, "endpoints": endpoints or None}


def _subset(service: Object, ports: _Ports, endpoints: list[Object]) -> Object:
    """What Endpoints say of those of one slice. It is empty if they say nothing."""
    subset: Object = {}
    for each in sorted(endpoints, key=itemgetter("addresses")):
        if each["conditions"]["ready"] or not each["conditions"]["terminating"]:
            address = {"ip": each["addresses"][0], **each}
            del address["addresses"], address["conditions"]
            subset.setdefault("addresses" if each["conditions"]["ready"] else "notReadyAddresses", []).append(
                address
            )
    if subset and ports:
        subset["ports"] = [
            ({"name": name} if name else {}) | {"port": number, "protocol": protocol}
            for name, number, protocol in ports
        ]
    return subset if ports or not service["spec"].get("ports") else {}


def _mirrored(subset: Object) -> Object:
    ports = tuple((each.get("name", ""), each["port"], each["protocol"]) for each in subset.get("ports", ()))
    lists = ((subset.get("addresses", ()), True), (subset.get("notReadyAddresses", ()), False))
    endpoints = [
        {"addresses": [each["ip"]], "conditions": {"ready": ready}}
        | {field: value for field, value in each.items() if field != "ip"}
        for own, ready in lists
        for each in own
    ]
    return _slice(ports, endpoints)


def _keep_slices(
    cluster: Cluster, service: Object, slices: list[Object], wanted: list[Object], manager: str
) -> None:
    """`slices` are all that the Service has."""
    present = [each for each in slices if labels_of(each).get(MANAGED_BY) == manager]
    if not (wanted or present):
        return
    namespace, name = key_of(service)
    metadata = {
        "namespace": namespace,
        "generateName": f"{name}-",
        "labels": {**labels_of(service), SERVICE_NAME: name, MANAGED_BY: manager},
        "ownerReferences": [reference_to(service)],
    }
    for place, body in enumerate(wanted):
        old = present[place] if place < len(present) else None
        kept = _keep(cluster, ENDPOINT_SLICE, old, body, **metadata)
        if old is None:
            index_slice(cluster, None, kept)
    for each in present[len(wanted) :]:
        writes.delete(cluster, ENDPOINT_SLICE, each)


def _keep(cluster: Cluster, kind: Kind, old: Object | None, body: Object, **metadata: object) -> Object:
    if old is None:
        return writes.keep(cluster, kind, writes.as_new(cluster, kind, with_metadata(body, **metadata)))
    whole = {"apiVersion": kind.api_version, "kind": kind.name, "metadata": old["metadata"] | metadata} | body
    return old if whole == old else writes.change(cluster, kind, whole, old)
