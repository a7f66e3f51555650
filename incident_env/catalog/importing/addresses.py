"""The calls that workloads' variables and arguments give away."""

import re
from collections.abc import Container, Iterable, Iterator
from functools import cache

from incident_env.catalog.conventions import VARIABLE_PATTERN
from incident_env.catalog.importing.inventory import Inventory

_WORD = re.compile(r"[a-z0-9_.-]+")
_BEFORE_A_HOST = ("://", "@", ":///", "host=", "server=", "addr=")  # in URLs, flags and connection strings
_PORT = re.compile(r":\d")
_REST_OF_A_LOGIN = re.compile(r"[^/,; @]{0,200}@")
_NAMES_A_HOST = re.compile(r"(host(name)?|addr(ess|esse)?|endpoint|server|broker|node|service|svc|url)s?$")


def calls_in_variables(
    inventory: Inventory, callers: Iterable[str], ignored: Container[str]
) -> Iterator[tuple[str, str]]:
    """Each caller, with the name by which it knows its callee. The inventory keeps the variables."""

    @cache  # Many workloads may share a file of variables.
    def hosts_in(variable: str, value: str) -> list[str]:
        hosts = filter(None, (_host(inventory, each) for each in _addresses(variable, value.lower())))
        return [host for host in hosts if not any(each in ignored for each in inventory.behind(host))]

    for name in callers:
        workload = inventory.workloads[name]
        hosts: dict[str, None] = {}
        for variable, value in workload.variables.items():
            hosts |= dict.fromkeys(found := hosts_in(variable, value))
            if found and re.fullmatch(VARIABLE_PATTERN, variable):  # A later one may be made of earlier ones.
                inventory.addresses.setdefault(name, {})[next(iter(inventory.behind(found[0])))] = variable
        # What must start first is often not called directly, so it counts only for want of any address.
        others = [host for host in hosts if name not in inventory.behind(host)]
        for host in others or filter(inventory.workloads.__contains__, workload.needs):
            yield name, host


def address_within(inventory: Inventory, variable: str, value: str) -> str:
    """The first of a service's in a value, with its port and nothing else. Empty if there is none."""
    for address in _addresses(variable, value.lower()):
        if _host(inventory, address):
            port = re.search(rf"{re.escape(address)}(:\d{{1,5}})(?![^/]*@)", value.lower())
            return address + (port[1] if port else "")
    return ""


def _addresses(variable: str, value: str) -> Iterator[str]:
    """A bare word is one only if its variable says so, or `POSTGRES_USER=orders` would be a call."""
    is_a_list_of_hosts = _NAMES_A_HOST.search(variable.lower()) and "/" not in value
    for word in _WORD.finditer(value):
        marked = value.endswith(_BEFORE_A_HOST, 0, word.start()) or _PORT.match(value, word.end())
        if (marked or is_a_list_of_hosts) and not _REST_OF_A_LOGIN.match(value, word.end()):
            yield word[0]


def _host(inventory: Inventory, address: str) -> str | None:
    """The known name in `name`, `name.NAMESPACE`, `name.NAMESPACE.svc...` or `pod.name.NAMESPACE.svc...`."""
    labels = address.rstrip(".").split(".")
    if "svc" in labels[2:4]:
        labels = labels[: labels.index("svc", 2) - 1]
    elif len(labels) > 1 and labels[-1] in {"default", *inventory.namespaces}:
        labels = labels[:-1]
    if len(labels) == 2 and labels[0].rpartition("-")[0] in inventory.workloads:  # a StatefulSet's pod
        labels = labels[1:]
    name = ".".join(labels)
    return name if name in inventory.hosts or name in inventory.workloads else None
