"""Services, and what routes calls to them or stops them."""

from incident_env.kube.api import kinds
from incident_env.kube.api.objects import Object, dig, labels_of, name_of, namespace_of
from incident_env.kube.api.selectors import selector_text
from incident_env.kube.api.status import ApiError
from incident_env.kube.client import Client
from incident_env.kube.printing.cells import NONE, UNSET, first_few, selecting
from incident_env.kube.printing.network import balancer_addresses
from incident_env.shell.kubectl.describe.lines import (
    Describer,
    Lines,
    annotations,
    grid,
    heading,
    marks,
    names,
    pairs,
    plain,
    present,
)

_TRAFFIC = {
    "Session Affinity": "sessionAffinity",
    "External Traffic Policy": "externalTrafficPolicy",
    "Internal Traffic Policy": "internalTrafficPolicy",
    "HealthCheck NodePort": "healthCheckNodePort",
    "Traffic Distribution": "trafficDistribution",
}


def _slices(client: Client, service: Object) -> list[Object]:
    try:
        selector = f"kubernetes.io/service-name={name_of(service)}"
        return client.select(kinds.ENDPOINT_SLICE, namespace_of(service), selector)
    except ApiError:
        return []


def _ready(slices: list[Object], port_name: str) -> str:
    addresses = [
        f"{endpoint['addresses'][0]}:{port['port']}" if port else endpoint["addresses"][0]
        for each in slices
        for port in each.get("ports") or [None]
        if not port or port.get("name", "") == port_name
        for endpoint in each.get("endpoints") or ()
        if dig(endpoint, "conditions", "ready") is not False
    ]
    return first_few(addresses) if slices else NONE


def _service(client: Client, whole: Object) -> Lines:
    spec, slices = whole["spec"], _slices(client, whole)
    yield from heading(whole)
    yield f"Selector:\t{selector_text(spec.get('selector'))}\nType:\t{spec['type']}"
    yield from present(spec, {"IP Family Policy": "ipFamilyPolicy"})
    yield f"IP Families:\t{','.join(spec.get('ipFamilies', ())) or NONE}"
    yield f"IP:\t{spec.get('clusterIP', '')}\nIPs:\t{','.join(spec.get('clusterIPs', ())) or NONE}"
    if spec.get("externalIPs"):
        yield f"External IPs:\t{','.join(spec['externalIPs'])}"
    yield from present(spec, {"Desired LoadBalancer IP": "loadBalancerIP", "External Name": "externalName"})
    if points := dig(whole, "status", "loadBalancer", "ingress"):
        shown = (
            (each.get("ip") or each.get("hostname", ""))
            + (f" ({each['ipMode']})" if "ipMode" in each else "")
            for each in points
        )
        yield f"LoadBalancer Ingress:\t{', '.join(shown)}"
    for port in spec.get("ports", ()):
        name, protocol = port.get("name") or UNSET, port["protocol"]
        yield f"Port:\t{name}\t{port['port']}/{protocol}"
        yield f"TargetPort:\t{port.get('targetPort', port['port'])}/{protocol}"
        if port.get("nodePort"):
            yield f"NodePort:\t{name}\t{port['nodePort']}/{protocol}"
        yield f"Endpoints:\t{_ready(slices, port.get('name', ''))}"
    yield from present(spec, _TRAFFIC)


def _ports(ports: list[Object], indent: str) -> Lines:
    rows = ([each.get("name") or UNSET, each.get("port", UNSET), each.get("protocol", "")] for each in ports)
    return grid("Name,Port,Protocol", rows, indent)


def _endpoints(client: Client, whole: Object) -> Lines:
    yield from heading(whole)
    yield "Subsets:"
    for subset in whole.get("subsets") or ():
        for title, field in (("Addresses", "addresses"), ("NotReadyAddresses", "notReadyAddresses")):
            yield f"  {title}:\t{','.join(each['ip'] for each in subset.get(field, ())) or NONE}"
        if subset.get("ports"):
            yield "  Ports:"
            yield from _ports(subset["ports"], "    ")
        yield ""


def _slice(client: Client, whole: Object) -> Lines:
    yield from heading(whole)
    yield f"AddressType:\t{whole['addressType']}"
    yield from ("Ports:", *_ports(whole["ports"], "  ")) if whole.get("ports") else [f"Ports: {UNSET}"]
    yield "Endpoints:" if whole.get("endpoints") else f"Endpoints: {NONE}"
    for each in whole.get("endpoints") or ():
        yield f"  - Addresses:\t{', '.join(each['addresses'])}"
        yield f"    Conditions:\n      Ready:\t{plain(dig(each, 'conditions', 'ready', default=UNSET))}"
        yield f"    Hostname:\t{each.get('hostname', UNSET)}"
        if target := each.get("targetRef"):
            yield f"    TargetRef:\t{target.get('kind', '')}/{target.get('name', '')}"
        yield f"    NodeName:\t{each.get('nodeName', UNSET)}\n    Zone:\t{each.get('zone', UNSET)}"


def _backend(client: Client, namespace: str, backend: Object) -> str:
    if not (named := backend.get("service")):
        resource = {"apiGroup": NONE} | backend.get("resource", {})
        return f"APIGroup: {resource['apiGroup']}, Kind: {resource.get('kind')}, Name: {resource.get('name')}"
    wanted = dig(named, "port", "number") or dig(named, "port", "name")
    try:
        service = client.get(kinds.SERVICE, namespace, named["name"])
    except ApiError as error:
        return f"{named['name']}:{wanted} (<error: {error}>)"
    ports = [each for each in service["spec"].get("ports", ()) if wanted in (each["port"], each.get("name"))]
    ready = _ready(_slices(client, service), ports[-1].get("name", "") if ports else "")
    return f"{named['name']}:{wanted} ({ready})"


def _ingress(client: Client, whole: Object) -> Lines:
    spec, namespace = whole.get("spec", {}), namespace_of(whole)
    yield f"Name:\t{name_of(whole)}"
    yield pairs("Labels", labels_of(whole))
    yield f"Namespace:\t{namespace}\nAddress:\t{','.join(balancer_addresses(whole))}"
    yield f"Ingress Class:\t{spec.get('ingressClassName', NONE)}"
    fallback = (
        _backend(client, namespace, spec["defaultBackend"]) if "defaultBackend" in spec else "<default>"
    )
    yield f"Default backend:\t{fallback}"
    if spec.get("tls"):
        yield "TLS:"
    for each in spec.get("tls", ()):
        deed = f"{each['secretName']} terminates" if each.get("secretName") else "SNI routes"
        yield f"  {deed} {','.join(each.get('hosts', ()))}"
    yield "Rules:\n  Host\tPath\tBackends\n  ----\t----\t--------"
    rules = [each for each in spec.get("rules", ()) if "http" in each]
    for rule in rules:
        yield f"  {rule.get('host') or '*'}\t"
        for each in rule["http"]["paths"]:
            yield f"    \t{each.get('path', '')} \t{_backend(client, namespace, each['backend'])}"
    if not rules:
        yield f"  *\t*\t{fallback}"
    yield annotations("Annotations", whole)


def _ingress_class(client: Client, whole: Object) -> Lines:
    yield from heading(whole)
    yield f"Controller:\t{whole['spec'].get('controller', '')}"
    if parameters := whole["spec"].get("parameters"):
        yield "Parameters:"
        yield from present(parameters, {"  APIGroup": "apiGroup", "  Kind": "kind", "  Name": "name"})


def _policy(client: Client, whole: Object) -> Lines:
    spec = whole["spec"]
    yield from names(whole)
    yield f"Created on:\t{whole['metadata']['creationTimestamp'].replace('T', ' ').rstrip('Z')} +0000 UTC"
    yield from marks(whole)
    pods = selecting(spec.get("podSelector"))
    everyone = " (Allowing the specific traffic to all pods in this namespace)" * (pods == NONE)
    yield f"Spec:\n  PodSelector:     {pods}{everyone}"
    for way, peers, end in (("ingress", "From", "source"), ("egress", "To", "destination")):
        if way.title() not in spec.get("policyTypes", ()):
            yield f"  Not affecting {way} traffic"
            continue
        yield f"  Allowing {way} traffic:"
        if not spec.get(way):
            yield f"    {NONE} (Selected pods are isolated for {way} connectivity)"
        for place, rule in enumerate(spec.get(way, ())):
            yield from ["    ----------"] * bool(place)
            yield from _rule(rule, peers, end)
    yield f"  Policy Types: {', '.join(spec.get('policyTypes', ())) or NONE}"


def _rule(rule: Object, peers: str, end: str) -> Lines:
    if not rule.get("ports"):
        yield "    To Port: <any> (traffic allowed to all ports)"
    for port in rule.get("ports", ()):
        span = (
            f" Range: {port['port']}-{port['endPort']}"
            if "endPort" in port
            else f": {plain(port.get('port'))}"
        )
        yield f"    To Port{span}/{port.get('protocol', 'TCP')}"
    if not rule.get(peers.lower()):
        yield f"    {peers}: <any> (traffic not restricted by {end})"
    for peer in rule.get(peers.lower(), ()):
        yield f"    {peers}:"
        for title, field in (("NamespaceSelector", "namespaceSelector"), ("PodSelector", "podSelector")):
            if field in peer:
                yield f"      {title}: {selecting(peer[field])}"
        if block := peer.get("ipBlock"):
            yield f"      IPBlock:\n        CIDR: {block['cidr']}"
            yield f"        Except: {', '.join(block.get('except', ()))}"


DESCRIBERS: dict[kinds.Kind, Describer] = {
    kinds.SERVICE: _service,
    kinds.ENDPOINTS: _endpoints,
    kinds.ENDPOINT_SLICE: _slice,
    kinds.INGRESS: _ingress,
    kinds.INGRESS_CLASS: _ingress_class,
    kinds.NETWORK_POLICY: _policy,
}
