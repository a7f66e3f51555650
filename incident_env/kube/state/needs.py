"""What a pod asks of a node and counts for in a quota, and which taints it can live with."""

from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import NamedTuple

from incident_env.kube.api.objects import NOTHING, Object
from incident_env.kube.api.quantities import amount

Amounts = Mapping[str, int]  # in thousandths, so that sums are exact
_Quantities = tuple[tuple[str, str], ...]


class Needs(NamedTuple):
    requests: Amounts
    limits: Amounts
    quality: str  # its class of service
    host_ports: tuple[tuple[int, str], ...]
    cost: Amounts  # by the names that a quota has for it


class _Sizes(NamedTuple):
    """All that bears on a pod's needs in one of its containers."""

    is_passing: bool  # It is an init container, and no sidecar.
    requests: _Quantities
    limits: _Quantities


def thousandths(quantities: Mapping[str, object]) -> dict[str, int]:
    return {name: round(1000 * amount(quantity)) for name, quantity in quantities.items()}


def stated(container: Object, bound: str) -> Mapping[str, str]:
    """Its `requests` or its `limits`."""
    quantities: Mapping[str, str] = container.get("resources", NOTHING).get(bound, NOTHING)
    return quantities


def all_containers(spec: Object) -> list[Object]:
    return [*spec.get("initContainers", ()), *spec["containers"]]


def needs_of(spec: Object) -> Needs:
    sizes, ports = [], []
    for each in spec.get("initContainers", ()):
        sizes.append((each.get("restartPolicy") != "Always", *_bounds(each)))
    for each in spec["containers"]:
        sizes.append((False, *_bounds(each)))
        for port in each.get("ports", ()):
            if port.get("hostPort"):
                ports.append((port["hostPort"], port.get("protocol", "TCP")))
    return _needs(tuple(sizes), tuple(ports))


def _bounds(container: Object) -> tuple[_Quantities, _Quantities]:
    return tuple(stated(container, "requests").items()), tuple(stated(container, "limits").items())


@lru_cache(maxsize=1024)
def _needs(
    sizes: tuple[tuple[bool, _Quantities, _Quantities], ...], ports: tuple[tuple[int, str], ...]
) -> Needs:
    containers = tuple(_Sizes(*each) for each in sizes)
    requests, limits = _total(containers, "requests"), _total(containers, "limits")
    cost = {"pods": 1000} | {f"requests.{name}": size for name, size in requests.items()}
    cost |= {f"limits.{name}": size for name, size in limits.items()}
    return Needs(requests, limits, _quality(containers), ports, cost)


def _total(containers: tuple[_Sizes, ...], bound: str) -> Amounts:
    """Init containers run one at a time, each beside the sidecars that come before it."""
    running: dict[str, int] = {}
    most: dict[str, int] = {}
    for container in containers:
        for name, size in thousandths(dict(getattr(container, bound))).items():
            most[name] = max(most.get(name, 0), running.get(name, 0) + size)
            if not container.is_passing:
                running[name] = running.get(name, 0) + size
    return running | {name: size for name, size in most.items() if size > running.get(name, 0)}


def _quality(containers: tuple[_Sizes, ...]) -> str:
    pairs = [
        (dict(each.requests).get(name), dict(each.limits).get(name))
        for each in containers
        for name in ("cpu", "memory")
    ]
    if not any(request or limit for request, limit in pairs):
        return "BestEffort"
    even = all(request and limit and amount(request) == amount(limit) for request, limit in pairs)
    return "Guaranteed" if even else "Burstable"


def toleration_of(tolerations: Iterable[Object], taint: Object) -> Object | None:
    for each in tolerations:
        if each.get("effect", taint["effect"]) not in ("", taint["effect"]):
            continue
        if each.get("key", "") not in ("", taint["key"]):
            continue
        if each.get("operator") == "Exists" or each.get("value", "") == taint.get("value", ""):
            return each
    return None


def untolerated(spec: Object, node: Object, *effects: str) -> list[Object]:
    if "taints" not in node["spec"]:
        return []
    return [
        taint
        for taint in node["spec"]["taints"]
        if taint["effect"] in effects and toleration_of(spec.get("tolerations", ()), taint) is None
    ]
