"""The rows of services, and of what routes calls to them."""

from incident_env.kube.api import kinds
from incident_env.kube.api.objects import Object, dig
from incident_env.kube.api.selectors import selector_text
from incident_env.kube.printing.cells import NONE, UNSET, Row, Table, aged, first_few, selecting


def balancer_addresses(whole: Object) -> list[str]:
    points = dig(whole, "status", "loadBalancer", "ingress", default=())
    return sorted({each.get("ip") or each.get("hostname", "") for each in points})


def _service(whole: Object, now: float) -> Row:
    spec = whole["spec"]
    outside = spec.get("externalIPs", [])
    if spec["type"] == "LoadBalancer":
        outside = balancer_addresses(whole) + outside or ["<pending>"]
    elif spec["type"] == "ExternalName":
        outside = [spec.get("externalName", "")]
    ports = [
        f"{each['port']}{':' + str(each['nodePort']) if each.get('nodePort') else ''}/{each['protocol']}"
        for each in spec.get("ports", ())
    ]
    addresses = spec.get("clusterIP") or NONE, ",".join(outside) or NONE, ",".join(ports) or NONE
    return aged(whole, now, spec["type"], *addresses, wide=[selector_text(spec.get("selector"))])


def _endpoints(whole: Object, now: float) -> Row:
    ready = [
        f"{address['ip']}:{port['port']}" if port else address["ip"]
        for subset in whole.get("subsets") or ()
        for port in subset.get("ports") or [None]
        for address in subset.get("addresses", ())
    ]
    return aged(whole, now, first_few(ready) if whole.get("subsets") else NONE)


def _slice(whole: Object, now: float) -> Row:
    ports = [str(each.get("port") or each.get("name") or "*") for each in whole.get("ports") or ()]
    addresses = [address for each in whole.get("endpoints") or () for address in each["addresses"]]
    return aged(whole, now, whole["addressType"], first_few(ports) or UNSET, first_few(addresses) or UNSET)


def _ingress(whole: Object, now: float) -> Row:
    spec = whole.get("spec", {})
    rules = spec.get("rules", [])
    hosts = [each["host"] for each in rules if each.get("host")]
    shown = ",".join(hosts[:3]) + (f" + {len(rules) - 3} more..." if len(hosts) > 3 else "")
    address, ports = ",".join(balancer_addresses(whole)), "80, 443" if spec.get("tls") else "80"
    return aged(whole, now, spec.get("ingressClassName", NONE), shown or "*", address, ports)


def _ingress_class(whole: Object, now: float) -> Row:
    spec, parameters = whole["spec"], NONE
    if given := spec.get("parameters"):
        parameters = f"{given['kind']}.{given.get('apiGroup', '')}".rstrip(".") + f"/{given['name']}"
    return aged(whole, now, spec.get("controller", ""), parameters)


TABLES = {
    kinds.SERVICE: Table("Name,Type,Cluster-IP,External-IP,Port(s),Age,+Selector", _service),
    kinds.ENDPOINTS: Table("Name,Endpoints,Age", _endpoints),
    kinds.ENDPOINT_SLICE: Table("Name,AddressType,Ports,Endpoints,Age", _slice),
    kinds.INGRESS: Table("Name,Class,Hosts,Address,Ports,Age", _ingress),
    kinds.INGRESS_CLASS: Table("Name,Controller,Parameters,Age", _ingress_class),
    kinds.NETWORK_POLICY: Table(
        "Name,Pod-Selector,Age",
        lambda whole, now: aged(whole, now, selecting(dig(whole, "spec", "podSelector"))),
    ),
}
