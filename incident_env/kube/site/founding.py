"""A cluster that has been running a scene's system for months."""

from collections import Counter
from collections.abc import Iterable
from itertools import cycle, islice

from incident_env.catalog.vocabulary import Spec
from incident_env.collector import collector_paused
from incident_env.kube import loop
from incident_env.kube.api import kinds
from incident_env.kube.api.kinds import Kind
from incident_env.kube.api.objects import Object, key_of
from incident_env.kube.api.times import unix_s
from incident_env.kube.cluster import MAX_NEW_OBJECTS, Cluster, Interpreter
from incident_env.kube.controllers import autoscalers, cron_jobs, endpoints
from incident_env.kube.scrapes import begin_tracks, scrape
from incident_env.kube.site import controls, front, platform
from incident_env.kube.site.applications import application_of, password_of, user_of
from incident_env.kube.site.furniture import TIER, furniture_of, login_of
from incident_env.kube.site.history import revisions_of
from incident_env.kube.site.house_rules import keep_to_quota, most_replicas, quotas_of
from incident_env.kube.site.installing import (
    Resident,
    Rollout,
    install,
    install_claim,
    install_workload,
    write_status,
)
from incident_env.kube.site.manifests import Manifests
from incident_env.kube.site.services import install_service
from incident_env.kube.site.written import installing as written
from incident_env.kube.software.registry import PUBLIC, publish, reference_of
from incident_env.kube.software.stores import DATA_FOLDERS, DATA_OWNER, WITH_ACCOUNTS
from incident_env.kube.state.software import Account, Datastore, Image, Repository, Role
from incident_env.rules.table import QUOTA
from incident_env.world.change_log import summary
from incident_env.world.inputs import Physics
from incident_env.world.pods import CLUSTER_FOUNDED_S, PodState, founded_s, pods_at
from incident_env.world.system import Component

PRODUCTION_ROOM = 2.5  # of a node, over what the fullest one's pods ask for

_Residents = dict[Component, list[PodState]]


@collector_paused()
def found(
    physics: Physics, interpreter: Interpreter, *, production: bool = False, observe_only: bool = False
) -> Cluster:
    """With the pods that the scene has now.

    `production` is for a raw task, and `observe_only` takes all writes away.
    """
    cluster = Cluster(physics, interpreter)
    scene = cluster.scene
    residents = {each: pods_at(scene, each, scene.tick) for each in scene.system.by_index}
    if production:
        cluster.ingress = scene.system.components[front.NAME]
        cluster.fronts = front.fronts_of(cluster, cluster.ingress)
        written.take_plan(cluster)
    _add_machines(cluster, residents, PRODUCTION_ROOM if production else 2.0 * QUOTA)
    _add_software(cluster, production=production)
    _install_all(
        cluster, (_as_viewer(*each) if observe_only else each for each in platform.manifests("platform"))
    )
    for name in dict.fromkeys(package.namespace for package in cluster.site.packages.values()):
        if not cluster.store.get(kinds.NAMESPACE, ("", name)):
            labels = {"kubernetes.io/metadata.name": name} | (TIER if name == cluster.site.namespace else {})
            install(
                cluster, kinds.NAMESPACE, {"metadata": {"name": name, "labels": labels}}, CLUSTER_FOUNDED_S
            )
    _install_all(cluster, written.still_wanted(cluster, furniture_of(cluster)) if production else ())
    written.install_written(cluster)
    _install_services(cluster, residents, production=production)
    written.install_own_services(cluster, residents)
    if not production:
        _install_all(cluster, quotas_of(cluster))
        cluster.house_rules, cluster.most_replicas = (keep_to_quota, controls.check_controls), most_replicas
    _open(cluster)
    return cluster


def _add_machines(cluster: Cluster, residents: _Residents, room: float) -> None:
    cores, memory_mb, pods = Counter[str](), Counter[str](), Counter[str]()
    for component, states in residents.items():
        package = written.with_own_requests(cluster, component)
        for node in [state.pod.node for state in states] or [""]:
            cores[node] += round(1000 * package.cpu_request)
            memory_mb[node] += round(package.memory_request_mb)
            pods[node] += 1
    sizes = room * max(cores.values()) / 1000, room * max(memory_mb.values()), int(room * max(pods.values()))
    for machine in platform.machines_of(cluster.scene, *sizes):
        cluster.machines[machine.name] = machine
        cluster.control_plane = cluster.control_plane or machine.name
        install(cluster, kinds.NODE, machine.registration, CLUSTER_FOUNDED_S)


def _add_software(cluster: Cluster, *, production: bool) -> None:
    scene, past = cluster.scene, cluster.scene.past.services()
    for name, image in platform.IMAGES.items():
        publish(cluster, name, image._replace(built_s=CLUSTER_FOUNDED_S))
    for component, package in cluster.site.packages.items():
        is_strict = production and component is not cluster.ingress
        application = cluster.applications[component.index] = application_of(
            scene, past, component, strict=is_strict
        )
        name = reference_of(package.image).repository
        own = cluster.registry.get(name, Repository({}))
        image = Image(
            Role.APPLICATION,
            application.entrypoint,
            "",
            founded_s(scene, component),
            user=1000 if package.speaks_http else DATA_OWNER,
        )
        tags = dict.fromkeys(application.tags, image)
        latest = summary(scene, past, component, Spec.REVISION)
        built_s = scene.service(component, "edited_s", Spec.REVISION)
        tags[application.tags[-1]] = image._replace(description=latest, built_s=min(built_s, 0.0) - 600.0)
        private = (
            is_strict
            and package.speaks_http
            and package.namespace == cluster.site.namespace
            and name not in PUBLIC
        )
        cluster.registry[name] = Repository(
            {**own.tags, **tags}, (*own.components, component), login_of(cluster) if private else None
        )
        if component.spec.kind in ("database", "cache", "broker"):
            accounts = (
                {user_of(component): Account(password_of(scene, component))}
                if component.spec.runtime in WITH_ACCOUNTS
                else {}
            )
            cluster.datastores[component.index] = Datastore(accounts)


def _as_viewer(kind: Kind, whole: Object) -> tuple[Kind, Object]:
    if kind is not kinds.CLUSTER_ROLE_BINDING:
        return kind, whole
    return kind, whole | {"roleRef": whole["roleRef"] | {"name": "view"}}


def _install_all(cluster: Cluster, objects: Iterable[tuple[Kind, Object]]) -> None:
    """The platform's own. Its pods go round the workers that no fault has a claim on."""
    workers = [
        name
        for name, each in cluster.machines.items()
        if name != cluster.control_plane and not each.last_resort
    ]
    turns = islice(cycle(workers), cluster.luck() % len(workers), None)
    for kind, whole in objects:
        if kind not in kinds.WORKLOADS:
            install(cluster, kind, whole, CLUSTER_FOUNDED_S)
            continue
        template = whole["spec"]["template"]
        if kind is kinds.DAEMON_SET:
            nodes = list(cluster.machines)
        else:
            nodes = [
                cluster.control_plane if "nodeSelector" in template["spec"] else next(turns)
                for _ in range(whole["spec"]["replicas"])
            ]
        rollout = Rollout(template, CLUSTER_FOUNDED_S, [Resident(node, CLUSTER_FOUNDED_S) for node in nodes])
        install_workload(cluster, kind, whole, CLUSTER_FOUNDED_S, [rollout])
        write_status(cluster, kind, cluster.store.get(kind, key_of(whole)) or {}, CLUSTER_FOUNDED_S)


def _install_services(cluster: Cluster, residents: _Residents, *, production: bool) -> None:
    scene, made_up, own = cluster.scene, {}, cluster.written.services
    past = scene.past.services()
    for component, states in residents.items():
        if component in own and all(each in own for each in component.clients):
            continue
        pinned_to = states[0].pod.node if states and scene.service(component, "pinned") else ""
        made_up[component] = manifests = Manifests(
            cluster, component, production=production, pinned_to=pinned_to
        )
        for secret in manifests.credentials():
            install(cluster, kinds.SECRET, secret, founded_s(scene, component))
        if not production:
            _install_identity(cluster, component)
        if manifests.has_claim:
            install_claim(cluster, controls.claim_of(cluster, component), "", founded_s(scene, component))
    for component, manifests in made_up.items():
        if component in own:
            continue
        revisions = revisions_of(scene, past, cluster.applications[component.index], residents[component])
        install_service(cluster, manifests, component, revisions, residents[component])
        if production and component.spec.runtime in DATA_FOLDERS and component.index in cluster.datastores:
            claim = cluster.store.get(
                kinds.CLAIM, (cluster.site.packages[component].namespace, f"data-{component.name}-0")
            )
            volume = claim["spec"]["volumeName"] if claim else ""
            cluster.datastores[component.index] = cluster.datastores[component.index]._replace(volume=volume)


def _install_identity(cluster: Cluster, component: Component) -> None:
    scene = cluster.scene
    expired = any(map(controls.fails_handshakes, scene.group_frames(component, scene.tick)))
    secret = controls.identity_secret(
        cluster, component, controls.certificate_of(cluster, component, expired=expired)
    )
    install(cluster, kinds.SECRET, secret, founded_s(scene, component))


def _open(cluster: Cluster) -> None:
    """No controller needs to hear of what was always there. Those that act on their own begin to."""
    store, agenda = cluster.store, cluster.agenda
    for service in store.every(kinds.SERVICE):
        with cluster.backdated(unix_s(service["metadata"]["creationTimestamp"]) - cluster.scene.start_unix_s):
            endpoints.reconcile(cluster, key_of(service))
    store.news.clear()
    for each in store.every(kinds.AUTOSCALER):
        agenda.wake(autoscalers.reconcile, key_of(each))
    for each in store.every(kinds.CRON_JOB):
        cluster.set_status(kinds.CRON_JOB, each, cron_jobs.status_so_far(cluster, each))
        agenda.wake(cron_jobs.reconcile, key_of(each))
    cluster.most_objects = store.size + MAX_NEW_OBJECTS
    begin_tracks(cluster)
    cluster.unsettle()
    loop.settle(cluster)
    cluster.next_version()
    scrape(cluster)
