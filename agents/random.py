"""The floor: any action on any service."""

import random
from typing import Any

from incident_env import Observation

_FIND = "kubectl get deployments -A --no-headers | grep {service}"
_COMMANDS = (
    "kubectl get pods -n {namespace} | grep {service}",
    "kubectl top pods -n {namespace} | grep {service}",
    *(
        f"kubectl {verb} deployment/{{service}} -n {{namespace}}"
        for verb in ("describe", "logs", "rollout restart", "rollout undo")
    ),
)
# A raw task names no services, so they are read from the first command's output.
_LIST = "kubectl get deployments -A --no-headers"
_FIELDS = ("spec.replicas", "image", "env", "resources", "readinessProbe", "")


class RandomAgent:
    """It is seeded by its briefing, so that a run gives the same scores every time."""

    def __init__(self) -> None:
        self._briefing: dict[str, Any] = {}
        self._random = random.Random()
        self._namespace = ""  # which its first command finds
        self._workloads: list[list[str]] = []  # the namespace and the name of each

    def act(self, observation: Observation) -> dict[str, str]:
        if not self._briefing:
            self._briefing = observation.data
            self._random.seed(observation.message)
        if not self._briefing["services"]:
            return self._act_raw(observation)
        self._namespace = self._namespace or observation.data.get("stdout", "").partition(" ")[0]
        action = {"action_type": self._any("action_types"), "target": self._any("services")}
        if action["action_type"] == "declare_rca":
            action["fault_type"] = self._any("fault_types")
        if action["action_type"] == "shell":
            command = self._random.choice(_COMMANDS) if self._namespace else _FIND
            action["command"] = command.format(service=action.pop("target"), namespace=self._namespace)
        return action

    def _act_raw(self, observation: Observation) -> dict[str, str]:
        lines = observation.data.get("stdout", "").splitlines()
        self._workloads = self._workloads or [words[:2] for words in map(str.split, lines) if words[1:]]
        if not self._workloads:
            return {"action_type": "shell", "command": _LIST}
        action_type, (namespace, name) = self._any("action_types"), self._random.choice(self._workloads)
        if action_type == "shell":
            command = self._random.choice(_COMMANDS).format(service=name, namespace=namespace)
            return {"action_type": action_type, "command": command}
        claim = {"target": f"{namespace}/deployment/{name}", "field": self._random.choice(_FIELDS)}
        return {"action_type": action_type} | (claim if action_type == "declare_rca" else {})

    def _any(self, listed: str) -> str:
        return str(self._random.choice(self._briefing[listed]))
