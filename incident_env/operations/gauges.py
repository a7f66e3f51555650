"""What a grader reads off a cluster. It knows the site's conventions, and its reading takes no time."""

import json
import math
from urllib.parse import urlencode

from incident_env.backends.prometheus.api import answer
from incident_env.backends.web import Request
from incident_env.kube.api.objects import Object
from incident_env.kube.cluster import Cluster
from incident_env.kube.visit import Visit
from incident_env.world.system import Component


class Gauges:
    """Of one service. The figures that Prometheus has are given as queries, for `latest` and `lately`."""

    def __init__(self, cluster: Cluster, component: Component) -> None:
        self._cluster = cluster
        groups = cluster.scene.group_frames(component, cluster.scene.tick)
        self.pods, self.ready_pods = sum(each.count for each in groups), sum(each.ready for each in groups)
        self.cpu_share = max((each.cpu for each in groups if each.count), default=0.0)
        names = cluster.site.conventions
        histogram = names.latency_histogram
        job = f'{names.job_label}="{cluster.site.packages[component].job}"'
        p99_ms = f"1000 * histogram_quantile(0.99, sum by (le) (rate({histogram}_bucket{{{job}}}WINDOW)))"
        failures = f'sum(rate({histogram}_count{{{job},{names.status_label}=~"5.."}}[1m])) or vector(0)'
        self.p99_ms = p99_ms.replace("WINDOW", "[1m]")
        self.usual_p99_ms = p99_ms.replace("WINDOW", "[10m] offset 1h")
        self.request_rate = f"sum(rate({histogram}_count{{{job}}}[1m]))"
        self.mean_ms = f"1000 * sum(rate({histogram}_sum{{{job}}}[1m])) / {self.request_rate}"
        self.error_percent = f"100 * ({failures}) / {self.request_rate}"
        self.cpu_millicores = (  # of a single scrape, as `kubectl top` has it
            f'1000 * sum(irate(container_cpu_usage_seconds_total{{container="{component.name}"}}[1m]))'
        )

    def latest(self, query: str) -> float:
        """Not a number, if the query finds nothing."""
        found = self._series(query)
        return float(found[0]["value"][1]) if found else math.nan

    def lately(self, query: str) -> list[float]:
        """Over the last five minutes."""
        return [float(point[1]) for each in self._series(f"({query})[5m:15s]") for point in each["values"]]

    def _series(self, query: str) -> list[Object]:
        request = Request("GET", "/api/v1/query", urlencode({"query": query}))
        return list(json.loads(answer(Visit(self._cluster), request).body)["data"]["result"])
