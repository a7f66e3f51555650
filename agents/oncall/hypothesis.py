"""A guess at the cause with the repair that will test it, and the commands that repairs are made of."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from .scene import Workload
from .terminal import quoted

_UNITS = {"m": 1e-3, "": 1, "k": 1e3, "M": 1e6, "G": 1e9, "Ki": 2**10, "Mi": 2**20, "Gi": 2**30, "Ti": 2**40}


class Hypothesis(NamedTuple):
    target: str
    field: str | None
    evidence: str
    repair: str
    undo: str = ""  # Nothing, if the repair is right whether or not it ends the incident.
    weight: float = 1.0  # from 0 to 1, for how well it explains the symptoms


def patch(ref: str, fields: object) -> str:
    return f"kubectl patch {ref} --type merge -p {quoted(fields)}"


def set_field(ref: str, pointer: str, value: object) -> str:
    """Unlike a merge patch, it replaces a map whole."""
    return f"kubectl patch {ref} --type json -p {quoted([{'op': 'add', 'path': pointer, 'value': value}])}"


def restart(workloads: Iterable[Workload]) -> str:
    return together(*(f"kubectl rollout restart {each.ref}" for each in workloads))


def together(*commands: str) -> str:
    return "; ".join(filter(None, commands))


def amount(quantity: object) -> float:
    parts = re.fullmatch(r"([\d.]+)([A-Za-z]*)", str(quantity))
    return float(parts[1]) * _UNITS.get(parts[2], 1) if parts else 0.0
