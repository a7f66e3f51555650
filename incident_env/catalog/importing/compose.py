"""What a Compose file says about a system's services."""

import io
import re
from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

from dotenv import dotenv_values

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
from incident_env.files import read_text

_DEFAULT = r"(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*"  # It may hold references, two deep.
_REFERENCE = re.compile(rf"\$(?:(\$)|(\w+)|\{{(\w+)(?:(:?[-?+])({_DEFAULT}))?\}})")
_MERGE_FIRST = "merge the files first, with `docker compose config`"
_BYTES = re.compile(r"(\d{1,15}(?:\.\d{1,15})?) ?([kmg]?)i?b?")
_CORES = re.compile(r"\d{0,9}\.?\d{1,9}")

_EnvFiles = Callable[[str], dict[str, str]]  # the variables of each, by its path


def has_services(document: Any) -> bool:
    return not at(document, "kind") and bool(mapping(at(document, "services")) or at(document, "include"))


def take(inventory: Inventory, document: Any, file: Path) -> bool:
    """Whether it is a whole Compose file. References are looked up in its `.env` alone."""
    services = mapping(at(document, "services"))
    is_whole = any(at(each, "image") or at(each, "build") for each in services.values())
    if not is_whole or at(document, "include") or any(at(each, "extends") for each in services.values()):
        inventory.notes.append(f"{file} builds on another file, which is not followed: {_MERGE_FIRST}.")
    known = _env_file(file.with_name(".env"), {})
    env_file = cache(lambda path: _env_file(file.parent / path, known))
    for key, service in services.items() if is_whole else ():
        name = text(key).lower()
        if at(service, "profiles"):
            inventory.notes.append(f"Left out {name}, which starts only under a profile.")
            continue
        inventory.add("Compose service", name, _workload(name, service, known, env_file))
        networks = mapping(at(service, "networks")).values()
        aliases = [alias for network in networks for alias in listed(at(network, "aliases"))]
        for alias in (at(service, "container_name"), at(service, "hostname"), *aliases):
            if alias and name in inventory.workloads:
                inventory.hosts.setdefault(_expanded(alias, known).lower(), [name])
    for link in (each for service in services.values() for each in listed(at(service, "links"))):
        linked, _, alias = text(link).lower().partition(":")
        if alias and linked in inventory.workloads:
            inventory.hosts.setdefault(alias, [linked])
    return is_whole


def _workload(name: str, service: Any, known: Mapping[str, str], env_file: _EnvFiles) -> Workload:
    def first(*values: Any) -> str:
        return next((_expanded(each, known) for each in values if each is not None), "")

    limits, replicas = at(service, "deploy", "resources", "limits"), at(service, "deploy", "replicas")
    sizes: dict[str, float] = {"replicas": replicas_of(name, first(replicas, at(service, "scale")) or None)}
    if cores := _cores(name, first(at(limits, "cpus"), at(service, "cpus"))):
        sizes["cpu"] = cores
    if size := _bytes(name, first(at(limits, "memory"), at(service, "mem_limit"))):
        sizes["memory_mb"] = megabytes(size)
    ports = [at(each, "target") or each for key in ("ports", "expose") for each in listed(at(service, key))]
    port = first(*ports).rpartition(":")[2].partition("/")[0]  # as in 127.0.0.1:80:8080/tcp
    before = (at(service, "depends_on"), at(service, "links"))
    needs = [
        text(each).partition(":")[0].lower() for names in before for each in listed(names) or mapping(names)
    ]
    variables = _variables(service, known, env_file)
    return Workload(first(at(service, "image")), {}, sizes, {"port": port or None}, variables, tuple(needs))


def _variables(service: Any, known: Mapping[str, str], env_file: _EnvFiles) -> dict[str, str]:
    """Its environment, and its arguments under their places."""
    variables: dict[str, str] = {}
    files = at(service, "env_file")
    for each in listed(files) or [files]:
        if path := text(at(each, "path") or each):
            variables |= env_file(path)
    environment = at(service, "environment")
    pairs = [text(each).partition("=") for each in listed(environment)]
    stated = {key: value if said else None for key, said, value in pairs} | mapping(environment)
    for key, value in stated.items():
        variables[text(key)] = known.get(text(key), "") if value is None else _expanded(value, known)
    arguments = listed(at(service, "command")) or [at(service, "command")]
    return variables | {str(place): _expanded(each, known) for place, each in enumerate(arguments)}


def _env_file(path: Path, known: Mapping[str, str]) -> dict[str, str]:
    """One that is missing is empty, since such files are often kept out of a repository."""
    values = dict(known)
    stated = dotenv_values(stream=io.StringIO(read_text(path)), interpolate=False) if path.is_file() else {}
    for key, value in stated.items():
        values[key] = _expanded(value, values)
    return {key: values[key] for key in stated}


def _expanded(value: Any, known: Mapping[str, str]) -> str:
    def replacement(match: re.Match[str]) -> str:
        dollar, bare, name, operator, other = match.groups("")
        found, other = known.get(bare or name, "")[:255], other and _expanded(other, known)
        is_set = bool(found) if operator.startswith(":") else (bare or name) in known
        if operator.endswith("+"):
            return other if is_set else ""
        return dollar or (other if operator.endswith("-") and not is_set else found)

    return _REFERENCE.sub(replacement, text(value))[:MAX_VALUE_CHARS]


def _cores(name: str, stated: str) -> float:
    if stated and not _CORES.fullmatch(stated):
        raise ValueError(f"{name}: the cpus '{stated[:40]}' are not a number such as 0.5")
    return float(stated or 0)


def _bytes(name: str, stated: str) -> float:
    if not (match := _BYTES.fullmatch(stated.lower() or "0")):
        raise ValueError(f"{name}: the memory limit '{stated[:40]}' is not a size such as 512M or 1g")
    return float(match[1]) * (1 << 10 * ("", "k", "m", "g").index(match[2]))
