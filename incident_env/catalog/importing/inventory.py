"""What a user's files say about a system, whichever tool they were written for."""

import re
from dataclasses import dataclass, field
from typing import Any

from incident_env.catalog.fields import NAME_PATTERN, field_name
from incident_env.catalog.topology import MAX_SERVICES

MAX_VARIABLES = 5000
MAX_VALUE_CHARS = 4096  # of a variable that are searched for addresses


@dataclass(frozen=True)
class Workload:
    image: str
    labels: dict[str, Any]  # of its pods
    sizes: dict[str, float]  # those of a topology's fields that it states
    packaging: dict[str, Any]  # likewise of its entry in `conventions.workloads`, but for the image
    variables: dict[str, str]  # They may hold passwords, so no value is ever shown.
    needs: tuple[str, ...] = ()  # the workloads that must start before it


@dataclass
class Inventory:
    workloads: dict[str, Workload] = field(default_factory=dict)
    hosts: dict[str, list[str]] = field(default_factory=dict)  # the workloads behind each further name
    namespaces: set[str] = field(default_factory=set)
    notes: list[str] = field(default_factory=list)
    objects: list[Any] = field(default_factory=list)  # of Kubernetes, as they were read
    addresses: dict[str, dict[str, str]] = field(default_factory=dict)  # by caller and callee, the variable

    def add(self, kind: str, name: str, workload: Workload) -> None:
        if not (re.fullmatch(NAME_PATTERN, name) and name[-1].isalnum()):
            raise ValueError(f"'{name[:80]}' cannot name a {kind}")
        if len(self.workloads) > MAX_SERVICES or len(workload.variables) > MAX_VARIABLES:
            raise ValueError(
                f"{name}: the limit is {MAX_SERVICES:,} services, of {MAX_VARIABLES:,} variables each"
            )
        if workload.sizes["replicas"] == 0:
            self.notes.append(f"Ignored the {kind} {name}: it has 0 replicas.")
        elif self.workloads.setdefault(name, workload) != workload:
            self.notes.append(f"{name} is defined more than once: took the first.")

    def behind(self, name: str) -> dict[str, float]:
        """The workloads that answer to a name, each with its share of the requests."""
        pods = {each: self.workloads[each].sizes["replicas"] for each in self.hosts.get(name, ())}
        total = sum(pods.values())
        return {each: count / total for each, count in pods.items()} or {name: 1.0}


def replicas_of(name: str, stated: object) -> int:
    if stated is not None and not re.fullmatch(r"\d{1,9}(\.0*)?", str(stated).strip()):
        raise ValueError(f"{name}: replicas must be a whole number, not '{str(stated)[:40]}'")
    return 1 if stated is None else int(float(str(stated)))


def megabytes(size: float) -> int:
    return max(round(size / 2**20), 1)


def split_image(image: str) -> tuple[str, str, str]:
    """Its path with the last slash, its own name and its tag. A digest is dropped."""
    path, slash, last = image.partition("@")[0].rpartition("/")
    software, _, tag = last.partition(":")
    return path + slash, software, tag


def at(value: Any, *keys: str) -> Any:
    """What lies under some keys, which are given in lower case, or None."""
    for key in keys:
        value = next((item for name, item in mapping(value).items() if field_name(name) == key), None)
    return value


def mapping(value: Any) -> dict[Any, Any]:
    return value if isinstance(value, dict) else {}


def listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def text(value: Any) -> str:
    """A single value as it was typed, and nothing for a collection."""
    return "" if value is None or isinstance(value, dict | list) else str(value).strip()[:MAX_VALUE_CHARS]
