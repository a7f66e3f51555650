"""Reads a `declare_rca` as claims for the grader."""

from itertools import zip_longest

from incident_env.catalog.task import Family
from incident_env.engine.state import NONE
from incident_env.episode.actions import FALSE_ALARM, Action, BadAction
from incident_env.episode.grader import Claim
from incident_env.episode.sandbox import component_named
from incident_env.errors import unknown_name
from incident_env.rules.ledger import ANY_TYPE, MAX_CLAIMS
from incident_env.world.system import System


def read_declaration(action: Action, system: System, family: Family) -> dict[str, Claim]:
    """Each claim, by the way in which it is echoed."""
    targets, fault_types = _split(action.target), _split(action.fault_type)
    if not any(targets):
        raise BadAction("declare_rca needs a target: the service that is the cause")
    if len(targets) > MAX_CLAIMS:
        raise BadAction(f"declare_rca takes at most {MAX_CLAIMS} targets")
    if FALSE_ALARM in targets:
        if set(targets) != {FALSE_ALARM}:
            raise BadAction(f"the target '{FALSE_ALARM}' declares a false alarm, and must stand alone")
        return {FALSE_ALARM: (NONE, ANY_TYPE)}
    if family.classic:
        fault_types = []
    elif fault_types and len(fault_types) != len(targets):
        raise BadAction(f"declare_rca has {len(targets)} targets and {len(fault_types)} fault types")

    claims = {}
    for target, fault_type in zip_longest(targets, fault_types):
        if fault_type and fault_type not in family.fault_types:
            raise BadAction(unknown_name("fault_type", fault_type, family.fault_types))
        if target:
            claimed_type = family.fault_types.index(fault_type) if fault_type else ANY_TYPE
            claim = component_named(system, target).index, claimed_type
            claims[f"{target} ({fault_type})" if fault_type else target] = claim
    return claims


def _split(names: str) -> list[str]:
    return [name.strip() for name in names.rstrip(", ").split(",")] if names else []
