"""What exporters tell of a whole service. The figures are those of its dashboard."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from incident_env.backends.prometheus.family import (
    Family,
    Reading,
    of_kinds,
    of_service,
    of_spec,
    state,
)
from incident_env.backends.prometheus.store_metrics import capacity_bytes, used_bytes
from incident_env.backends.prometheus.targets import EXPORTERS, VOLUMES, WORKLOADS
from incident_env.catalog.fields import QUEUES
from incident_env.catalog.vocabulary import Look
from incident_env.telemetry.gauges import THROTTLED_CPU
from incident_env.views.streams import shown_lag_s


def _lag_s(queues: Reading) -> Any:
    rates = queues.service["request_rate"]
    return shown_lag_s(queues.service["queued_messages"], rates, rates[:, :1])


def _of_queues() -> Iterator[Family]:
    own = partial(Family, type="gauge", scraper=EXPORTERS, applies=of_kinds(*QUEUES), look=Look.LAG)
    objective = state(of_spec("lag_objective_s"))
    yield own("queue_messages", help="Messages that wait.", read=state(of_service("queued_messages")))
    yield own("queue_lag_seconds", help="Age of the oldest message.", read=state(_lag_s))
    yield own("queue_lag_objective_seconds", help="The lag that users bear.", read=objective, look=None)


def _fullest(resource: str, services: Reading) -> Any:
    return services.by_service(np.maximum, services.frames("groups", resource))


def _of_workloads() -> Iterator[Family]:
    """Alerts go by these, since a single pod's figures flap with its luck at the load balancer."""
    for resource, word, most in (("cpu", "CPU", THROTTLED_CPU), ("memory", "memory", 1.0)):
        about = f"Share of the {word} limit in use, in the pods that use most."
        share = state(partial(_share, resource, most))
        yield Family(f"workload_{resource}_usage_ratio", "gauge", about, share, WORKLOADS)


def _share(resource: str, most: float, services: Reading) -> Any:
    return np.minimum(_fullest(resource, services), most).round(6)


def _of_volumes() -> Iterator[Family]:
    for name, figure, look in (
        ("used", used_bytes, Look.METRICS),
        ("available", lambda stores: capacity_bytes(stores) - used_bytes(stores), Look.METRICS),
        ("capacity", capacity_bytes, None),
    ):
        name, about = f"kubelet_volume_stats_{name}_bytes", f"The volume's {name} bytes."
        yield Family(name, "gauge", about, state(figure), VOLUMES, of_kinds("database"), look)


SERVICE_FAMILIES = (*_of_queues(), *_of_workloads(), *_of_volumes())
