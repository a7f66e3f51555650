"""A sandbox's cluster, with short ways to write to it and to let time pass."""

from functools import cache

from incident_env.engine.state import TICK_S
from incident_env.episode.arguments import Arguments
from incident_env.episode.episode import Episode
from incident_env.kube import loop
from incident_env.kube.api import kinds
from incident_env.kube.connection import Connection
from incident_env.raw.incident import fork


def episode(seed=1):
    return Episode(Arguments(task_id="sandbox", interface="shell", topology="sock-shop"), seed)


def cluster_of(episode):
    return episode._game.cluster


@cache
def founded():
    """It is shared, so only its forks may be changed."""
    return cluster_of(episode())


class Sandbox:
    def __init__(self, namespace="default", cluster=None):
        self.cluster, self.namespace = cluster or fork(founded()), namespace
        self.client = Connection(self.cluster)

    def create(self, *manifests):
        for each in manifests:
            kind = kinds.BY_NAME[each["kind"]]
            self.client.create(kind, self.namespace, {"apiVersion": kind.api_version} | each)

    def wait(self, seconds):
        loop.advance(self.cluster, round(seconds / TICK_S))

    def get(self, kind, name):
        return self.client.get(kind, self.namespace, name)

    def edit(self, kind, name, **spec):
        return self.client.patch(kind, self.namespace, name, {"spec": spec})

    def pods(self, app):
        return self.client.select(kinds.POD, self.namespace, f"app={app}")

    def reasons(self, name):
        """Of the events of the objects whose names begin so."""
        events = self.client.select(kinds.EVENT, self.namespace)
        return {each["reason"] for each in events if each["involvedObject"]["name"].startswith(name)}

    def run(self, pod, *command):
        return self.client.execute(self.namespace, pod, "", list(command), "")
