"""What exporters tell of a whole service. The figures are those of its dashboard."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from incident_env.backends.prometheus.counters import counter
from incident_env.backends.prometheus.family import (
    Family,
    Reading,
    gauge,
    is_ready,
    of_kinds,
    of_service,
    of_spec,
    size_of,
    state,
)
from incident_env.backends.prometheus.targets import EXPORTERS, VOLUMES, WORKLOADS
from incident_env.catalog.conditions import Condition
from incident_env.catalog.fields import QUEUES, STORES
from incident_env.catalog.vocabulary import Look
from incident_env.kube.cluster import Cluster
from incident_env.telemetry.gauges import THROTTLED_CPU
from incident_env.views.streams import shown_lag_s
from incident_env.world.system import Component, System

_VOLUME_BYTES = 100 * 2**30


def _deadlocks(stores: Reading) -> Any:
    return stores.by_service(np.add, stores.frames("groups", "rate") * stores.share_in(Condition.DEADLOCK))


def _connections(stores: Reading) -> Any:
    """A dashboard goes by the present limit, so under an earlier one they are counted from the frames."""
    size, shown = size_of("threads")(stores), stores.service
    if (is_present := size == shown["threads_max"]).all():
        return shown["clients_active"]
    in_use = stores.by_service(np.add, stores.frames("groups", "threads") * stores.frames("groups", "ready"))
    return np.where(is_present, shown["clients_active"], np.ceil(np.minimum(in_use, shown["ready"]) * size))


def _most_connections(stores: Reading) -> Any:
    return size_of("threads")(stores) * stores.service["replicas"]


def _lock_waits(stores: Reading) -> Any:
    return stores.service["request_rate"] * stores.service["lock_wait_ms"] / 1000


def _misses(caches: Reading) -> Any:
    return caches.service["request_rate"] * caches.service["cache_miss_rate"]


def _hits(caches: Reading) -> Any:
    return caches.service["request_rate"] - _misses(caches)


def _evictions(caches: Reading) -> Any:
    return _misses(caches) * (caches.service["conditions"] >> Condition.EVICTING & 1)


def _lag_s(queues: Reading) -> Any:
    rates = queues.service["request_rate"]
    return shown_lag_s(queues.service["queued_messages"], rates, rates[:, :1])


# The names that each runtime's exporter has for a store's figures. Others are named after the kind of store.
_EXPORTED = {
    "postgres": {
        "up": "pg_up",
        "connections": "pg_stat_activity_count",
        "connections_limit": "pg_settings_max_connections",
        "deadlocks_total": "pg_stat_database_deadlocks",
    },
    "mysql": {
        "up": "mysql_up",
        "connections": "mysql_global_status_threads_connected",
        "connections_limit": "mysql_global_variables_max_connections",
    },
    "mongodb": {"up": "mongodb_up", "connections": "mongodb_connections"},
    "redis": {
        "up": "redis_up",
        "connections": "redis_connected_clients",
        "connections_limit": "redis_config_maxclients",
        "hits_total": "redis_keyspace_hits_total",
        "misses_total": "redis_keyspace_misses_total",
        "evictions_total": "redis_evicted_keys_total",
    },
    "memcached": {
        "up": "memcached_up",
        "connections": "memcached_current_connections",
        "connections_limit": "memcached_max_connections",
        "evictions_total": "memcached_items_evicted_total",
    },
}


def _of_a_store(kind: str) -> Iterator[Family]:
    own = partial(Family, scraper=EXPORTERS)
    yield own("up", "gauge", "1 if the store answers.", state(is_ready), look=Look.HEALTH)
    yield own("connections", "gauge", "Open connections.", gauge(_connections))
    yield own("connections_limit", "gauge", "Connections allowed.", gauge(_most_connections), look=None)
    if kind == "database":
        yield own("deadlocks_total", "counter", "Writes aborted to break a deadlock.", counter(_deadlocks))
        yield own("lock_wait_seconds_total", "counter", "Time spent on locks.", counter(_lock_waits, 10**6))
    else:
        yield own("hits_total", "counter", "Lookups that found their key.", counter(_hits))
        yield own("misses_total", "counter", "Lookups that did not.", counter(_misses))
        yield own("evictions_total", "counter", "Keys dropped to make room.", counter(_evictions))


def _runs(kind: str, runtime: str, cluster: Cluster, component: Component) -> bool:
    return component.spec.kind == kind and component.spec.runtime == runtime


def store_families(system: System) -> Iterator[Family]:
    specs = [component.spec for component in system.components.values()]
    for kind, runtime in sorted({(spec.kind, spec.runtime) for spec in specs if spec.kind in STORES}):
        for family in _of_a_store(kind):
            name = _EXPORTED.get(runtime, {}).get(family.name, f"{kind}_{family.name}")
            yield replace(family, name=name, applies=partial(_runs, kind, runtime))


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
    def used(stores: Reading) -> Any:
        return np.round(_VOLUME_BYTES * _fullest("disk", stores))

    for name, figure, look in (
        ("used", used, Look.METRICS),
        ("available", lambda stores: _VOLUME_BYTES - used(stores), Look.METRICS),
        ("capacity", lambda stores: _VOLUME_BYTES, None),
    ):
        name, about = f"kubelet_volume_stats_{name}_bytes", f"The volume's {name} bytes."
        yield Family(name, "gauge", about, state(figure), VOLUMES, of_kinds("database"), look)


SERVICE_FAMILIES = (*_of_queues(), *_of_workloads(), *_of_volumes())
