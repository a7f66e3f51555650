"""A record as Replay shows it. Nothing here simulates."""

from collections.abc import Mapping
from functools import lru_cache

from incident_env.catalog.loader import Catalog
from incident_env.console.index import row_of
from incident_env.console.json_values import Json
from incident_env.episode.briefing import is_raw
from incident_env.episode.records import Cause, ObjectCause, Record
from incident_env.errors import InputError

_OF_A_STEP = {
    *("action", "observation", "data", "reward", "judge_score", "judge_feedback"),
    *("reply", "reasoning", "model", "asides"),
}


def view_of(record: Record, catalog: Catalog) -> Json:
    services = list(record.health)
    return row_of(record) | {
        "topology": record.topology,
        "judge": record.judge,
        "raw": is_raw(record.briefing_data),
        "withheld": record.withheld,
        "briefing": record.briefing,
        "briefing_data": record.briefing_data,
        "result": record.result.model_dump(),
        "summaries": [_summary(catalog, cause) for cause in record.result.causes],
        "services": services,
        "calls": _calls(catalog, record.topology, frozenset(services)),
        "health": unwell(record.health),
        "steps": [
            step.model_dump(include=_OF_A_STEP, exclude_none=True) | {"health": unwell(step.health)}
            for step in record.steps
        ],
    }


def unwell(health: Mapping[str, str]) -> list[tuple[str, str]]:
    """Most services are healthy most of the time, so those are left out."""
    return [(service, status) for service, status in health.items() if status != "healthy"]


def _summary(catalog: Catalog, cause: Cause) -> str:
    name, files = cause.fault_type, catalog.files()
    if isinstance(cause, ObjectCause):
        return catalog.cluster_fault(name).summary if name in files["Kubernetes fault"] else ""
    return catalog.mechanism(name).summary if name in files["fault type"] else ""


@lru_cache(maxsize=64)
def _calls(catalog: Catalog, name: str | None, services: frozenset[str]) -> list[tuple[str, str]] | None:
    """Of a named topology. A record does not say which generated one it had."""
    try:
        topology = catalog.topology(name or "")
    except InputError:
        return None
    if services != set(topology.services):
        return None
    calls = (
        (caller, call.to)
        for caller, service in topology.services.items()
        for operation in service.operations.values()
        for call in operation.calls
    )
    return list(dict.fromkeys(calls))
