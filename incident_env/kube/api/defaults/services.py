"""The fields of a Service that follow from its type and its addresses. The cluster has IPv4 alone."""

from incident_env.kube.api.defaults.structs import filled, is_reached_from_outside, without
from incident_env.kube.api.objects import Object

_ADDRESSES = ("clusterIP", "clusterIPs", "ipFamilies", "ipFamilyPolicy")


def with_addresses(service: Object) -> Object:
    spec = service["spec"]
    if "clusterIP" in spec:
        spec = filled(spec, clusterIPs=[spec["clusterIP"]])
    if spec.get("type") == "ExternalName":
        spec = without(spec, "internalTrafficPolicy")
    elif spec.get("clusterIP") == "None" and "selector" not in spec:
        spec = filled(spec, ipFamilyPolicy="RequireDualStack")
        spec = filled(
            spec, ipFamilies=["IPv4"] if spec["ipFamilyPolicy"] == "SingleStack" else ["IPv4", "IPv6"]
        )
    else:
        spec = filled(spec, ipFamilyPolicy="SingleStack", ipFamilies=["IPv4"])
    return service if spec is service["spec"] else service | {"spec": spec}


def carried_over(service: Object, old: Object) -> Object:
    """An update keeps the allocations that it leaves out, and drops those that its new type cannot have."""
    spec, before = service["spec"], old["spec"]
    had, has = _allowed_fields(before), _allowed_fields(spec)
    spec = without(spec, *(name for name in had - has if spec.get(name) == before.get(name)))
    if spec.get("clusterIP") != before.get("clusterIP") and spec.get("clusterIPs") == before.get(
        "clusterIPs"
    ):
        spec = without(spec, "clusterIPs")
    kept = [name for name in ("clusterIP", "healthCheckNodePort") if name in has and name in before]
    spec = filled(spec, **{name: before[name] for name in kept})
    if "nodePort" in had and "ports" in spec:
        spec = spec | {"ports": _node_ports(spec["ports"], before.get("ports", []), "nodePort" in has)}
    return service if spec == service["spec"] else service | {"spec": spec}


def _allowed_fields(spec: Object) -> set[str]:
    service_type = spec.get("type", "ClusterIP")
    allowed = set() if service_type == "ExternalName" else set(_ADDRESSES)
    if is_reached_from_outside(spec):
        allowed.add("externalTrafficPolicy")
    if service_type in ("NodePort", "LoadBalancer"):
        allowed.add("nodePort")
    if service_type == "LoadBalancer":
        allowed |= {"allocateLoadBalancerNodePorts", "loadBalancerClass"}
        allowed |= {"healthCheckNodePort"} if spec.get("externalTrafficPolicy") == "Local" else set()
    return allowed


def _node_ports(ports: list[Object], before: list[Object], are_allowed: bool) -> list[Object]:
    allocated = {port.get("name"): port["nodePort"] for port in before if "nodePort" in port}
    used = {port["nodePort"] for port in ports if "nodePort" in port}
    if not are_allowed:
        return [without(port, "nodePort") for port in ports] if used <= set(allocated.values()) else ports
    free = {name: number for name, number in allocated.items() if number not in used}
    return [
        filled(port, nodePort=free[port.get("name")]) if port.get("name") in free else port for port in ports
    ]
