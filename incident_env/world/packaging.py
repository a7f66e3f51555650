"""A system's conventions, spelled out for each of its services."""

import re
from functools import lru_cache
from typing import NamedTuple

from incident_env.catalog.conventions import Probe, Workload
from incident_env.world.system import Component, System

_STOCK_PORTS = {
    "postgres": 5432,
    "mysql": 3306,
    "mongodb": 27017,
    "redis": 6379,
    "memcached": 11211,
    "rabbitmq": 5672,
    "kafka": 9092,
    "vault": 8200,
}
_USUAL = Workload()


class Package(NamedTuple):
    """How one service is shipped and found."""

    namespace: str
    job: str  # the value of the site's job label
    image: str  # without a tag
    port: int
    speaks_http: bool
    command: list[str]
    args: list[str]
    cpu_request: float  # cores
    memory_request_mb: float
    probe: Probe


class Packaging:
    def __init__(self, system: System) -> None:
        self.conventions = conventions = system.conventions
        self.namespace = conventions.namespace or re.sub(r"[_.]", "-", system.name).strip("-")
        self.packages = {each: self._package(each) for each in system.components.values()}

    def _package(self, component: Component) -> Package:
        conventions, spec = self.conventions, component.spec
        own = conventions.workloads.get(component.name, _USUAL)
        names = {"namespace": self.namespace, "service": component.name}
        cpu_request = own.cpu_request or max(round(conventions.cpu_request * spec.cpu, 3), 0.001)
        memory_request = own.memory_request_mb or max(round(conventions.memory_request * spec.memory_mb), 1)
        return Package(
            own.namespace or self.namespace,
            conventions.job.format_map(names),
            (own.image or conventions.image).format_map(names),
            own.port or _STOCK_PORTS.get(spec.runtime, conventions.port),
            spec.runtime not in _STOCK_PORTS,
            own.command,
            own.args,
            min(cpu_request, spec.cpu),
            min(memory_request, spec.memory_mb),
            own.probe or conventions.probe,
        )


packaging_of = lru_cache(maxsize=256)(Packaging)
