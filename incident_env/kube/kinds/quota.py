"""What a service may be given. More would drown most faults, and less would be a way to switch it off."""

from typing import Any

from incident_env.catalog.vocabulary import Spec
from incident_env.kube.api.quantities import cpu_text, memory_text
from incident_env.kube.api.status import Forbidden
from incident_env.kube.cluster import Object
from incident_env.kube.kind import Item, Kind, service_item
from incident_env.kube.visit import Visit
from incident_env.rules.table import QUOTA
from incident_env.world.system import Component

SMALLEST, LARGEST = 0.5, 2.0  # a container's limits, over its usual ones
MEMORY_ROOM = 1.4  # nor may its memory limit be less than this, over what it usually needs

_SLACK = 1e-6


def _hard(visit: Visit, component: Component) -> tuple[int, float]:
    """Pods, and the sum of their CPU limits."""
    pods = round(QUOTA * visit.scene.service(component, "usual_replicas"))
    return pods, pods * component.spec.cpu


def most_replicas(visit: Visit, component: Component, cores: float) -> int:
    pods, all_cores = _hard(visit, component)
    return min(pods, int(all_cores / cores + _SLACK))


def check_replicas(visit: Visit, component: Component, replicas: float, cores: float) -> None:
    if replicas > most_replicas(visit, component, cores):
        pods, all_cores = _hard(visit, component)
        raise Forbidden(
            f"exceeded quota: {component.name}, requested: limits.cpu={cpu_text(replicas * cores)},"
            f"pods={replicas:.0f}, limited: limits.cpu={cpu_text(all_cores)},pods={pods}"
        )


def check_limits(component: Component, cores: float, memory_mb: float) -> None:
    usual = component.spec
    least_mb = min(round(usual.memory_mb * max(SMALLEST, MEMORY_ROOM * usual.memory_used)), usual.memory_mb)
    for name, text, limit, least, most in (
        ("cpu", cpu_text, cores, SMALLEST * usual.cpu, LARGEST * usual.cpu),
        ("memory", memory_text, memory_mb, least_mb, LARGEST * usual.memory_mb),
    ):
        if not least * (1 - _SLACK) <= limit <= most * (1 + _SLACK):
            bound = f"maximum {name}" if limit > most else f"minimum {name}"
            allowed = text(most if limit > most else least)
            raise Forbidden(f"{bound} usage per Container is {allowed}, but limit is {text(limit)}")


def _body(visit: Visit, item: Item) -> Object:
    (pods, cores), spec = _hard(visit, item.source), visit.spec(item.source)
    hard = {"limits.cpu": cpu_text(cores), "pods": str(pods)}
    used = {
        "limits.cpu": cpu_text(spec[Spec.REPLICAS] * spec[Spec.CPU_CORES]),
        "pods": f"{spec[Spec.REPLICAS]:.0f}",
    }
    return {"spec": {"hard": hard}, "status": {"hard": hard, "used": used}}


def _cells(visit: Visit, item: Item) -> list[Any]:
    status = _body(visit, item)["status"]
    return [f"{name}: {status['used'][name]}/{status['hard'][name]}" for name in ("pods", "limits.cpu")]


QUOTAS = Kind(
    "ResourceQuota",
    "resourcequotas",
    short=("quota",),
    items=lambda visit, components: [service_item(visit, each, {}, each) for each in components],
    body=_body,
    columns=("Name", "Request", "Limit", "Age"),
    cells=_cells,
)
