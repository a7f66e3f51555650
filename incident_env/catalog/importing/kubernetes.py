"""What Kubernetes objects say about a system's services."""

import re
from base64 import b64decode
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from incident_env.catalog.importing.inventory import (
    MAX_VALUE_CHARS,
    Inventory,
    Workload,
    at,
    listed,
    mapping,
    megabytes,
    replicas_of,
    text,
)
from incident_env.catalog.topology import Service

_WORKLOADS = ("deployment", "statefulset")
_SIGNS_OF_PODS = ("template", "jobtemplate", "containers")
_SIDECAR = re.compile(r"exporter|sidecar|-proxy$|^envoy$|fluent|filebeat|otel|-agent$")
_REFERENCE = re.compile(r"\$\((\w+)\)")
_QUANTITY = re.compile(r"(\d{0,15}\.?\d{1,15}(?:[eE][-+]?\d{1,2})?) ?([mkKMGT]|[KMGT]i)?")
_SCALES = {None: 1, "m": 1e-3, "k": 1e3, "K": 1e3, "M": 1e6, "G": 1e9, "T": 1e12} | {
    f"{prefix}i": 1024**power for power, prefix in enumerate("KMGT", 1)
}
# The fields of a probe, by their names in a topology, with Kubernetes' defaults.
_PROBE = {
    "initial_delay_s": ("initialdelayseconds", 0),
    "period_s": ("periodseconds", 10),
    "timeout_s": ("timeoutseconds", 1),
    "failures": ("failurethreshold", 3),
}


class Objects:
    def __init__(self, items: Sequence[Any]) -> None:
        self._selectors: dict[str, dict[Any, Any]] = {}  # of each Service
        self.has_workloads = any(map(is_workload, items))
        self._fewest = {  # A workload that has an autoscaler seldom states its replicas.
            text(at(item, "spec", "scaletargetref", "name")): at(item, "spec", "minreplicas")
            for item in items
            if identity(item)[0] == "horizontalpodautoscaler"
        }
        self._settings = {identity(item): settings_of(item) for item in items if identity(item)[1]}

    def take(self, inventory: Inventory, item: Any) -> bool:
        """Whether the object is of a kind that tells anything."""
        kind, (sort, name) = text(at(item, "kind")), identity(item)
        if kind:
            inventory.objects.append(item)
        if sort == "service":
            self._selectors[name] = mapping(at(item, "spec", "selector"))
        elif sort not in _WORKLOADS:
            if runs_pods(item):
                inventory.notes.append(
                    f"Left out the {kind} {name}: only Deployments and StatefulSets are read."
                )
            return sort in ("configmap", "secret")
        elif not name:
            raise ValueError(f"a {kind} has no metadata.name")
        else:
            inventory.add(kind, name, self._workload(name, item))
            inventory.namespaces.update(filter(None, [text(at(item, "metadata", "namespace")).lower()]))
        return True

    def add_hosts(self, inventory: Inventory) -> None:
        """Callers know a Service's name, which need not be that of any workload that it selects."""
        having: dict[tuple[str, str], set[str]] = {}
        for name, workload in inventory.workloads.items():
            for key, value in workload.labels.items():
                having.setdefault((text(key), text(value)), set()).add(name)
        for name, selector in self._selectors.items():
            matches = [having.get((text(key), text(value)), set()) for key, value in selector.items()]
            if matches and (selected := set.intersection(*sorted(matches, key=len))):
                inventory.hosts[name] = sorted(selected)

    def _workload(self, name: str, item: Any) -> Workload:
        spec = at(item, "spec")
        main = main_container(name, listed(at(spec, "template", "spec", "containers")))
        limits, requests = (_amounts(at(main, "resources", bound)) for bound in ("limits", "requests"))
        for field, amount in limits.items():
            if isinstance(amount, str):
                cause = f"limit '{amount[:40]}' is not a quantity such as 500m or 128Mi"
                raise ValueError(f"{name}: the {field.removesuffix('_mb')} {cause}")
        replicas = at(spec, "replicas")
        replicas = self._fewest.get(name) if replicas is None else replicas
        sizes = {"replicas": replicas_of(name, replicas), **limits, **_start_s(main)}
        packaging = {
            "namespace": text(at(item, "metadata", "namespace")).lower(),
            "port": next((at(port, "containerport") for port in listed(at(main, "ports"))), None),
            "cpu_request": requests.get("cpu"),
            "memory_request_mb": requests.get("memory_mb"),
            "probe": _probe(at(main, "readinessprobe") or at(main, "livenessprobe")),
        }
        labels = mapping(at(spec, "template", "metadata", "labels"))
        return Workload(text(at(main, "image")), labels, sizes, packaging, self._variables(main))

    def _variables(self, container: Any) -> dict[str, str]:
        """Its environment, and its arguments under their places."""
        variables: dict[str, str] = {}

        def expanded(value: Any) -> str:
            whole = _REFERENCE.sub(lambda match: variables.get(match[1], "")[:255], text(value))
            return whole[:MAX_VALUE_CHARS]

        for source in listed(at(container, "envfrom")):
            prefix = text(at(source, "prefix"))[:255]
            for sort in ("configmap", "secret"):
                settings = self._settings.get((sort, text(at(source, f"{sort}ref", "name"))), {})
                variables |= {prefix + key: each for key, each in settings.items()} if prefix else settings
        for variable in listed(at(container, "env")):
            value = expanded(at(variable, "value"))
            for sort in ("configmap", "secret"):
                if reference := at(variable, "valuefrom", f"{sort}keyref"):
                    settings = self._settings.get((sort, text(at(reference, "name"))), {})
                    value = settings.get(text(at(reference, "key")), "")
            variables[text(at(variable, "name"))] = value
        arguments = listed(at(container, "command")) + listed(at(container, "args"))
        return variables | {str(place): expanded(each) for place, each in enumerate(arguments)}


def main_container(workload: str, containers: list[Any]) -> Any:
    return min(
        containers,
        key=lambda each: (at(each, "name") != workload, bool(_SIDECAR.search(text(at(each, "name"))))),
        default=None,
    )


def is_workload(item: Any) -> bool:
    return identity(item)[0] in _WORKLOADS


def runs_pods(item: Any) -> bool:
    return any(at(item, "spec", key) for key in _SIGNS_OF_PODS)


def identity(item: Any) -> tuple[str, str]:
    return text(at(item, "kind")).lower(), text(at(item, "metadata", "name")).lower()


def settings_of(item: Any) -> dict[str, str]:
    """The data of a ConfigMap or a Secret."""
    settings = {text(key): text(value) for key, value in mapping(at(item, "data")).items()}
    for key in settings if identity(item)[0] == "secret" else ():
        with suppress(ValueError):  # A placeholder holds no address.
            settings[key] = b64decode(settings[key]).decode()
    return settings | {text(key): text(value) for key, value in mapping(at(item, "stringdata")).items()}


def _amounts(quantities: Any) -> dict[str, Any]:
    """In cores and MB. One that is no quantity stays the text that it is."""
    amounts: dict[str, Any] = {}
    for resource, field in (("cpu", "cpu"), ("memory", "memory_mb")):
        stated = text(at(quantities, resource))
        if not (match := _QUANTITY.fullmatch(stated or "0")):
            amounts[field] = stated
        elif amount := float(match[1]) * _SCALES[match[2]]:
            amounts[field] = round(amount, 6) if resource == "cpu" else megabytes(amount)
    return amounts


def _start_s(container: Any) -> dict[str, float]:
    """A real program starts before its probes give up on it, so ours has to as well."""
    timing = _probe(at(container, "startupprobe") or at(container, "livenessprobe")) or {}
    numbers = [timing.get(field) for field in ("initial_delay_s", "period_s", "failures")]
    delay_s, period_s, failures = (
        each if isinstance(each, int) and 0 <= each < 2**31 else 3600 for each in numbers
    )
    start_s = (delay_s + period_s * (failures - 1)) // 2
    return {"start_s": start_s} if start_s < Service.model_fields["start_s"].default else {}


def _probe(probe: Any) -> dict[str, Any] | None:
    stated = text(at(probe, "httpget", "path")).partition("?")[0]  # A query may hold a token.
    path = {"path": stated or "/"} if at(probe, "httpget") else {}
    return path | {ours: at(probe, key) or usual for ours, (key, usual) in _PROBE.items()} if probe else None
