"""What kubectl prints of healthy pods is within a factor of three of what it prints on real clusters.

The real sizes, in lines and characters, are medians over the cases of Cloud-OpsBench.
"""

from statistics import median, quantiles

import pytest

from incident_env.engine.state import TICK_S
from incident_env.episode.arguments import Arguments
from incident_env.episode.episode import Episode
from incident_env.kube import loop
from incident_env.kube.connection import Connection
from incident_env.shell.kubectl.command import kubectl

DESCRIBED = {
    "online-boutique": {
        "pod": (63, 2800),
        "deployment": (44, 1800),
        "service": (16, 600),
        "node": (85, 5600),
    },
    "train-ticket": {"pod": (190, 8700), "deployment": (45, 1900), "service": (16, 600), "node": (105, 8500)},
}


class Site:
    def __init__(self, topology):
        self.cluster = Episode(Arguments(task_id="sandbox", topology=topology), 1)._game.cluster

    def kubectl(self, command):
        return kubectl(
            Connection(self.cluster), ["-n", self.cluster.site.namespace, *command.split()], ""
        ).stdout

    def sizes(self, kind, command):
        """The lines and the characters that a command prints of each object of a kind."""
        printed = [self.kubectl(command.format(each)) for each in self.kubectl(f"get {kind} -o name").split()]
        return [each.count("\n") for each in printed], list(map(len, printed))


def assert_alike(ours, real):
    assert all(1 / 3 <= own / other <= 3 for own, other in zip(ours, real, strict=True)), (ours, real)


@pytest.mark.parametrize("topology", DESCRIBED)
def test_descriptions(topology):
    site = Site(topology)
    for kind, real in DESCRIBED[topology].items():
        assert_alike(list(map(median, site.sizes(kind, "describe {}"))), real)


def test_logs():
    site = Site("train-ticket")
    assert_alike(list(map(median, site.sizes("deployment", "logs {}"))), (65, 7000))
    hour = site.sizes("deployment", "logs {} --since=1h")
    assert_alike([quantiles(each, n=10)[-1] for each in hour], (425, 92_000))
    assert_alike(list(map(sum, hour)), (14_217, 2_500_000))


def test_events():
    """The real clusters had all just been deployed, and had from 235 to 2,267 lines."""
    site = Site("online-boutique")
    assert 235 / 3 <= site.kubectl("get events").count("\n") < 235
    site.kubectl("rollout restart deployment")
    loop.advance(site.cluster, int(180 / TICK_S))
    events = site.kubectl("get events")
    assert 235 <= events.count("\n") <= 2267
    assert_alike([len(events) / events.count("\n")], [181_000 / 1243])


def test_rollouts_that_never_finish_leave_a_bounded_history():
    site = Site("sock-shop")
    for turn in range(40):
        site.kubectl(f"set env deployment/carts TURN={turn}")
    assert 30 <= len(site.kubectl("get replicasets -l name=carts -o name").split()) <= 33
