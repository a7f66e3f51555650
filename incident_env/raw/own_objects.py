"""Checks a topology's own Kubernetes objects before any run: as they are imported, and by `validate`."""

from collections.abc import Iterator

from incident_env.catalog.importing.draft import Draft
from incident_env.catalog.loader import Catalog
from incident_env.catalog.outline import Outline
from incident_env.catalog.topology import Topology
from incident_env.incidents.placement import Setting, simulate
from incident_env.kube import loop
from incident_env.kube.api import kinds
from incident_env.kube.api.objects import annotations_of, key_of
from incident_env.kube.api.status import ApiError
from incident_env.kube.cluster import Cluster
from incident_env.kube.connection import Connection
from incident_env.kube.network.ends import first_miss
from incident_env.kube.network.names import Network
from incident_env.kube.server.access import ADMINISTRATORS, User
from incident_env.kube.site.founding import found
from incident_env.kube.site.front import behind_ingress
from incident_env.kube.site.services import RESTARTED_AT
from incident_env.kube.site.written.intake import take_in
from incident_env.kube.site.written.plan import plan_of
from incident_env.kube.software.dialling import dial
from incident_env.kube.state.runs import PodRun
from incident_env.raw.incident import hurt_ticks
from incident_env.shell.inside.containers import run_in_container
from incident_env.world.driver import Driver
from incident_env.world.scene import Sight
from incident_env.world.system import System

CALM_TICKS, ROLLOUT_TICKS = 8, 240

_Trouble = tuple[str, tuple[str | int, ...]]


def vetted(draft: Draft, name: str) -> Draft:
    """Without the objects that the cluster would refuse, and with notes on those and on the stand-ins."""
    refused = take_in(draft.objects, draft.conventions.get("namespace", "default")).refused
    objects = [each for place, each in enumerate(draft.objects) if place not in refused]
    notes = [*draft.notes, *(f"Left out {why}." for why in refused.values())]
    if objects:
        fields = {
            "name": name,
            "services": draft.services,
            "conventions": draft.conventions,
            "objects": objects,
        }
        system = System(Catalog(), behind_ingress(Outline.model_validate(fields).completed()))
        notes += plan_of(system).notes
    return draft._replace(objects=objects, notes=notes)


def troubles(catalog: Catalog, topology: Topology) -> Iterator[_Trouble]:
    """The cluster must be healthy as it starts, and each workload must be able to replace its pods."""
    if refused := take_in(topology.objects, topology.conventions.namespace or "default").refused:
        yield from ((f"a cluster cannot have {why}", ("objects", place)) for place, why in refused.items())
        return
    try:
        cluster = _founded(catalog, topology)
        loop.advance(cluster, CALM_TICKS)
        if failing := list(_failing_calls(cluster)):
            yield from failing
        elif hurt_ticks(cluster):
            yield "with these objects, users are hurt before any incident", ("objects",)
        else:
            yield from _stuck_rollouts(cluster)
    except ApiError as error:
        yield f"the cluster refuses an object: {error.message}", ("objects",)


def idle_addresses(catalog: Catalog, topology: Topology) -> Iterator[_Trouble]:
    """The calls that no change to their caller's variables would affect."""
    cluster = _founded(catalog, topology)
    for component in cluster.written.services:
        application = cluster.applications[component.index]
        if idle := [
            each.component.name for each in application.peers if each.address not in application.required
        ]:
            why = f"no variable of {component.name} holds a working address of {', '.join(idle)}"
            yield f"{why}, so it uses a built-in one", ("services", component.name)


def _founded(catalog: Catalog, topology: Topology) -> Cluster:
    setting = Setting(Sight(by_route=False), quirks=0.0, scripted=False)
    simulation = simulate(System(catalog, behind_ingress(topology)), [], [], 0, 1.0, setting)
    return found(Driver(simulation), run_in_container, production=True)


def _failing_calls(cluster: Cluster) -> Iterator[_Trouble]:
    network = Network(cluster)
    for component in cluster.written.services:
        for run in cluster.seated(component)[:1]:
            process = run.application and run.application.process
            for peer in cluster.applications[component.index].peers:
                if process and (miss := first_miss((tried := dial(network, run, process, peer)).ends)):
                    call = f"{component.name} cannot reach {peer.component.name} at {tried.host}:{tried.port}"
                    yield f"with these objects, {call}: {miss.reply}", ("services", component.name)


def _stuck_rollouts(cluster: Cluster) -> Iterator[_Trouble]:
    client = Connection(cluster, User("deployer", (ADMINISTRATORS,), "kubectl-rollout"))
    restart = {"spec": {"template": {"metadata": {"annotations": {RESTARTED_AT: cluster.stamp()}}}}}
    waiting = {each: own for each, own in cluster.written.services.items() if cluster.seats.get(each.index)}
    for own in waiting.values():
        client.patch(own.kind, *key_of(own.workload), restart)
    for _ in range(ROLLOUT_TICKS):
        loop.advance(cluster, 1)
        for component in list(waiting):
            runs = (cluster.runs[key] for key in cluster.seats[component.index].values())
            if any(map(_is_new_and_serving, runs)):
                del waiting[component]
        if not waiting:
            return
    warnings = [each for each in client.select(kinds.EVENT, "") if each["type"] == "Warning"]
    for component in waiting:
        own_warnings = [
            each for each in warnings if each["involvedObject"]["name"].startswith(f"{component.name}-")
        ]
        why = own_warnings[-1]["message"] if own_warnings else "its rollout does not begin"
        yield (
            f"with these objects, no new pod of {component.name} becomes ready: {why}",
            ("services", component.name),
        )


def _is_new_and_serving(run: PodRun) -> bool:
    return bool(
        RESTARTED_AT in annotations_of(run.pod)
        and run.ready
        and run.application
        and run.application.listening
    )
