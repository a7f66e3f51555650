"""What an operator does for a service on any site, each in the same way whatever it knows beforehand."""

import json
import math
import re
from typing import NamedTuple

from incident_env.learning.model_free.explorer import API, Explorer, Stuck, figure, query_command
from incident_env.learning.roles.interfaces import Values

SATURATED = 0.85  # share of the CPU limit
SURGE = 1.5  # times the requests of an hour ago
SLOW = 3.0  # times the p99 of an hour ago
GROWTH = 3  # times the pods of a saturated service, whose demand cannot be read off it
HEADROOM = 0.7  # of a CPU target, to aim at

_QUANTILE = "histogram_quantile({}, sum by (le) (rate(METRIC_bucket{{OWN}}{})))"
_RATE = "sum(rate(METRIC_count{OWN}[1m]))"
_MEBIBYTES = {"Mi": 1, "Gi": 1024}


class Pod(NamedTuple):
    ready: bool
    node: str


class Routines:
    """Each leaves what it finds in `values` as it goes, so that a best guess is there if steps run out."""

    def __init__(self, explorer: Explorer, service: str) -> None:
        self._explorer, self._service = explorer, service
        self.values: Values = {}

    def kubectl(self, words: str) -> str:
        return self._explorer.kubectl(self._service, words.replace("{service}", self._service))

    def requests(self, query: str) -> str:
        return self._explorer.requests(self._service, query)

    def locate(self) -> None:
        self._explorer.find_service(self._service)

    def list_histograms(self) -> None:
        self.values["histograms"] = ", ".join(self._explorer.find_histograms())

    def find_series(self) -> None:
        self._explorer.find_series(self._service)

    def pods(self) -> list[Pod]:
        rows = self.kubectl("get pods -l {label}={service} -o wide --no-headers").splitlines()
        return [Pod(not row.split()[1].startswith("0/"), row.split()[-3]) for row in rows]

    def guess_pods(self) -> None:
        """As a tutorial would have it, and then as this site does. A curator learns from the difference."""
        self._explorer.shell.run(f"kubectl get pods -l app={self._service}")
        self.pods()

    def guess_series(self) -> None:
        """Likewise, and at first with the query straight in the URL."""
        query = f'rate(http_requests_total{{job="{self._service}"}}[1m])'
        self._explorer.shell.run(f"curl -sS {API}/query?query='{query}'")
        self._explorer.shell.run(query_command(query))
        self.requests(_RATE)

    def usage(self) -> None:
        table = self.kubectl("top pods -l {label}={service}")
        self.values["cpu_millicores"] = sum(map(int, re.findall(r" (\d+)m ", table)))
        self.values["memory_mib"] = sum(map(int, re.findall(r" (\d+)Mi\b", table)))

    def latency(self, percent: str) -> float:
        ms = figure(self.requests("1000 * " + _QUANTILE.format(f"0.{percent}", "[1m]")))
        self.values[f"p{percent}_ms"] = ms
        return ms

    def health(self) -> None:
        self.values["ready_pods"] = sum(pod.ready for pod in self.pods())
        failures = 'sum(rate(METRIC_count{OWN,STATUS=~"5.."}[1m])) or vector(0)'
        self.values["error_percent"] = figure(self.requests(f"100 * ({failures}) / {_RATE}"))

    def performance(self) -> None:
        self.values["request_rate"] = figure(self.requests(_RATE))
        self.values["mean_ms"] = figure(self.requests(f"1000 * sum(rate(METRIC_sum{{OWN}}[1m])) / {_RATE}"))

    def create(self, replicas: str, image: str) -> None:
        labels = {"{label}": self._service}
        pod = {
            "metadata": {"labels": labels},
            "spec": {"containers": [{"name": self._service, "image": image}]},
        }
        spec = {"replicas": int(replicas), "selector": {"matchLabels": labels}, "template": pod}
        manifest = {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": self._service}}
        self.kubectl(f"apply -f - <<'EOF'\n{json.dumps(manifest | {'spec': spec})}\nEOF")

    def raise_memory(self) -> None:
        limit = re.search(r"memory: +(\d+)([MG]i)", self.kubectl("describe deployment {service}"))
        if not limit:
            raise Stuck("It has no memory limit.")
        raised = int(limit[1]) * _MEBIBYTES[limit[2]] * 5 // 4
        self.kubectl(f"set resources deployment/{{service}} --limits=memory={raised}Mi")
        self.kubectl("describe deployment {service}")

    def lower_p99(self, limit_ms: str) -> bool:
        """Whether it was seen to be low enough. If not, pods have been added."""
        if self.latency("99") < float(limit_ms):
            return True
        self._scale(GROWTH * len(self.pods()))
        return False

    def lower_cpu(self, percent: str) -> bool:
        excess = self._cpu_share() / (int(percent) / 100)
        if excess >= 1:
            self._scale(math.ceil(len(self.pods()) * excess / HEADROOM))
        return excess < 1

    def detect(self) -> None:
        self.values["anomaly"] = "no"
        if (
            not all(pod.ready for pod in self.pods())
            or self._cpu_share() > SATURATED
            or self._slowdown() > SLOW
        ):
            self.values["anomaly"] = "yes"

    def explain(self) -> list[Pod]:
        self.values["cause"] = "pod_failure"
        pods = self.pods()
        if all(pod.ready for pod in pods):
            self.values["cause"] = "cpu_stress"
            if self._cpu_share() <= SATURATED or self._growth() > SURGE:
                self.values["cause"] = "traffic_surge"
        return pods

    def repair(self) -> None:
        pods = self.explain()
        if self.values["cause"] == "traffic_surge":
            self._scale(GROWTH * len(pods))
        else:
            self.kubectl(f"cordon {' '.join(dict.fromkeys(pod.node for pod in pods))}")
            self.kubectl("rollout restart deployment/{service}")

    def _cpu_share(self) -> float:
        """From cAdvisor's and kube-state-metrics' series, whose names are the same everywhere."""
        own = f'container="{self._service}"'
        used = f"sum(rate(container_cpu_usage_seconds_total{{{own}}}[1m]))"
        limit = f'sum(kube_pod_container_resource_limits{{{own},resource="cpu"}})'
        return figure(self._explorer.run(query_command(f"{used} / {limit}")))

    def _growth(self) -> float:
        return figure(self.requests(f"{_RATE} / sum(rate(METRIC_count{{OWN}}[10m] offset 1h))"))

    def _slowdown(self) -> float:
        now, before = (_QUANTILE.format("0.99", window) for window in ("[2m]", "[10m] offset 1h"))
        return figure(self.requests(f"{now} / {before}"))

    def _scale(self, replicas: int) -> None:
        try:
            self.kubectl(f"scale deployment/{{service}} --replicas={replicas}")
        except Stuck as refusal:
            if not (quota := re.search(r"limited: .*pods=(\d+)", str(refusal))):
                raise
            self.kubectl(f"scale deployment/{{service}} --replicas={quota[1]}")
