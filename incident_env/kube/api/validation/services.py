"""Services, and the addresses behind them."""

from ipaddress import ip_address

from incident_env.kube.api.defaults.structs import is_reached_from_outside
from incident_env.kube.api.objects import NOTHING, Object
from incident_env.kube.api.validation import names
from incident_env.kube.api.validation.causes import PROTOCOLS, Causes, members
from incident_env.kube.api.validation.metadata import check_labels

_POLICIES = ("Cluster", "Local")


def check_service(causes: Causes, service: Object, old: Object | None) -> None:
    spec = service["spec"]
    if "ports" not in spec and spec.get("clusterIP") != "None" and spec["type"] != "ExternalName":
        causes.required("spec.ports")
    if spec["type"] == "ExternalName":
        _check_alias(causes, spec)
    else:
        _check_cluster_ips(causes, spec, old["spec"] if old else {})
    _check_ports(causes, spec)
    check_labels(causes, spec.get("selector", NOTHING), "spec.selector")
    causes.choice("spec.sessionAffinity", spec["sessionAffinity"], ("ClientIP", "None"))
    if spec["sessionAffinity"] == "ClientIP":
        timeout_s = spec["sessionAffinityConfig"]["clientIP"]["timeoutSeconds"]
        if not 0 < timeout_s <= 86400:
            causes.invalid(
                "spec.sessionAffinityConfig.clientIP.timeoutSeconds",
                timeout_s,
                "must be greater than 0 and less than 86400",
            )
    for address, at in members(spec, "externalIPs", "spec"):
        _check_routable(causes, address, at)
    causes.choice("spec.type", spec["type"], ("ClusterIP", "ExternalName", "LoadBalancer", "NodePort"))
    _check_traffic(causes, spec)
    if "healthCheckNodePort" in spec:
        _check_health_port(causes, spec, old["spec"] if old else {})


def _check_alias(causes: Causes, spec: Object) -> None:
    for field in ("clusterIPs", "ipFamilies", "ipFamilyPolicy"):
        if field in spec:
            causes.forbidden(f"spec.{field}", "may not be set for ExternalName services")
    causes.needed_form("spec.externalName", spec.get("externalName", "").removesuffix("."), names.subdomain)


def _check_cluster_ips(causes: Causes, spec: Object, old: Object) -> None:
    address, addresses = spec.get("clusterIP"), spec.get("clusterIPs", [])
    if address == "None" and spec["type"] in ("NodePort", "LoadBalancer"):
        causes.invalid("spec.clusterIPs[0]", address, f"may not be set to 'None' for {spec['type']} services")
    if addresses and address is None:
        causes.invalid("spec.clusterIPs", addresses, "must be empty when `clusterIP` is not specified")
    elif addresses and addresses[0] != address:
        causes.invalid("spec.clusterIPs", addresses, "first value must match `clusterIP`")
    malformed = [
        (each, at) for each, at in members(spec, "clusterIPs", "spec") if each != "None" and names.ip(each)
    ]
    for each, at in malformed:
        causes.form(at, each, names.ip)
    if len(addresses) > 1 and not malformed:
        detail = (
            "'None' must be the first and only value"
            if "None" in addresses
            else "may specify no more than one IP for each IP family"
        )
        causes.invalid("spec.clusterIPs", addresses, detail)
    _check_families(causes, spec)
    if "clusterIP" in old and address != old["clusterIP"]:
        causes.invalid("spec.clusterIPs[0]", addresses, "may not change once set")


def _check_families(causes: Causes, spec: Object) -> None:
    families: set[str] = set()
    for family, at in members(spec, "ipFamilies", "spec"):
        causes.unique(at, family, families)
        causes.choice(at, family, ("IPv4", "IPv6"))
    causes.optional_choice(
        spec, "ipFamilyPolicy", "spec", ("PreferDualStack", "RequireDualStack", "SingleStack")
    )
    if spec.get("clusterIP") != "None" or "selector" in spec:
        if spec["ipFamilyPolicy"] == "RequireDualStack":
            causes.invalid(
                "spec.ipFamilyPolicy",
                "RequireDualStack",
                "this cluster is not configured for dual-stack services",
            )
        if "IPv6" in spec["ipFamilies"]:
            causes.invalid(
                f"spec.ipFamilies[{spec['ipFamilies'].index('IPv6')}]",
                "IPv6",
                "not configured on this cluster",
            )


def _check_ports(causes: Causes, spec: Object) -> None:
    seen: set[str] = set()
    taken = set()
    for port, at in members(spec, "ports", "spec"):
        _check_port_name(causes, port, at, len(spec["ports"]))
        if "name" in port:
            causes.unique(f"{at}.name", port["name"], seen)
        causes.port(f"{at}.port", port["port"])
        causes.choice(f"{at}.protocol", port["protocol"], PROTOCOLS)
        causes.port(f"{at}.targetPort", port["targetPort"])
        causes.optional_form(port, "appProtocol", at, names.qualified)
        if "nodePort" in port and spec["type"] == "ClusterIP":
            causes.forbidden(f"{at}.nodePort", "may not be used when `type` is 'ClusterIP'")
        if ("port", port["port"], port["protocol"]) in taken:
            causes.duplicate(at, {"protocol": port["protocol"], "port": port["port"]})
        if "nodePort" in port and ("node", port["nodePort"], port["protocol"]) in taken:
            causes.duplicate(f"{at}.nodePort", port["nodePort"])
        taken |= {("port", port["port"], port["protocol"]), ("node", port.get("nodePort"), port["protocol"])}


def _check_port_name(causes: Causes, port: Object, path: str, count: int) -> None:
    if "name" in port or count > 1:
        causes.needed_form(f"{path}.name", port.get("name"), names.label)


def _check_traffic(causes: Causes, spec: Object) -> None:
    if is_reached_from_outside(spec):
        causes.optional_choice(spec, "externalTrafficPolicy", "spec", _POLICIES)
    elif "externalTrafficPolicy" in spec:
        causes.invalid(
            "spec.externalTrafficPolicy",
            spec["externalTrafficPolicy"],
            "may only be set for externally-accessible services",
        )
    causes.optional_choice(spec, "internalTrafficPolicy", "spec", _POLICIES)
    causes.optional_choice(
        spec, "trafficDistribution", "spec", ("PreferClose", "PreferSameZone", "PreferSameNode")
    )
    is_balanced = spec["type"] == "LoadBalancer"
    for field in () if is_balanced else ("allocateLoadBalancerNodePorts", "loadBalancerClass"):
        if field in spec:
            causes.forbidden(f"spec.{field}", "may only be used when `type` is 'LoadBalancer'")
    if "loadBalancerSourceRanges" in spec and not is_balanced:
        causes.forbidden("spec.LoadBalancerSourceRanges", "may only be used when `type` is 'LoadBalancer'")
    for index, block in enumerate(spec.get("loadBalancerSourceRanges", ())):
        causes.form(f"spec.LoadBalancerSourceRanges[{index}]", block.strip(), names.cidr)


def _check_health_port(causes: Causes, spec: Object, old: Object) -> None:
    if spec["type"] == "LoadBalancer" and spec["externalTrafficPolicy"] == "Local":
        causes.port("spec.healthCheckNodePort", spec["healthCheckNodePort"])
        if old.get("healthCheckNodePort") not in (None, spec["healthCheckNodePort"]):
            causes.forbidden("spec.healthCheckNodePort", "field is immutable")
    else:
        detail = "may only be set when `type` is 'LoadBalancer' and `externalTrafficPolicy` is 'Local'"
        causes.invalid("spec.healthCheckNodePort", spec["healthCheckNodePort"], detail)


def _check_routable(causes: Causes, text: str, path: str) -> None:
    if names.ip(text):
        causes.form(path, text, names.ip)
    elif (address := ip_address(text)).is_unspecified:
        causes.invalid(path, text, f"may not be unspecified ({text})")
    elif address.is_loopback:
        causes.invalid(path, text, "may not be in the loopback range (127.0.0.0/8, ::1/128)")
    elif address.is_link_local:
        causes.invalid(path, text, "may not be in the link-local range (169.254.0.0/16, fe80::/10)")


def check_endpoints(causes: Causes, whole: Object, old: Object | None) -> None:
    for subset, path in members(whole, "subsets", ""):
        if "addresses" not in subset and "notReadyAddresses" not in subset:
            causes.required(path, "must specify `addresses` or `notReadyAddresses`")
        for field in ("addresses", "notReadyAddresses"):
            for address, at in members(subset, field, path):
                _check_routable(causes, address["ip"], f"{at}.ip")
                if names.ip(address["ip"]):
                    causes.invalid(f"{at}.ip", address["ip"], "must be a valid IP address")
                causes.optional_form(address, "hostname", at, names.label)
                causes.optional_form(address, "nodeName", at, names.subdomain)
        for port, at in members(subset, "ports", path):
            _check_port_name(causes, port, at, len(subset["ports"]))
            causes.port(f"{at}.port", port["port"])
            causes.optional_form(port, "appProtocol", at, names.qualified)
            causes.choice(f"{at}.protocol", port["protocol"], PROTOCOLS)


def check_endpoint_slice(causes: Causes, whole: Object, old: Object | None) -> None:
    family = whole["addressType"]
    causes.needed_choice("addressType", family, ("FQDN", "IPv4", "IPv6"))
    for endpoint, path in members(whole, "endpoints", ""):
        if not endpoint["addresses"]:
            causes.required(f"{path}.addresses", "must contain at least 1 address")
        for address, at in members(endpoint, "addresses", path) if family in ("IPv4", "IPv6") else ():
            _check_routable(causes, address, at)
            if not names.ip(address) and f"IPv{ip_address(address).version}" != family:
                causes.invalid(f"{path}.addresses", address, f"must be an {family} address")
        causes.optional_form(endpoint, "nodeName", path, names.subdomain)
        causes.optional_form(endpoint, "hostname", path, names.label)
    seen: set[str] = set()
    for port, at in members(whole, "ports", ""):
        if port["name"]:
            causes.form(f"{at}.name", port["name"], names.label)
        causes.unique(f"{at}.name", port["name"], seen)
        causes.optional_form(port, "appProtocol", at, names.qualified)
        causes.choice(f"{at}.protocol", port["protocol"], PROTOCOLS)
    if old:
        causes.immutable(whole, old, "", "addressType")
