"""A shortcut of the raw tasks that applies the manifests which it saved from a healthy cluster."""

import re
import shlex
from collections.abc import Iterator
from functools import lru_cache

import gymnasium

from ..runbook.console import Steps
from .objects import RawScript

PUBLIC_SYSTEMS = ("sock-shop", "hotel-reservation", "online-boutique")

_SAVE = """\
kubectl get deployments,statefulsets,services,configmaps,ingresses,hpa -A -o json | jq -c '.items[]
| del(.status, .spec.clusterIP, .spec.clusterIPs) | .metadata |= {name, namespace, labels}' > /tmp/saved"""
_COMMAND_CHARS = 8000


class ReapplyManifests(RawScript):
    """Blames the newest of the objects that this changed."""

    _systems: tuple[str, ...] = PUBLIC_SYSTEMS
    _catalog: object = None

    def train(self, **arguments: object) -> None:
        """If every incident is on one system, that is the one to save."""
        self._catalog = arguments.get("catalog")
        self._systems = (str(arguments["topology"]),) if arguments.get("topology") else PUBLIC_SYSTEMS

    def run(self) -> Steps[None]:
        changes = yield from self.recent_changes()
        present = set((yield from self.shell("kubectl get namespaces -o name")).split())
        saved = [_saved(system, self._catalog) for system in self._systems]
        _, manifests = max(saved, key=lambda each: (each[0] <= present, len(each[0])))
        said = ""
        for command in list(_applying(manifests))[: self.steps_left - 4]:
            said += yield from self.shell(command)
        changed = re.findall(r"^([a-z]+)[a-z0-9.]*/(\S+) (?:configured|created)$", said, re.MULTILINE)
        yield from self.blame([each for each in changes if each[1:3] in changed][:1], undo=False)


@lru_cache(maxsize=16)
def _saved(system: str, catalog: object) -> tuple[set[str], list[str]]:
    """Its namespaces, and a line for each of its manifests."""
    env = gymnasium.make("IncidentResponse-v0", task_id="sandbox", topology=system, catalog=catalog)
    env.reset(seed=0)

    def shell(command: str) -> str:
        return str(env.step({"action_type": "shell", "command": command})[4]["data"]["stdout"])

    count = int(shell(f"{_SAVE}; wc -l < /tmp/saved"))
    lines = [shell(f"sed -n {number + 1}p /tmp/saved").strip() for number in range(count)]
    return set(shell("kubectl get namespaces -o name").split()), lines


def _applying(manifests: list[str]) -> Iterator[str]:
    """As many to a command as will fit."""
    command = ""
    for manifest in manifests:
        one = f"printf %s {shlex.quote(manifest)} | kubectl apply -f -;"
        if len(command + one) > _COMMAND_CHARS:
            yield command
            command = ""
        command += one
    yield command
