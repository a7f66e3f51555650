"""A container's environment, which is read once, when it starts."""

import math
import re
from collections.abc import Mapping

from incident_env.kube.api.kinds import CONFIG_MAP, SECRET, Kind
from incident_env.kube.api.objects import NOTHING, Object, annotations_of, dig, labels_of
from incident_env.kube.api.quantities import amount
from incident_env.kube.api.status import quoted
from incident_env.kube.cluster import Cluster
from incident_env.kube.network.certificates import decoded
from incident_env.kube.state.needs import stated
from incident_env.kube.state.runs import PodRun

MAX_VALUE_CHARACTERS = 131_072

_REFERENCE = re.compile(r"\$\$|\$\(([-.\w]{1,253})\)")
_MARK = re.compile(r"metadata\.(labels|annotations)\['(.*)'\]")


class Missing(Exception):
    """Something that a pod refers to does not exist. Its message is the kubelet's."""


def data_of(
    cluster: Cluster, kind: Kind, namespace: str, name: str, *, optional: bool = False
) -> Mapping[str, str]:
    """Of a ConfigMap or a Secret, as text."""
    if not (whole := cluster.store.get(kind, (namespace, name))):
        if optional:
            return NOTHING
        raise Missing(f"{kind.name.lower()} {quoted(name)} not found")
    data: Mapping[str, str] = whole.get("data", NOTHING)
    return {key: decoded(value) for key, value in data.items()} if kind is SECRET else data


def environment_of(
    cluster: Cluster, namespace: str, container: Object, run: PodRun | None = None
) -> dict[str, str]:
    """With no pod, the values that would be its own are empty."""
    environment: dict[str, str] = {}
    for source in container.get("envFrom", ()):
        kind, reference = (
            (CONFIG_MAP, source["configMapRef"])
            if "configMapRef" in source
            else (SECRET, source["secretRef"])
        )
        optional, prefix = reference.get("optional", False), source.get("prefix")
        data = data_of(cluster, kind, namespace, reference["name"], optional=optional)
        environment |= {prefix + key: value for key, value in data.items()} if prefix else data
    for variable in container.get("env", ()):
        if "valueFrom" not in variable:
            environment[variable["name"]] = expanded(variable.get("value", ""), environment)
        elif (value := _value_from(cluster, namespace, container, run, variable["valueFrom"])) is not None:
            environment[variable["name"]] = value
    return environment


def expanded(text: str, environment: Mapping[str, str]) -> str:
    """With each `$(NAME)` filled in."""
    if "$" not in text:
        return text
    room = MAX_VALUE_CHARACTERS

    def value(match: re.Match[str]) -> str:
        nonlocal room
        found = (environment.get(match[1], match[0]) if match[1] else "$")[:room]
        room -= len(found)
        return found

    return _REFERENCE.sub(value, text)


def own_value(cluster: Cluster, container: Object, run: PodRun, source: Object) -> str:
    """What the downward API tells a pod about itself."""
    machine = cluster.machines[run.node]
    if reference := source.get("resourceFieldRef"):
        bound, _, name = reference["resource"].partition(".")
        named = next(
            (each.spec for each in run.containers if each.name == reference.get("containerName")), container
        )
        size = amount(
            stated(named, bound).get(name, machine.allocatable.get(name, 0) / 1000 * (bound == "limits"))
        )
        return str(math.ceil(size / (amount(reference.get("divisor", "1")) or 1)))
    path = source["fieldRef"]["fieldPath"]
    if path == "metadata.namespace":  # Every pod has this in the volume of its token.
        return run.key[0]
    if match := _MARK.fullmatch(path):
        return (labels_of if match[1] == "labels" else annotations_of)(run.pod).get(match[2], "")
    if path.startswith("status."):
        return machine.address if "host" in path else run.address
    found = dig(run.pod, *path.split("."), default="")
    return (
        "\n".join(f"{key}={quoted(value)}" for key, value in found.items())
        if isinstance(found, dict)
        else str(found)
    )


def _value_from(
    cluster: Cluster, namespace: str, container: Object, run: PodRun | None, source: Object
) -> str | None:
    for field, kind in (("configMapKeyRef", CONFIG_MAP), ("secretKeyRef", SECRET)):
        if reference := source.get(field):
            name, key, optional = reference["name"], reference["key"], reference.get("optional", False)
            value = data_of(cluster, kind, namespace, name, optional=optional).get(key)
            if value is None and not optional:
                raise Missing(f"couldn't find key {key} in {kind.name} {namespace}/{name}")
            return value
    return own_value(cluster, container, run, source) if run else ""
