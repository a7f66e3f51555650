"""The exporters of databases and caches, under the names that the real ones give their metrics."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, Literal, NamedTuple

import numpy as np

from incident_env.backends.prometheus.counters import counter
from incident_env.backends.prometheus.family import (
    Family,
    Figure,
    Reading,
    Rows,
    gauge,
    is_ready,
    size_of,
    state,
)
from incident_env.backends.prometheus.targets import EXPORTERS
from incident_env.catalog.conditions import Condition
from incident_env.catalog.fields import STORES
from incident_env.catalog.vocabulary import Look, Spec
from incident_env.engine.state import TICK_S
from incident_env.kube.api.quantities import MIB
from incident_env.kube.cluster import Cluster
from incident_env.kube.site.controls import DISK_GIB, MOST_DOUBLINGS
from incident_env.views.stores import ROWS_PER_CPU_MS
from incident_env.world.system import Component, System


def _connections(stores: Reading) -> Any:
    """A dashboard goes by the present limit, so under an earlier one they are counted from the frames."""
    size, shown = size_of("threads")(stores), stores.service
    if (is_present := size == shown["threads_max"]).all():
        return shown["clients_active"]
    in_use = stores.by_service(np.add, stores.frames("groups", "threads") * stores.frames("groups", "ready"))
    return np.where(is_present, shown["clients_active"], np.ceil(np.minimum(in_use, shown["ready"]) * size))


def _most_connections(stores: Reading) -> Any:
    return size_of("threads")(stores) * stores.service["replicas"]


def _in_transaction(stores: Reading) -> Any:
    """The connections that clients have taken from their pools and never given back."""
    leaked = stores.frames("groups", "leaked_connections") * stores.frames("groups", "ready")
    held = np.zeros(stores.exists.shape)
    for row, target in zip(held, stores.targets, strict=True):
        for client in target.component.clients:
            if client.pool_peer is target.component:
                row += np.rint(
                    leaked[stores.scene.groups(client)] * stores.scene.service(client, "pool")
                ).sum(0)
    return np.minimum(held, _connections(stores))


def _stale(stores: Reading) -> Any:
    return np.minimum(stores.service["clients_stale"], _connections(stores) - _in_transaction(stores))


def _running(stores: Reading) -> Any:
    return _connections(stores) - _in_transaction(stores) - _stale(stores)


def _deadlocks(stores: Reading) -> Any:
    return stores.by_service(np.add, stores.frames("groups", "rate") * stores.share_in(Condition.DEADLOCK))


def _lock_time(stores: Reading) -> Any:
    """Seconds of waiting in each second, which is also how many wait."""
    return stores.service["request_rate"] * stores.service["lock_wait_ms"] / 1000


def _waiting(stores: Reading) -> Any:
    return np.minimum(np.rint(_lock_time(stores)), _connections(stores))


def _statements(stores: Reading) -> Any:
    return stores.service["request_rate"]


def _failures(stores: Reading) -> Any:
    return _statements(stores) * stores.service["error_rate"]


def _of_operations(stores: Reading, rates: Any, *, writes: bool | None = None) -> Any:
    """Summed for each store, from a row for each operation of the system."""
    chosen = (
        [each.index for each in target.component.endpoints if writes in (None, each.spec.writes)]
        for target in stores.targets
    )
    return np.array([rates[operations].sum(axis=0, dtype=np.float64) for operations in chosen])


def _of_kind(stores: Reading, *, writes: bool) -> Any:
    return _of_operations(stores, stores.frames("operations", "rate"), writes=writes)


def _rows_read(stores: Reading) -> Any:
    work_s = _of_operations(
        stores, stores.frames("operations", "rate") * stores.frames("operations", "work_s")
    )
    return 1000 * work_s * ROWS_PER_CPU_MS * stores.service["cpu_per_request"]


def capacity_bytes(stores: Reading) -> Any:
    """Only the time of a disk's latest doubling is known."""
    doublings = stores.per_service(lambda each: stores.scene.service(each, "spec", Spec.DISK))
    doubled_s = stores.per_service(lambda each: stores.scene.service(each, "edited_s", Spec.DISK))
    before = (doublings > 0) & (stores.ticks * TICK_S <= doubled_s)
    return DISK_GIB * 2.0 ** (30 + np.minimum(doublings - before, MOST_DOUBLINGS))


def used_bytes(stores: Reading) -> Any:
    return np.round(capacity_bytes(stores) * stores.by_service(np.maximum, stores.frames("groups", "disk")))


def _most_memory(caches: Reading) -> Any:
    limits_mb = caches.frames("groups", "memory_mb").astype(np.float64) * caches.frames("groups", "count")
    return np.round(MIB * caches.by_service(np.add, limits_mb))


def _memory(caches: Reading) -> Any:
    return np.round(_most_memory(caches) * caches.service["memory_pct"] / 100)


def _misses(caches: Reading) -> Any:
    return _statements(caches) * caches.service["cache_miss_rate"]


def _evictions(caches: Reading) -> Any:
    return _misses(caches) * (caches.service["conditions"] >> Condition.EVICTING & 1)


class _Figure(NamedTuple):
    type: Literal["gauge", "counter"]
    help: str
    read: Callable[[Reading], Rows]
    look: Look | None = Look.METRICS


def _level(about: str, figure: Figure, look: Look | None = Look.METRICS) -> _Figure:
    return _Figure("gauge", about, gauge(figure), look)


def _total(about: str, rate: Figure, parts: int = 1) -> _Figure:
    return _Figure("counter", about, counter(rate, parts))


_BY_STATE, _BY_KIND = "Connections, by what they are doing.", "Statements, by their kind."
_FIGURES = {
    "up": _Figure("gauge", "1 if the store answers.", state(is_ready), Look.HEALTH),
    "connections": _level("Open connections.", _connections),
    "connections_limit": _level("Connections allowed.", _most_connections, None),
    "connections_left": _level(
        _BY_STATE, lambda each: np.maximum(_most_connections(each) - _connections(each), 0)
    ),
    "running": _level(_BY_STATE, _running),
    "stale": _level(_BY_STATE, _stale),
    "in_transaction": _level(_BY_STATE, _in_transaction),
    "waiting": _level("Statements that are waiting for a lock.", _waiting),
    "deadlocks_total": _total("Writes aborted to break a deadlock.", _deadlocks),
    "lock_wait_seconds_total": _total("Time spent on locks.", _lock_time, 10**6),
    "lock_wait_ms": _total("Milliseconds spent on locks.", lambda stores: 1000 * _lock_time(stores)),
    "statements": _total("Statements received.", _statements),
    "successes": _total("Transactions committed.", lambda stores: _statements(stores) - _failures(stores)),
    "failures": _total("Transactions rolled back.", _failures),
    "reads": _total(_BY_KIND, partial(_of_kind, writes=False)),
    "writes": _total(_BY_KIND, partial(_of_kind, writes=True)),
    "rows_read": _total("Rows that statements have gone through.", _rows_read),
    "size": _level("Bytes on disk.", used_bytes),
    "memory": _level("Bytes of memory in use.", _memory),
    "memory_limit": _level("Bytes of memory allowed.", _most_memory, None),
    "hits_total": _total(
        "Lookups that found their key.", lambda caches: _statements(caches) - _misses(caches)
    ),
    "misses_total": _total("Lookups that did not.", _misses),
    "evictions_total": _total("Keys dropped to make room.", _evictions),
}
# Every store has these. Unless its exporter has a name for one, it is named after the kind of store.
_SHARED = ("up", "connections", "connections_limit")
_OF_A_KIND = {
    "database": (*_SHARED, "deadlocks_total", "lock_wait_seconds_total"),
    "cache": (*_SHARED, "hits_total", "misses_total", "evictions_total"),
}
# By runtime, each metric with any label that tells its series apart, and its figure.
_EXPORTED = {
    "postgres": {
        "pg_up": "up",
        "pg_stat_database_numbackends": "connections",
        "pg_stat_activity_count state=active": "running",
        "pg_stat_activity_count state=idle": "stale",
        "pg_stat_activity_count state=idle in transaction": "in_transaction",
        "pg_settings_max_connections": "connections_limit",
        "pg_stat_database_deadlocks": "deadlocks_total",
        "pg_stat_database_xact_commit": "successes",
        "pg_stat_database_xact_rollback": "failures",
        "pg_stat_database_tup_returned": "rows_read",
        "pg_stat_database_tup_inserted": "writes",
        "pg_database_size_bytes": "size",
    },
    "mysql": {
        "mysql_up": "up",
        "mysql_global_status_threads_connected": "connections",
        "mysql_global_status_threads_running": "running",
        "mysql_global_variables_max_connections": "connections_limit",
        "mysql_global_status_queries": "statements",
        "mysql_global_status_commands_total command=select": "reads",
        "mysql_global_status_commands_total command=insert": "writes",
        "mysql_global_status_innodb_row_ops_total operation=read": "rows_read",
        "mysql_global_status_innodb_row_lock_current_waits": "waiting",
        "mysql_global_status_innodb_row_lock_time": "lock_wait_ms",
        "mysql_info_schema_innodb_metrics_lock_lock_deadlocks_total": "deadlocks_total",
    },
    "mongodb": {
        "mongodb_up": "up",
        "mongodb_connections state=current": "connections",
        "mongodb_connections state=available": "connections_left",
        "mongodb_op_counters_total type=query": "reads",
        "mongodb_op_counters_total type=insert": "writes",
        "mongodb_mongod_metrics_query_executor_total state=scanned_objects": "rows_read",
        "mongodb_mongod_global_lock_current_queue type=writer": "waiting",
    },
    "redis": {
        "redis_up": "up",
        "redis_connected_clients": "connections",
        "redis_config_maxclients": "connections_limit",
        "redis_commands_processed_total": "statements",
        "redis_keyspace_hits_total": "hits_total",
        "redis_keyspace_misses_total": "misses_total",
        "redis_evicted_keys_total": "evictions_total",
        "redis_memory_used_bytes": "memory",
        "redis_memory_max_bytes": "memory_limit",
    },
    "memcached": {
        "memcached_up": "up",
        "memcached_current_connections": "connections",
        "memcached_max_connections": "connections_limit",
        "memcached_items_evicted_total": "evictions_total",
        "memcached_current_bytes": "memory",
        "memcached_limit_bytes": "memory_limit",
    },
}


def _runs(kind: str, runtime: str, cluster: Cluster, component: Component) -> bool:
    return component.spec.kind == kind and component.spec.runtime == runtime


def store_families(system: System) -> Iterator[Family]:
    specs = [component.spec for component in system.components.values()]
    for kind, runtime in sorted({(spec.kind, spec.runtime) for spec in specs if spec.kind in STORES}):
        own = _EXPORTED.get(runtime, {})
        unnamed = {f"{kind}_{each}": each for each in _OF_A_KIND[kind] if each not in own.values()}
        for series, figure in (own | unnamed).items():
            name, _, label = series.partition(" ")
            sort, about, read, look = _FIGURES[figure]
            labels = dict([label.split("=")]) if label else {}
            yield Family(name, sort, about, read, EXPORTERS, partial(_runs, kind, runtime), look, labels)
