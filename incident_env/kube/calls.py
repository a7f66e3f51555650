"""Where the calls from a service's pods to one of its peers end, as the physics is told of them."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from incident_env.kube.cluster import Cluster
from incident_env.kube.network import ingresses
from incident_env.kube.network.ends import TIMED_OUT, Missed, Reached
from incident_env.kube.network.names import Network
from incident_env.kube.software.dialling import Dial, answered_by, dial, meant_for
from incident_env.kube.software.settings import number
from incident_env.kube.software.stores import READ_ONLY
from incident_env.kube.state.runs import PodRun
from incident_env.kube.state.software import Peer, Process
from incident_env.world.inputs import Route
from incident_env.world.system import Component
from incident_env.world.tenancy import Dialled

MOST_RETRIES = 50

Serving = list[tuple[PodRun, Process]]
Landing = defaultdict[int, float]  # by slot, the share of a caller's calls that each pod of a service gets
_Misses = defaultdict[Missed, float]
_Told = dict[int, Dialled]  # by slot, what the pods whose calls fail are told


class _Replicas(NamedTuple):
    """Pods that have the same settings and the same view of the network, so one can dial for all."""

    runs: list[PodRun]
    process: Process


class Callers:
    """The pods that make a service's calls."""

    def __init__(self, network: Network, component: Component, busy: Serving) -> None:
        self._network, self._cluster, self._component = network, network.cluster, component
        self._slots = [run.slot for run, _ in busy]
        self._arrived = Dialled(self._cluster.scene.now_s)
        self._groups: list[_Replicas] = []
        latest = None
        for run, process in busy:
            if (likeness := (network.vantage(run), process.environment, process.loaded)) != latest:
                self._groups.append(_Replicas([], process))
            self._groups[-1].runs.append(run)
            latest = likeness

    def mean(self, setting: str, usual: float) -> float:
        total = 0.0
        for runs, process in self._groups:
            total += len(runs) * number(process, setting, usual)
        return total / len(self._slots)

    def route(self, peer: Peer) -> None:
        cluster, caller, callee = self._cluster, self._component, peer.component
        _, timeouts_s, usual_retries = zip(*peer.calls, strict=True)
        usual_ms, most_retries = round(1000 * max(timeouts_s)), max(usual_retries)
        stretch = self.mean(peer.timeout_ms, usual_ms) / max(usual_ms, 1)
        retries = min(round(self.mean(peer.retries, most_retries)), MOST_RETRIES)
        store, links = cluster.datastores.get(callee.index), cluster.scene.system.links
        minds_writes = bool(store and READ_ONLY in store.settings)
        landing, told = Landing(float), _Told()
        failures: dict[int, tuple[float, float, int, int]] = {}
        for call, timeout_s, own_retries in peer.calls:
            writes = minds_writes and links[call].callee.spec.writes
            way = call if caller is cluster.ingress else writes  # Calls that go the same way end alike.
            if way not in failures:
                failures[way] = self._tally(self._dials(peer, call, writes=writes), landing, told)
            tries = own_retries if retries == most_retries else retries
            route = max(timeout_s * stretch, 0.001), tries, *failures[way]
            if route != cluster.notes.get((Route, call)):
                cluster.notes[Route, call] = route
                cluster.physics.set_route(call, Route(*route))
        tenancy = cluster.scene.tenancy
        assert tenancy
        for slot in self._slots:
            tenancy.dial(caller.index, slot, callee.index, told.get(slot, self._arrived))
        cluster.notes[Landing, callee.index, caller.index] = landing

    def _dials(self, peer: Peer, call: int, *, writes: bool) -> Iterator[tuple[list[PodRun], Dial]]:
        network = self._network
        for runs, process in self._groups:
            network.local = False
            first = self._dial(runs[0], process, peer, call, writes=writes)
            if network.local:
                yield runs[:1], first
                yield from (([run], self._dial(run, process, peer, call, writes=writes)) for run in runs[1:])
            else:
                yield runs, first

    def _dial(self, run: PodRun, process: Process, peer: Peer, call: int, *, writes: bool) -> Dial:
        if self._component is self._cluster.ingress:
            return _forward(self._network, run, peer, call)
        return dial(self._network, run, process, peer, writes=writes)

    def _tally(
        self, dials: Iterator[tuple[list[PodRun], Dial]], landing: Landing, told: _Told
    ) -> tuple[float, float, int, int]:
        """The last four fields of a `Route`. It adds to `landing`, and notes in `told` what pods hear."""
        misses, failing_slots = _Misses(float), 0
        for runs, (host, port, ends) in dials:
            part = len(runs) / len(self._slots)
            for share, end in ends:
                if isinstance(end, Reached):
                    landing[end.run.slot] += share * part
                    continue
                misses[end] += share * part
                for run in runs:
                    failing_slots |= 1 << run.slot % 32
                    told[run.slot] = Dialled(self._cluster.scene.now_s, host, port, end.reply)
        if not misses:
            return 0.0, 0.0, 0, 0
        hung, commonest = min(misses.get(TIMED_OUT, 0.0), 1.0), max(misses, key=misses.__getitem__)
        return min(sum(misses.values()) - hung, 1.0 - hung), hung, commonest.condition.value, failing_slots


def landing_of(cluster: Cluster, caller: Component, callee: Component) -> dict[int, float]:
    landing: dict[int, float] = cluster.notes.get((Landing, callee.index, caller.index), {})
    return landing if cluster.seats.get(caller.index) else {}


def _forward(network: Network, controller: PodRun, peer: Peer, call: int) -> Dial:
    """The ingress controller has no settings for its peers. It goes by the Ingresses."""
    cluster = network.cluster
    (host, path), served = cluster.fronts[call], ingresses.served_ingresses(cluster)
    entrance = cluster.written.entrances.get(peer.component)
    has_tls = not entrance or entrance.tls_secret
    if has_tls and (failure := ingresses.handshake_failure(cluster, served, host)):
        return Dial(host, 443, [(1.0, failure)])
    name, port, ends = ingresses.forward(network, controller, served, host, path)
    return Dial(name, port, answered_by(peer.component, meant_for(peer, ends)))
