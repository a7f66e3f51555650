"""The cluster, reduced to the inputs of the physics: where each call ends, and what weighs on each pod."""

from collections import defaultdict
from itertools import chain

from incident_env.catalog.fields import QUEUES
from incident_env.catalog.vocabulary import Lever
from incident_env.kube.api.objects import Key
from incident_env.kube.calls import Callers, Landing, Serving, landing_of
from incident_env.kube.cluster import Cluster, Stale
from incident_env.kube.kubelet.effects import pulls_of
from incident_env.kube.kubelet.usage import node_use
from incident_env.kube.network.ends import Reached, first_miss
from incident_env.kube.network.names import Network
from incident_env.kube.software.dialling import answered_by, dial
from incident_env.kube.software.stores import MAX_CONNECTIONS
from incident_env.kube.state.runs import UNTOUCHED, Line, PodRun
from incident_env.kube.state.software import Application, Peer, Tampering
from incident_env.world.inputs import Pull
from incident_env.world.system import Component

MOST_BURN = 0.97  # of a pod's CPU, that others can take


def push_inputs(cluster: Cluster) -> None:
    """For the services and the calls that something has unsettled since the last tick."""
    if cluster.stale:
        stale, cluster.stale = cluster.stale, {}
        _Push(cluster, stale).run()
    if cluster.pulls_changed:
        cluster.physics.set_pulls([pull for pulls in cluster.pulls.values() for pull in pulls])
        cluster.pulls_changed = False


class _Push:
    def __init__(self, cluster: Cluster, stale: dict[Stale, None]) -> None:
        self._cluster, self._network, self._stale = cluster, Network(cluster), stale
        self._reweighed: dict[Component, None] = {}
        self._servings: dict[Component, Serving] = {}
        self._readers: defaultdict[Key, set[Stale]] = defaultdict(set)  # what depends on each Service

    def run(self) -> None:
        cluster = self._cluster
        for index in sorted({each if isinstance(each, int) else each[0] for each in self._stale}):
            self._push(cluster.applications[index])
        for component in self._reweighed:
            _weigh(self._network, component, self._serving(component))
            self._note_reader(component.index)
        for key, readers in self._readers.items():
            if not readers <= (known := cluster.notes.get((Network, key), frozenset())):
                cluster.notes[Network, key] = known | readers

    def _push(self, application: Application) -> None:
        component = application.component
        index, serving = component.index, self._serving(component)
        busy = [each for each in serving if each[0].ready] or serving
        callers = Callers(self._network, component, busy) if busy else None
        if index in self._stale:
            self._reweighed[component] = None
            _pull_on_pods(self._network, application, serving)
            self._note_reader(index)
            if callers:
                _size(self._cluster, application, callers)
        for peer in application.peers:
            if index in self._stale or (index, peer.component.index) in self._stale:
                self._reweighed[peer.component] = None
                if callers and peer.calls:
                    callers.route(peer)
                    self._note_reader((index, peer.component.index))

    def _serving(self, component: Component) -> Serving:
        if component not in self._servings:
            runs = self._cluster.seated(component)
            self._servings[component] = [
                (run, own.process)
                for run in runs
                if (own := run.application) and own.listening and own.process
            ]
        return self._servings[component]

    def _note_reader(self, reader: Stale) -> None:
        """It will be stale again when one of the Services that have just been consulted changes."""
        for key in self._network.consulted:
            self._readers[key].add(reader)
        self._network.consulted.clear()


def _size(cluster: Cluster, application: Application, callers: Callers) -> None:
    index = application.component.index
    threads = callers.mean(application.threads_setting, application.threads)
    pool = callers.mean(application.pool_setting, application.pool)
    store = cluster.datastores.get(index)
    if store and store.settings.get(MAX_CONNECTIONS, "").isdecimal():
        threads = float(store.settings[MAX_CONNECTIONS][:9])
    cluster.set_sizes(index, max(threads, 1.0), max(pool, 1.0))


def _pull_on_pods(network: Network, application: Application, serving: Serving) -> None:
    cluster, component = network.cluster, application.component
    deaf: set[int] = set()
    for peer in application.peers:
        if not peer.calls:  # It is the broker that a consumer reads from.
            deaf |= _without_broker(network, serving, peer)
    for run, _ in serving:
        levers = _surroundings(cluster, run, component)
        if run.slot in deaf:
            levers.append((Lever.FETCH_CUT, 1.0))
        pulls = [Pull(lever, size, component.index, run.slot) for lever, size in levers if size]
        for effect in chain.from_iterable(cluster.machines[run.node].burdens.values()):
            pulls += pulls_of(effect, component.index, run.slot)
        cluster.set_pulls(run.key, tuple(pulls))


def _without_broker(network: Network, serving: Serving, peer: Peer) -> set[int]:
    """The slots of the pods that cannot reach it. Each says so."""
    slots = set()
    for run, process in serving:
        host, port, ends = dial(network, run, process, peer)
        if (miss := first_miss(ends)) and (container := run.application):
            slots.add(run.slot)
            said = Line(network.cluster.now_s, f"ERROR cannot fetch from {host}:{port}: {miss.reply}", True)
            container.lines = (*container.lines[-200:], said)
    return slots


def _weigh(network: Network, component: Component, serving: Serving) -> None:
    """Traffic goes where its callers' connections end. Every pod that is up reads a queue, or runs a job."""
    cluster, weights, unreached = network.cluster, Landing(float), 0.0
    if component.spec.kind not in (*QUEUES, "job"):
        for client in component.clients:
            for slot, share in landing_of(cluster, client, component).items():
                weights[slot] += share
        if any(each.is_entry for each in component.endpoints):
            key = cluster.site.packages[component].namespace, component.name
            for share, end in answered_by(component, network.from_outside(key)):
                if isinstance(end, Reached):
                    weights[end.run.slot] += share
                else:
                    unreached += share
    of_the_up = {run.slot: weights[run.slot] for run, _ in serving if run.slot in weights}
    cluster.physics.set_weights(component.index, of_the_up, min(unreached, 1.0))


def _surroundings(cluster: Cluster, run: PodRun, component: Component) -> list[tuple[Lever, float]]:
    """What has been done inside the pod and on its node, and what greedy neighbours leave it of the CPU."""
    machine = cluster.machines[run.node]
    levers = [(Lever.CLOCK_OFFSET, machine.clock_offset_s)] if machine.clock_offset_s else []
    if run.tampering is machine.tampering is UNTOUCHED and not machine.has_had_hogs:
        return levers
    levers += _levers(run.tampering) + _levers(machine.tampering)
    neighbours = machine.pods if machine.has_had_hogs else ()
    processes = [each.process for key in neighbours for each in cluster.runs[key].containers]
    if machine.tampering.hogs or any(each and each.hog for each in processes):
        limit = run.needs.limits.get("cpu", 2000 * component.spec.cpu)
        # On a node that is fully busy, it gets only what it asked for.
        if node_use(cluster, machine).cores >= machine.allocatable["cpu"] / 1000:
            levers.append((Lever.CPU_BURN, min(1.0 - run.needs.requests.get("cpu", 0) / limit, MOST_BURN)))
    return levers


def _levers(tampering: Tampering) -> list[tuple[Lever, float]]:
    if tampering is UNTOUCHED:
        return []
    delays = [(each, tampering.delay_s) for each in (Lever.NETWORK_DELAY, Lever.EGRESS_DELAY)]
    losses = [(each, tampering.loss) for each in (Lever.NETWORK_LOSS, Lever.EGRESS_LOSS)]
    return [*delays, *losses, *(lever for hog in tampering.hogs for lever in hog.levers)]
