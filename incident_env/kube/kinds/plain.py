"""Config maps, services and namespaces: what a site has, and what operators add that the world never sees."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

from incident_env.catalog.vocabulary import Look, Spec
from incident_env.kube import remedies, schemas, settings
from incident_env.kube.api.selectors import selector_text
from incident_env.kube.api.status import Forbidden
from incident_env.kube.cluster import Object
from incident_env.kube.kind import NONE, Item, Kind, service_item
from incident_env.kube.visit import Visit
from incident_env.world.names import mark
from incident_env.world.packaging import PROMETHEUS_NODE_PORT, PROMETHEUS_PORT
from incident_env.world.pods import CLUSTER_FOUNDED_S, founded_s
from incident_env.world.system import Component

MAX_CREATED = 50  # of each kind
MONITORING = "monitoring"

_SYSTEM_NAMESPACES = ("default", "kube-node-lease", "kube-public", "kube-system", MONITORING)
_PROMETHEUS_PORTS = {"port": PROMETHEUS_PORT, "targetPort": PROMETHEUS_PORT, "nodePort": PROMETHEUS_NODE_PORT}
_PROMETHEUS = {"type": "NodePort", "ports": [{**_PROMETHEUS_PORTS, "protocol": "TCP"}]}
_KUBERNETES = {"ports": [{"name": "https", "port": 443, "targetPort": 6443, "protocol": "TCP"}]}


def _created(visit: Visit, plural: str) -> list[Item]:
    return [Item(*key, {}, at_s) for key, at_s in visit.cluster.created.get(plural, {}).items()]


def _create(plural: str, visit: Visit, written: Object) -> None:
    created = visit.cluster.created.setdefault(plural, {})
    if len(created) >= MAX_CREATED:
        raise Forbidden(f"exceeded quota: object-counts, limited: count/{plural}={MAX_CREATED}")
    created[written["metadata"].get("namespace", ""), written["metadata"]["name"]] = visit.now_s


def _delete(plural: str, visit: Visit, item: Item) -> None:
    if visit.cluster.created.get(plural, {}).pop((item.namespace, item.name), None) is None:
        raise Forbidden("it belongs to the platform, and is protected from deletion")


def only_keep(visit: Visit, item: Item, written: Object) -> None:
    """An update that the world does not notice."""


def _namespaces(visit: Visit, components: Sequence[Component]) -> Iterable[Item]:
    for name in dict.fromkeys((*_SYSTEM_NAMESPACES, visit.cluster.site.namespace)):
        yield Item("", name, {"kubernetes.io/metadata.name": name}, CLUSTER_FOUNDED_S)
    yield from _created(visit, "namespaces")


def _config_maps(visit: Visit, components: Sequence[Component]) -> Iterable[Item]:
    cluster, site = visit.cluster, visit.cluster.site
    for each in components:
        configs, labels = settings.configs(cluster, each), {site.conventions.selector: each.name}
        for config in configs:
            edited_s = cluster.first_edited_s.item(each.index, Spec.CONFIG)
            created_s = edited_s if config == configs[-1] else founded_s(visit.scene, each)
            yield Item(
                site.namespace, settings.map_name(cluster, each, config), labels, created_s, each, config
            )
    yield from _created(visit, "configmaps")


def _config_map(visit: Visit, item: Item) -> Object:
    return {"data": settings.map_data(visit.cluster, item.component, item.source)} if item.component else {}


def _edit_config_map(visit: Visit, item: Item, written: Object) -> None:
    if item.component:
        remedies.reload(visit, item.component, item.name, written.get("data", {}))


def _services(visit: Visit, components: Sequence[Component]) -> Iterable[Item]:
    site = visit.cluster.site
    for each in components:
        labels, port = {site.conventions.selector: each.name}, site.packages[each].port
        spec = {"selector": labels, "ports": [{"port": port, "targetPort": port, "protocol": "TCP"}]}
        yield service_item(visit, each, labels, spec)
    yield Item("default", "kubernetes", {"component": "apiserver"}, CLUSTER_FOUNDED_S, None, _KUBERNETES)
    yield Item(MONITORING, "prometheus", {"app": "prometheus"}, CLUSTER_FOUNDED_S, None, _PROMETHEUS)
    yield from _created(visit, "services")


def _service(visit: Visit, item: Item) -> Object:
    bits = mark(visit.scene.key, item.name)
    address = f"10.{96 + bits % 16}.{(bits >> 4) % 256}.{2 + (bits >> 12) % 250}"
    usual = {"type": "ClusterIP", "clusterIP": address, "clusterIPs": [address], "sessionAffinity": "None"}
    return {"spec": usual | (item.source or {}), "status": {"loadBalancer": {}}}


def _service_cells(visit: Visit, item: Item) -> list[Any]:
    edited = (item.namespace, item.name) in visit.cluster.edits.get("services", ())
    spec = (SERVICES.object if edited else _service)(visit, item)["spec"]
    ports = ",".join(
        ":".join(str(port[key]) for key in ("port", "nodePort") if key in port)
        + f"/{port.get('protocol', 'TCP')}"
        for port in spec["ports"]
    )
    external = "<pending>" if spec["type"] == "LoadBalancer" else NONE
    return [spec["type"], spec["clusterIP"], external, ports, selector_text(spec.get("selector"))]


NAMESPACES = Kind(
    "Namespace",
    "namespaces",
    short=("ns",),
    namespaced=False,
    items=_namespaces,
    body=lambda visit, item: {"spec": {"finalizers": ["kubernetes"]}, "status": {"phase": "Active"}},
    columns=("Name", "Status", "Age"),
    cells=lambda visit, item: ["Active"],
    schema=schemas.Anything,
    create=partial(_create, "namespaces"),
    update=only_keep,
    delete=partial(_delete, "namespaces"),
    owned={"spec": None},
)
CONFIG_MAPS: Kind = Kind(
    "ConfigMap",
    "configmaps",
    short=("cm",),
    look=Look.CHANGES,
    items=_config_maps,
    body=_config_map,
    columns=("Name", "Data", "Age"),
    cells=lambda visit, item: [len(CONFIG_MAPS.object(visit, item).get("data", ()))],
    schema=schemas.ConfigMap,
    create=partial(_create, "configmaps"),
    update=_edit_config_map,
    delete=partial(_delete, "configmaps"),
)
SERVICES = Kind(
    "Service",
    "services",
    short=("svc",),
    in_all=True,
    items=_services,
    body=_service,
    columns=("Name", "Type", "Cluster-IP", "External-IP", "Port(s)", "Age", "+Selector"),
    cells=_service_cells,
    schema=schemas.Service,
    create=partial(_create, "services"),
    update=only_keep,
    delete=partial(_delete, "services"),
    owned={"spec": {"clusterIP": None, "clusterIPs": None}},
)
