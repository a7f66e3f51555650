"""A Service's endpoints are the pods that its selector matches. Those that are ready get its traffic."""

from collections.abc import Iterator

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
        _keep_slices(
            cluster, service, [*map(_mirrored, listed.get("subsets", ()))] if listed else [], _MIRRORED
        )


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
    listed = store.get(ENDPOINTS, key)
    # Its own writes wake it too, and leave it nothing to do.
    if cluster.notes.get((_follow_pods, key)) == (given, listed, slices_of(cluster, key)):
        return
    groups = _by_ports(service, runs)
    labels = {**labels_of(service), "endpoints.kubernetes.io/managed-by": "endpoint-controller"}
    body = {"subsets": subsets} if (subsets := [*_subsets(service, groups)]) else {}
    listed = _keep(cluster, ENDPOINTS, listed, body, namespace=key[0], name=key[1], labels=labels)
    slices = [_slice(ports, [_endpoint(service, run) for run in own]) for ports, own in groups.items()]
    _keep_slices(cluster, service, slices or [_slice((), [])], _OWN)
    _keep_slices(cluster, service, [], _MIRRORED)
    cluster.notes[_follow_pods, key] = given, listed, slices_of(cluster, key)


def _by_ports(service: Object, runs: list[PodRun]) -> dict[_Ports, list[PodRun]]:
    """A named target port can be another number in each pod, or missing."""
    groups: dict[_Ports, list[PodRun]] = {}
    for run in runs:
        containers = run.pod["spec"]["containers"]
        ports = [
            (each.get("name", ""), number, each["protocol"])
            for each in service["spec"].get("ports", ())
            if (number := port_number(containers, each["targetPort"], each["protocol"]))
        ]
        groups.setdefault(tuple(ports), []).append(run)
    return groups


def _is_ready(service: Object, run: PodRun) -> bool:
    return (run.ready and run.is_active) or bool(service["spec"].get("publishNotReadyAddresses"))


def _about(service: Object, run: PodRun) -> Object:
    spec, (namespace, name) = run.pod["spec"], run.key
    target = {"kind": "Pod", "namespace": namespace, "name": name, "uid": run.pod["metadata"]["uid"]}
    named = "hostname" in spec and spec.get("subdomain") == name_of(service)
    return {"nodeName": run.node, "targetRef": target} | ({"hostname": spec["hostname"]} if named else {})


def _endpoint(service: Object, run: PodRun) -> Object:
    conditions = {"ready": _is_ready(service, run), "serving": run.ready, "terminating": not run.is_active}
    return {"addresses": [run.address], "conditions": conditions} | _about(service, run)


def _slice(ports: _Ports, endpoints: list[Object]) -> Object:
    named = [{"name": name, "port": number, "protocol": protocol} for name, number, protocol in ports]
    return {"addressType": "IPv4", "ports": named or None, "endpoints": endpoints or None}


def _subsets(service: Object, groups: dict[_Ports, list[PodRun]]) -> Iterator[Object]:
    for ports, runs in groups.items():
        subset: Object = {}
        for run in sorted(runs, key=lambda run: run.address):
            if (is_ready := _is_ready(service, run)) or run.is_active:
                field = "addresses" if is_ready else "notReadyAddresses"
                subset.setdefault(field, []).append({"ip": run.address} | _about(service, run))
        named = [
            ({"name": name} if name else {}) | {"port": number, "protocol": protocol}
            for name, number, protocol in ports
        ]
        if subset and (ports or not service["spec"].get("ports")):
            yield subset | ({"ports": named} if named else {})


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


def _keep_slices(cluster: Cluster, service: Object, wanted: list[Object], manager: str) -> None:
    namespace, name = key = key_of(service)
    present = [each for each in slices_of(cluster, key) if labels_of(each).get(MANAGED_BY) == manager]
    if not (wanted or present):
        return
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
