import math
import shlex
from copy import deepcopy
from functools import cache

import pytest

from incident_env.engine.state import TICK_S
from incident_env.episode.arguments import Arguments
from incident_env.episode.episode import Episode
from incident_env.kube import loop
from incident_env.kube.connection import Connection
from incident_env.shell.bash.terminal import Terminal
from incident_env.shell.inside.terminal_tools import tools_of
from incident_env.shell.kubectl.command import kubectl


@cache
def _healthy(topology):
    return Episode(Arguments(task_id="sandbox", topology=topology), 1)._game.cluster


class Site:
    """A healthy cluster of the test's own."""

    def __init__(self, topology):
        self.cluster, self.namespace = deepcopy(_healthy(topology)), topology

    def component(self, service):
        return self.cluster.scene.system.components[service]

    def pod(self, service):
        return self.cluster.runs[next(iter(self.cluster.seats[self.component(service).index].values()))]

    def machine(self, service):
        return self.cluster.machines[self.pod(service).node]

    def store(self, service):
        return self.cluster.datastores[self.component(service).index]

    def kubectl(self, arguments, stdin=""):
        return kubectl(Connection(self.cluster), ["-n", self.namespace, *arguments], stdin)

    def exec(self, service, script, stdin=""):
        name = service if (self.namespace, service) in self.cluster.runs else self.pod(service).key[1]
        return self.kubectl(["exec", "-i", name, "--", "sh", "-c", script], stdin)

    def ssh(self, service, command):
        """On the node of one of its pods."""
        return tools_of(self.cluster)["ssh"]([self.pod(service).node, command], "")

    def terminal(self, command):
        tools = tools_of(self.cluster) | {"kubectl": self.kubectl}
        return Terminal({}).run(command, tools, now_unix_s=lambda: 0.0, sleep=self.wait, most_calls=50)

    def start(self, name, script, image="busybox"):
        words = f"run {name} --image={image} --restart=Never --command -- sh -c {shlex.quote(script)}"
        assert not self.kubectl(shlex.split(words)).status
        self.wait(10)
        return self.cluster.runs[self.namespace, name]

    def wait(self, seconds):
        loop.advance(self.cluster, math.ceil(seconds / TICK_S))

    def error_of(self, service):
        """The largest share of failures among its operations."""
        scene = self.cluster.scene
        return max(
            scene.operation(scene.tick, each.index).error for each in self.component(service).endpoints
        )


@pytest.fixture
def shop():
    return Site("sock-shop")


@pytest.fixture
def demo():
    return Site("otel-demo")
