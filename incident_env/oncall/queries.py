"""The PromQL of a reference investigation, as shell commands. Each answers only with what is wrong."""

import shlex
from collections.abc import Iterable

from incident_env.kube.cluster import Cluster
from incident_env.world.system import Component

WINDOW_S, SAMPLED_EVERY_S = 240, 60
FAILING = 0.01  # share of the requests
RISEN = 1.3  # times what it was
SLOW, SLACK_S = 1.5, 0.005

_CALLS, _STATEMENTS = "client_request_duration_seconds", "db_operation_duration_seconds"
_FAILED = 'outcome!="success"'


def asking(query: str) -> str:
    return f"curl -sG $PROMETHEUS_URL/api/v1/query --data-urlencode {shlex.quote(f'query={query}')}"


class Queries:
    def __init__(self, cluster: Cluster, calm_s: float) -> None:
        """At `calm_s`, nothing was wrong yet."""
        assert cluster.ingress
        self._cluster, self._names = cluster, cluster.site.conventions
        self._front = f'{self._names.job_label}="{cluster.site.packages[cluster.ingress].job}"'
        self._calm_s = calm_s

    def risen(self, expression: str, lull_s: float) -> str:
        worst = _at_its_worst(expression, lull_s)
        return f"{worst} > 0 unless {worst} < {RISEN} * {self._then(expression, self._calm_s)}"

    def above(self, share: float, expression: str, lull_s: float, then_s: float) -> str:
        """Whether it is still risen, and above a share of what it was then."""
        worst = _at_its_worst(expression, lull_s)
        return f"{worst} > {share} * {self._then(worst, then_s)} and ({self.risen(expression, lull_s)})"

    def hurt_routes(self, lull_s: float) -> str:
        """By the ingress controller's own figures, which no recording rule comes between."""
        by = f"method, {self._names.route_label}"
        return _at_its_worst(
            self._worse(self._names.latency_histogram, self._front, by, f'{self._names.status_label}!~"2.."'),
            lull_s,
        )

    def hurt_calls(self, peers: Iterable[Component], lull_s: float) -> str:
        own = f'peer=~"{"|".join(each.name for each in peers)}"'
        return _at_its_worst(self._worse(_CALLS, own, f"{self._names.job_label}, peer", _FAILED), lull_s)

    def hurt_services(self, services: Iterable[Component], lull_s: float) -> str:
        """By their own figures, for where a caller has none."""
        label, packages = self._names.job_label, self._cluster.site.packages
        own = f'{label}=~"{"|".join(packages[each].job for each in services)}"'
        served = self._worse(self._names.latency_histogram, own, label, f'{self._names.status_label}=~"5.."')
        return _at_its_worst(f"{served} or {self._worse(_STATEMENTS, own, label, _FAILED)}", lull_s)

    def _then(self, expression: str, at_s: float) -> str:
        return f"last_over_time(({expression})[15s:15s]{self._at(at_s)})"

    def _at(self, at_s: float) -> str:
        return f" @ {int(self._cluster.scene.start_unix_s + at_s)}"

    def _worse(self, metric: str, own: str, by: str, failed: str) -> str:
        def mean_s(when: str) -> str:
            return f"{_rate(f'{metric}_sum', own, by, when)} / {_rate(f'{metric}_count', own, by, when)}"

        failing = f"{_rate(f'{metric}_count', f'{own},{failed}', by)} / {_rate(f'{metric}_count', own, by)}"
        return (
            f"{failing} > {FAILING} or {mean_s('')} > {SLOW} * {mean_s(self._at(self._calm_s))} + {SLACK_S}"
        )


def _at_its_worst(expression: str, lull_s: float) -> str:
    return f"max_over_time(({expression})[{lull_s:.0f}s:{SAMPLED_EVERY_S}s])" if lull_s else f"({expression})"


def _rate(metric: str, matchers: str, by: str, when: str = "") -> str:
    return f"sum by ({by}) (rate({metric}{{{matchers}}}[{WINDOW_S}s]{when}))"
