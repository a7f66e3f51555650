"""What a fault is aimed at."""

from typing import NamedTuple

from incident_env.errors import InputError, unknown_name
from incident_env.world.system import Component, System


class Target(NamedTuple):
    service: Component
    pod: int | None = None

    @property
    def name(self) -> str:
        return self.service.name if self.pod is None else f"{self.service.name}-{self.pod}"

    def pods(self) -> "list[Target]":
        if self.pod is not None:
            return [self]
        return [Target(self.service, pod) for pod in range(self.service.spec.replicas)]


def target_named(system: System, name: str) -> Target:
    if service := system.components.get(name):
        return Target(service)
    stem, _, number = name.rpartition("-")
    if not (number.isascii() and number.isdigit() and (service := system.components.get(stem))):
        raise InputError(unknown_name("service", name, system.components))
    if int(number) >= service.spec.replicas:
        raise InputError(f"there is no pod '{name}': the last is {stem}-{service.spec.replicas - 1}")
    return Target(service, int(number))
