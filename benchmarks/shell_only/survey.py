"""Every service's figures and every call's, now and before the incident, from Prometheus."""

import shlex
from collections import defaultdict

from .terminal import Terminal

EARLIER = "offset 45m"

_ROWS = (
    '.data.result[] | [.metric.figure, .metric.name, .metric.peer // .metric.client // "-", .value[1]] | @tsv'
)
_ROUNDED = """awk '{ printf "%s %s %s %.3g\\n", $1, $2, $3, $4 }'"""


class Survey:
    """A figure is of a service, or of a pair: the calls to a peer, or what the mesh says of a client."""

    def __init__(self, terminal: Terminal) -> None:
        self._values = defaultdict[tuple[str, str, str], float](float)
        self.peers, self.clients = (defaultdict[str, dict[str, None]](dict) for _ in range(2))
        compared = _compared(terminal)
        now, usual = (
            {name: text.replace("WHEN", when) for name, text in compared.items()} for when in ("", EARLIER)
        )
        self._read(terminal, now | {f"usual_{name}": text for name, text in usual.items()})
        self._read(terminal, _symptoms(terminal) | _MESH)

    def __call__(self, figure: str, service: str, other: str = "-") -> float:
        return self._values[figure, service, other]

    def per(self, figure: str, count: str, service: str, other: str = "-") -> float:
        return self(figure, service, other) / max(self(count, service, other), 1e-3)

    def growth(self, figure: str, service: str, other: str = "-") -> float:
        return self.per(figure, f"usual_{figure}", service, other)

    def _read(self, terminal: Terminal, queries: dict[str, str]) -> None:
        """A query may be only so long, so they are sent as four."""
        parts = [f'label_replace({text}, "figure", "{name}", "", "")' for name, text in queries.items()]
        curl = "curl -sG $PROMETHEUS_URL/api/v1/query --data-urlencode"
        calls = "; ".join(
            f"{curl} {shlex.quote('query=' + ' or '.join(parts[part::4]))}" for part in range(4)
        )
        for line in terminal.run(f"{{ {calls}; }} | jq -r '{_ROWS}' | {_ROUNDED}").splitlines():
            figure, service, other, value = line.split()
            self._values[figure, service, other] = float(value)
            if figure == "usual_calls":
                self.peers[service][other] = None
            elif figure == "sent":
                self.clients[service][other] = None


def _of_pods(how: str, series: str, by: str = "") -> str:
    return f'{how} by (name{by}) (label_replace({series}, "name", "$1", "pod", "(.*)-.*-.*"))'


def _of_exporters(series: str, by: str = "") -> str:
    return f'max by (name{by}) (label_replace({series}, "name", "$1", "instance", "(.*)-exporter.*"))'


def _labelled(series: str, label: str) -> str:
    return f'max by (name) (label_replace({series}, "name", "$1", "{label}", "(.*)"))'


def _any_of(terminal: Terminal, *endings: str) -> str:
    """Each store's exporter has its own name for a figure."""
    names = [name for name in terminal.metrics if name.endswith(endings)]
    return f'{{__name__=~"{"|".join(names) or "none"}", state!="available"}}'


def _rate(terminal: Terminal, suffix: str, matcher: str = "") -> str:
    own = terminal.served["__name__"].removesuffix("_count")
    names = f"{own}|db_operation_duration_seconds|messaging_duration_seconds"
    return f'rate({{__name__=~"({names})_{suffix}"{matcher}}}[2m] WHEN)'


def _served(terminal: Terminal, suffix: str, matcher: str = "") -> str:
    return _of_pods("sum", _rate(terminal, suffix, matcher))


def _called(suffix: str, matcher: str = "") -> str:
    return _of_pods("sum", f"rate(client_request_duration_seconds_{suffix}{matcher}[2m] WHEN)", ", peer")


def _compared(terminal: Terminal) -> dict[str, str]:
    return {
        "rate": _served(terminal, "count"),
        "time": _served(terminal, "sum"),
        "calls": _called("count"),
        "call_time": _called("sum"),
        "work": _of_pods("sum", "rate(process_cpu_seconds_total[1m] WHEN)"),
        "heap": _of_pods("max", "max_over_time(process_resident_memory_bytes[5m] WHEN)"),
    }


def _symptoms(terminal: Terminal) -> dict[str, str]:
    status = next(label for label, value in terminal.served.items() if len(value) == 3 and value.isdecimal())
    connections = _any_of(
        terminal,
        "numbackends",
        "threads_connected",
        "db_connections",
        "connected_clients",
        "current_connections",
        "database_connections",
    )
    most = _any_of(terminal, "_max_connections", "maxclients", "connections_limit")
    failing = f', {status}!="200", outcome!="success"'
    figures = {
        "errors": _served(terminal, "count", failing),
        "throttled": _served(terminal, "count", f', {status}="429"'),
        "failed_calls": _called("count", '{outcome!="success"}'),
        "timeouts": _called("count", '{outcome="timeout"}'),
        "cpu": _labelled("max_over_time(workload_cpu_usage_ratio[2m]) > 0.6", "container"),
        "memory": _labelled("workload_memory_usage_ratio > 0.8", "container"),
        "disk": _labelled(
            "kubelet_volume_stats_used_bytes / kubelet_volume_stats_capacity_bytes", "persistentvolumeclaim"
        ),
        "restarts": _of_pods("max", "increase(kube_pod_container_status_restarts_total[5m])"),
        "handshakes": _of_pods("sum", "rate(tls_handshake_errors_total[2m])"),
        "clock": _of_pods("max", "abs(clock_offset_seconds) > 30"),
        "threads": _of_pods("max", "worker_threads_active / worker_threads_max > 0.9"),
        "pool": _of_pods("max", "db_pool_connections_active / db_pool_connections_max > 0.9"),
        "connections": f"{_of_exporters(connections)} / {_of_exporters(most)}",
        "lock_waits": _of_exporters("rate(database_lock_wait_seconds_total[2m])"),
        "deadlocks": _of_exporters(f"rate({_any_of(terminal, 'deadlocks', 'deadlocks_total')}[2m])"),
        "evictions": _of_exporters(
            f"rate({_any_of(terminal, 'evicted_total', 'evicted_keys_total', 'evictions_total')}[2m])"
        ),
        "lateness": _of_exporters("queue_lag_seconds / queue_lag_objective_seconds"),
        "rebalances": _of_pods("max", "kafka_consumer_coordinator_rebalance_rate_per_hour"),
        "polled": _of_pods("min", "kafka_consumer_fetch_manager_records_per_request_avg"),
        "hurt": _of_exporters("max_over_time(slo_error_ratio[2m]) + max_over_time(slo_slow_ratio[2m])"),
    }
    operations = f"sum without ({status}, outcome)"
    worst = f"{operations} ({_rate(terminal, 'count', failing)}) / {operations} ({_rate(terminal, 'count')})"
    figures["worst_operation"] = _of_pods("max", worst)
    return {name: f"({text.replace('WHEN', '')}) > 0" for name, text in figures.items()}


def _grown(metric: str) -> str:
    return _of_exporters(f"max_over_time({metric}[3m]) / {metric} {EARLIER}", ", client")


_MESH = {
    "sent": _grown("mesh_client_requests_per_second"),
    "request_size": _grown("mesh_client_request_size_bytes") + " > 2",
    "response_size": _grown("mesh_client_response_size_bytes") + " > 1.5",
}
