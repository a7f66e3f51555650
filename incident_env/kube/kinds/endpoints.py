"""The pods behind each service, in the old form and in the new."""

from collections.abc import Iterable, Sequence
from typing import Any

from incident_env.catalog.vocabulary import Look
from incident_env.kube.cluster import Object
from incident_env.kube.kind import NONE, Item, Kind, service_item
from incident_env.kube.listed_pods import listed_pods
from incident_env.kube.visit import Visit
from incident_env.world.pods import pod_address
from incident_env.world.system import Component

SERVICE_LABEL = "kubernetes.io/service-name"

_SHOWN = 3


def _items(visit: Visit, components: Sequence[Component]) -> Iterable[Item]:
    """The source of each is its port, and whether each address is ready."""
    site = visit.cluster.site
    for each in components:
        ready = {pod_address(one.pod): one.ready for one in listed_pods(visit, each) if not one.is_pending}
        labels = {site.conventions.selector: each.name, SERVICE_LABEL: each.name}
        yield service_item(visit, each, labels, (site.packages[each].port, ready))


def _abridged(addresses: list[str]) -> str:
    more = f" + {len(addresses) - _SHOWN} more..." if len(addresses) > _SHOWN else ""
    return ",".join(addresses[:_SHOWN]) + more


def ready_addresses(item: Item) -> str:
    port, ready = item.source
    return _abridged([f"{each}:{port}" for each in ready if ready[each]])


def _body(visit: Visit, item: Item) -> Object:
    port, ready = item.source
    subset: Object = {"ports": [{"port": port, "protocol": "TCP"}]}
    for address, is_ready in ready.items():
        subset.setdefault("addresses" if is_ready else "notReadyAddresses", []).append({"ip": address})
    return {"subsets": [subset]} if ready else {}


def _slice_cells(visit: Visit, item: Item) -> list[Any]:
    port, ready = item.source
    return ["IPv4", port, _abridged(list(ready)) or "<unset>"]


def _slice_body(visit: Visit, item: Item) -> Object:
    port, ready = item.source
    return {
        "addressType": "IPv4",
        "endpoints": [{"addresses": [each], "conditions": {"ready": ready[each]}} for each in ready],
        "ports": [{"name": "", "port": port, "protocol": "TCP"}],
    }


ENDPOINTS = Kind(
    "Endpoints",
    "endpoints",
    short=("ep",),
    look=Look.HEALTH,
    items=_items,
    body=_body,
    columns=("Name", "Endpoints", "Age"),
    cells=lambda visit, item: [ready_addresses(item) or NONE],
)
ENDPOINT_SLICES = Kind(
    "EndpointSlice",
    "endpointslices",
    "discovery.k8s.io/v1",
    look=Look.HEALTH,
    items=_items,
    body=_slice_body,
    columns=("Name", "AddressType", "Ports", "Endpoints", "Age"),
    cells=_slice_cells,
)
