"""The cluster, reduced to the inputs of the physics: where each call ends, and what weighs on each pod."""

from collections import defaultdict
from collections.abc import Iterator
from statistics import fmean

from incident_env.catalog.fields import QUEUES
from incident_env.catalog.vocabulary import Lever
from incident_env.kube.cluster import Cluster
from incident_env.kube.kubelet.usage import node_use
from incident_env.kube.network import ingresses
from incident_env.kube.network.ends import TIMED_OUT, Missed, Reached, first_miss
from incident_env.kube.network.names import Network
from incident_env.kube.software.dialling import Dial, answered_by, dial, meant_for
from incident_env.kube.software.settings import number
from incident_env.kube.software.stores import MAX_CONNECTIONS, READ_ONLY
from incident_env.kube.state.runs import UNTOUCHED, Line, PodRun
from incident_env.kube.state.software import Application, Peer, Process, Tampering
from incident_env.world.inputs import Pull, Route
from incident_env.world.system import Component
from incident_env.world.tenancy import Dialled

MOST_RETRIES = 50
MOST_BURN = 0.97  # of a pod's CPU, that others can take

_Serving = list[tuple[PodRun, Process]]
_Landing = defaultdict[int, float]  # by slot, the share of a caller's calls that each pod of a service gets


def push_inputs(cluster: Cluster) -> None:
    """For the services that something has unsettled since the last tick."""
    if cluster.stale:
        network, stale, cluster.stale = Network(cluster), sorted(cluster.stale), {}
        weighed: dict[Component, None] = {}
        for index in stale:
            application = cluster.applications[index]
            _push(network, application)
            weighed |= dict.fromkeys((application.component, *(peer.component for peer in application.peers)))
        for component in weighed:
            _weigh(network, component)
    if cluster.pulls_changed:
        cluster.physics.set_pulls([pull for pulls in cluster.pulls.values() for pull in pulls])
        cluster.pulls_changed = False


def _serving(cluster: Cluster, component: Component) -> _Serving:
    runs = (cluster.runs[key] for key in cluster.seats.get(component.index, {}).values())
    return [(run, own.process) for run in runs if (own := run.application) and own.listening and own.process]


def _push(network: Network, application: Application) -> None:
    cluster, component = network.cluster, application.component
    serving = _serving(cluster, component)
    busy = [each for each in serving if each[0].ready] or serving
    network.forget()
    deaf: set[int] = set()
    for peer in application.peers:
        if not peer.calls:  # It is the broker that a consumer reads from.
            deaf |= _without_broker(network, serving, peer)
        elif busy:
            _route(network, component, busy, peer)
    for key in network.consulted:
        cluster.notes[Network, key] = cluster.notes.get((Network, key), frozenset()) | {component.index}
    for run, _ in serving:
        stalled = [Pull(Lever.FETCH_CUT, 1.0, component.index, run.slot)] * (run.slot in deaf)
        cluster.set_pulls(run.key, (*_surroundings(cluster, run, component), *stalled))
    if busy:
        threads = fmean(
            number(process, application.threads_setting, application.threads) for _, process in busy
        )
        pool = fmean(number(process, application.pool_setting, application.pool) for _, process in busy)
        store = cluster.datastores.get(component.index)
        if store and store.settings.get(MAX_CONNECTIONS, "").isdecimal():
            threads = float(store.settings[MAX_CONNECTIONS][:9])
        cluster.set_sizes(component.index, max(threads, 1.0), max(pool, 1.0))


def _route(network: Network, caller: Component, busy: _Serving, peer: Peer) -> None:
    cluster, links = network.cluster, network.cluster.scene.system.links
    usual_ms, usual_retries = 1000 * max(call[1] for call in peer.calls), max(call[2] for call in peer.calls)
    stretch = fmean(number(process, peer.timeout_ms, round(usual_ms)) for _, process in busy) / max(
        round(usual_ms), 1
    )
    retries = min(
        round(fmean(number(process, peer.retries, usual_retries) for _, process in busy)), MOST_RETRIES
    )
    store, landing = cluster.datastores.get(peer.component.index), _Landing(float)
    choosy = bool(store and READ_ONLY in store.settings)
    known: dict[object, tuple[float, float, int, int]] = {}
    told: dict[int, Dialled] = {}
    for call, timeout_s, own_retries in peer.calls:
        way = call if caller is cluster.ingress else choosy and links[call].callee.spec.writes
        if way not in known:
            dials = [
                (run, _dial(network, run, process, peer, call, writes=bool(way))) for run, process in busy
            ]
            known[way] = _tally(cluster, dials, landing, told)
        route = Route(
            max(timeout_s * stretch, 0.001), own_retries if retries == usual_retries else retries, *known[way]
        )
        if route != cluster.notes.get((Route, call)):
            cluster.notes[Route, call] = route
            cluster.physics.set_route(call, route)
    assert cluster.scene.tenancy
    for run, _ in busy:
        cluster.scene.tenancy.dial(
            caller.index, run.slot, peer.component.index, told.get(run.slot, Dialled(cluster.scene.now_s))
        )
    cluster.notes[_Landing, peer.component.index, caller.index] = landing


def _dial(network: Network, run: PodRun, process: Process, peer: Peer, call: int, *, writes: bool) -> Dial:
    cluster = network.cluster
    if run.component is not cluster.ingress:
        return dial(network, run, process, peer, writes=writes)
    host, path = cluster.fronts[call]
    served = ingresses.served_ingresses(cluster)
    entrance = cluster.written.entrances.get(peer.component)
    if (not entrance or entrance.tls_secret) and (
        failure := ingresses.handshake_failure(cluster, served, host)
    ):
        return Dial(host, 443, [(1.0, failure)])
    name, port, ends = ingresses.forward(network, run, served, host, path)
    return Dial(name, port, answered_by(peer.component, meant_for(peer, ends)))


def _tally(
    cluster: Cluster, dials: list[tuple[PodRun, Dial]], landing: _Landing, told: dict[int, Dialled]
) -> tuple[float, float, int, int]:
    """The last four fields of a `Route`. It adds to `landing`, and notes in `told` what pods hear."""
    misses = defaultdict[Missed, float](float)
    by = 0
    for run, (host, port, ends) in dials:
        for share, end in ends:
            if isinstance(end, Reached):
                landing[end.run.slot] += share / len(dials)
            else:
                misses[end] += share / len(dials)
                by |= 1 << run.slot % 32
                told[run.slot] = Dialled(cluster.scene.now_s, host, port, end.reply)
    if not misses:
        return 0.0, 0.0, 0, 0
    hung, commonest = min(misses.get(TIMED_OUT, 0.0), 1.0), max(misses, key=misses.__getitem__)
    return min(sum(misses.values()) - hung, 1.0 - hung), hung, commonest.condition.value, by


def _without_broker(network: Network, serving: _Serving, peer: Peer) -> set[int]:
    """The slots of the pods that cannot reach it. Each says so."""
    slots = set()
    for run, process in serving:
        host, port, ends = dial(network, run, process, peer)
        if (miss := first_miss(ends)) and (container := run.application):
            slots.add(run.slot)
            said = Line(network.cluster.now_s, f"ERROR cannot fetch from {host}:{port}: {miss.reply}", True)
            container.lines = (*container.lines[-200:], said)
    return slots


def _weigh(network: Network, component: Component) -> None:
    """Traffic goes where its callers' connections end. Every pod that is up reads a queue, or runs a job."""
    cluster, weights, unreached = network.cluster, _Landing(float), 0.0
    if component.spec.kind not in (*QUEUES, "job"):
        for client in component.clients:
            if cluster.seats.get(client.index):
                for slot, share in cluster.notes.get((_Landing, component.index, client.index), {}).items():
                    weights[slot] += share
        if any(each.is_entry for each in component.endpoints):
            key = cluster.site.packages[component].namespace, component.name
            cluster.notes[Network, key] = cluster.notes.get((Network, key), frozenset()) | {component.index}
            for share, end in answered_by(component, network.from_outside(key)):
                if isinstance(end, Reached):
                    weights[end.run.slot] += share
                else:
                    unreached += share
    up = {run.slot for run, _ in _serving(cluster, component)}
    cluster.physics.set_weights(
        component.index, {slot: weights[slot] for slot in weights if slot in up}, min(unreached, 1.0)
    )


def _surroundings(cluster: Cluster, run: PodRun, component: Component) -> Iterator[Pull]:
    """What has been done inside the pod and on its node, and what greedy neighbours leave it of the CPU."""
    machine = cluster.machines[run.node]
    levers = [
        (Lever.CLOCK_OFFSET, machine.clock_offset_s),
        *_levers(run.tampering),
        *_levers(machine.tampering),
    ]
    neighbours = (
        (each.process for key in machine.pods for each in cluster.runs[key].containers)
        if machine.has_had_hogs
        else ()
    )
    if machine.tampering.hogs or any(each and each.hog for each in neighbours):
        limit = run.needs.limits.get("cpu", 2000 * component.spec.cpu)
        # On a node that is fully busy, it gets only what it asked for.
        if node_use(cluster, machine).cores >= machine.allocatable["cpu"] / 1000:
            levers.append((Lever.CPU_BURN, min(1.0 - run.needs.requests.get("cpu", 0) / limit, MOST_BURN)))
    return (Pull(lever, size, component.index, run.slot) for lever, size in levers if size)


def _levers(tampering: Tampering) -> list[tuple[Lever, float]]:
    if tampering is UNTOUCHED:
        return []
    delays = [(each, tampering.delay_s) for each in (Lever.NETWORK_DELAY, Lever.EGRESS_DELAY)]
    losses = [(each, tampering.loss) for each in (Lever.NETWORK_LOSS, Lever.EGRESS_LOSS)]
    return [*delays, *losses, *(lever for hog in tampering.hogs for lever in hog.levers)]
