"""All that the script has of an episode: the briefing, and what its commands print."""

import json
import shlex
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

Step = Callable[[dict[str, str]], Mapping[str, Any]]  # from an action to the data of its observation


class Workload(NamedTuple):
    namespace: str
    selector: str
    replicas: int
    port: int
    software: str  # as its port is named
    pods: dict[str, tuple[str, str]]  # the address and the node of each


_WORKLOADS = (
    '.items[] | select(.kind == "Deployment") | [.metadata.name, .metadata.namespace, '
    '(.spec.selector.matchLabels | to_entries[0] | "\\(.key)=\\(.value)"), .spec.replicas, '
    "(.spec.template.spec.containers[0].ports[0] | .containerPort, .name)]"
)
_PODS = '.items[] | select(.kind == "Pod") | [.metadata.name, .status.podIP, .spec.nodeName]'


class Terminal:
    def __init__(self, step: Step, services: list[str], steps: int) -> None:
        self._step, self.steps_left, self.alerts = step, steps, list[object]()
        listing = f"kubectl get deployments,pods -A -o json | jq -c '[{_WORKLOADS}], [{_PODS}]'"
        names = "curl -s $PROMETHEUS_URL/api/v1/label/__name__/values | jq -c .data"
        one = 'query=topk(1, {__name__=~".*_count", peer="", outcome=""})'
        labels = (
            f"curl -sG $PROMETHEUS_URL/api/v1/query --data-urlencode '{one}' | jq -c .data.result[0].metric"
        )
        lost = "kubectl get nodes | awk '/NotReady/ { print $1 }' | jq -cRn '[inputs]'"
        printed = self.run(f"{listing}; {names}; {labels}; {lost}").splitlines()
        workloads, pods, self.metrics, self.served, self.lost_nodes = map(json.loads, printed)
        self.workloads = {
            name: Workload(*rest, {pod: (address, node) for pod, address, node in pods if owner(pod) == name})  # type: ignore[call-arg]
            for name, *rest in workloads
            if name in services
        }

    def run(self, command: str) -> str:
        self.steps_left -= 1
        data = self._step({"action_type": "shell", "command": command})
        self.alerts = data["alerts"]
        return str(data["stdout"])

    def kubectl(self, service: str) -> str:
        return f"kubectl -n {self.workloads[service].namespace}"

    def inside(self, service: str, *words: str) -> str:
        """The command that runs a program in one of a service's pods."""
        return f"{self.kubectl(service)} exec deploy/{service} -- {shlex.join(words)}"

    def at_address(self, address: str) -> str | None:
        found = (
            name for name, each in self.workloads.items() for own, _ in each.pods.values() if own == address
        )
        return next(found, None)


def owner(pod: str) -> str:
    return pod.rsplit("-", 2)[0]
