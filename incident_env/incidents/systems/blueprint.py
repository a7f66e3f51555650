"""A system under construction: the bricks from which the generator and its annexes build."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from incident_env.incidents.systems.naming import Naming
from incident_env.world.draws import Draws

_APPLICATIONS = ("cpp", "dotnet", "go", "java", "node", "python")

_Item = TypeVar("_Item")


@dataclass(eq=False, slots=True)
class Operation:
    service: str
    label: str
    fields: dict[str, Any]
    route: str = ""  # by which a gateway offers it

    def call(self, callee: "Operation", **how: object) -> None:
        self.fields.setdefault("calls", []).append({"to": callee.service, "operation": callee.label, **how})


@dataclass(eq=False, slots=True)
class Service:
    name: str
    subject: str
    fields: dict[str, Any]
    operations: list[Operation] = field(default_factory=list)

    def offer(self, label: str, route: str = "", **fields: object) -> Operation:
        self.operations.append(Operation(self.name, label, fields, route))
        return self.operations[-1]


class Blueprint:
    def __init__(self, draws: Draws, subjects: int) -> None:
        self.draws = draws
        self.naming = Naming(draws, subjects)
        self.services: list[Service] = []
        self._runtimes = self.shuffled(_APPLICATIONS)[: draws.choice((2, 3, 4))]

    def add(self, name: str, subject: str, kind: str, runtime: str, **more: object) -> Service:
        draws = self.draws
        fields: dict[str, Any] = {
            "kind": kind,
            "runtime": runtime,
            "memory_mb": draws.choice((2048, 4096, 8192) if kind == "database" else (256, 512, 1024, 2048)),
            "memory_used": round(draws.between(0.3, 0.6), 2),
        }
        if kind == "database":
            fields["disk_used"] = round(draws.between(0.3, 0.7), 2)
        elif kind == "cache":
            fields |= {"hit_rate": round(draws.between(0.92, 0.98), 2), "start_s": 15}
        elif kind != "runner":
            fields["replicas"] = draws.choice((2, 3, 3, 4))
        self.services.append(Service(name, subject, fields | more))
        return self.services[-1]

    def named(self, kind: str, runtime: str, subject: str = "", /, **more: object) -> Service:
        """Add a service that is named after a subject, by default a new one."""
        subject = subject or self.naming.subject()
        return self.add(self.naming.service(kind, subject, runtime), subject, kind, runtime, **more)

    def application(self, kind: str, **more: object) -> Service:
        """Our own code, with no operations yet."""
        subject, runtime = self.naming.subject(), self.draws.choice(self._runtimes)
        return self.named(kind, runtime, subject, code=self.naming.code(subject, runtime), **more)

    def of_kind(self, *kinds: str) -> list[Service]:
        return [service for service in self.services if service.fields["kind"] in kinds]

    def figure(self, low: float, high: float) -> float:
        """A time or a rate, rounded as a topology's file would have it."""
        return round(self.draws.between(low, high), 2)

    def shuffled(self, items: Sequence[_Item]) -> list[_Item]:
        return sorted(items, key=lambda _: self.draws.share())


def operations_of(services: Sequence[Service]) -> list[Operation]:
    return [operation for service in services for operation in service.operations]
