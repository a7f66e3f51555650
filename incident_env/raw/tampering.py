"""The steps of a fault that no object shows: images, behaviours, and the state of stores, pods and nodes."""

from collections.abc import Mapping

from incident_env.catalog.cluster_fault import Behaviour, Build, Inside, InStore, OnNode
from incident_env.catalog.vocabulary import Lever
from incident_env.engine.state import NONE
from incident_env.kube.cluster import Cluster
from incident_env.kube.kubelet import machines, processes
from incident_env.kube.site.applications import user_of
from incident_env.kube.software import registry
from incident_env.kube.software.state import set_datastore, set_offset, set_tampering
from incident_env.kube.state.machines import KUBELET, KUBELET_CONFIG
from incident_env.kube.state.software import (
    Account,
    Effect,
    Hog,
    Image,
    Levers,
    Offset,
    Role,
    Session,
    Tampering,
)
from incident_env.raw.facts import NoPlace
from incident_env.raw.places import Place
from incident_env.world.draws import Draws
from incident_env.world.names import version
from incident_env.world.system import Component

BUILT_BEFORE_S = (600.0, 7200.0)


def build(
    cluster: Cluster, name: str, stated: Build, place: Place, of: Component | None, draws: Draws
) -> tuple[str, str]:
    """Publish an image, or a service's release that comes after `name`. Gives its name and description."""
    base = registry.look_up(cluster, name if of else stated.like) or Image(
        Role.SERVER, f"/usr/bin/{registry.reference_of(name).repository.rpartition('/')[2]}"
    )
    if of:
        application = cluster.applications[of.index]
        tag = version(cluster.scene, of, len(application.tags))
        cluster.applications[of.index] = application._replace(tags=(*application.tags, tag))
        name = f"{name.rpartition(':')[0] or name}:{tag}"
    description = draws.choice(
        stated.description or (of.runtime.changes.revision if of else ["Update the base image"])
    )
    effects = (
        (_effect(cluster, stated, place, draws),) if stated.levers or stated.unready or stated.says else ()
    )
    built_s = cluster.now_s - draws.between(*BUILT_BEFORE_S)
    registry.publish(
        cluster,
        name,
        base._replace(
            description=description,
            built_s=built_s,
            effects=effects,
            exits=stated.exits,
            sticky=stated.sticky,
        ),
    )
    return name, description


def add_behaviour(
    cluster: Cluster, component: Component, stated: Behaviour, place: Place, draws: Draws
) -> None:
    """Its program has always had it, so the processes that are running have it too."""
    application = cluster.applications[component.index]
    application = cluster.applications[component.index] = application._replace(
        effects=(*application.effects, _effect(cluster, stated, place, draws))
    )
    for key in cluster.seats.get(component.index, {}).values():
        if (container := cluster.runs[key].application) and container.process:
            container.process = container.process._replace(application=application)
            processes.changed(cluster, cluster.runs[key], container)


def in_store(cluster: Cluster, component: Component, stated: InStore, draws: Draws) -> None:
    if (store := cluster.datastores.get(component.index)) is None:
        raise NoPlace(f"{component.name} is no store")
    user, accounts = user_of(component), dict(store.accounts)
    if user in accounts:
        accounts[user] = accounts[user]._replace(
            **stated.model_dump(include={"password", "may_log_in", "privileged"}, exclude_none=True)
        )
    if stated.drop_account:  # A store with no account at all would ask for no login.
        accounts = {name: each for name, each in accounts.items() if name != user} | {
            "backup": Account(f"{cluster.luck():030x}")
        }
    sessions = store.sessions
    if session := stated.session:
        sessions += (
            Session(
                1000 + cluster.luck() % 9000,
                session.user,
                session.client,
                session.statement,
                cluster.now_s,
                _drawn(session.levers, draws),
            ),
        )
    settings = {**store.settings, **{str(name): str(value) for name, value in stated.settings.items()}}
    set_datastore(cluster, component, store._replace(accounts=accounts, settings=settings, sessions=sessions))


def poison(
    cluster: Cluster, consumer: Component, levers: Mapping[Lever, tuple[float, float]], draws: Draws
) -> None:
    set_offset(cluster, consumer, Offset(poison=_drawn(levers, draws)))


def in_pod(cluster: Cluster, component: Component, stated: Inside, draws: Draws) -> None:
    run = next(run for key in cluster.seats[component.index].values() if (run := cluster.runs[key]).is_active)
    set_tampering(cluster, run, _tampered(cluster, run.tampering, stated, draws))


def on_node(cluster: Cluster, stated: OnNode, draws: Draws) -> None:
    if (machine := cluster.machines.get(stated.name)) is None:
        raise NoPlace(f"there is no node {stated.name}")
    set_tampering(cluster, machine, _tampered(cluster, machine.tampering, stated, draws))
    machine.clock_offset_s += draws.between(*stated.clock_offset_s)
    machine.large_files = {
        **machine.large_files,
        **{path: draws.between(*share) for path, share in stated.large_files.items()},
    }
    if stated.least_free_disk:
        percent = round(100 * draws.between(*stated.least_free_disk))
        machine.files = {
            **machine.files,
            KUBELET_CONFIG: machine.files[KUBELET_CONFIG].replace('"10%"', f'"{percent}%"'),
        }
        machines.set_unit(cluster, machine, KUBELET, running=True)
    for unit in stated.stop:
        if unit not in machine.units:
            raise NoPlace(f"{machine.name} does not run {unit}")
        machines.set_unit(cluster, machine, unit, running=False)
    machines.set_power(cluster, machine, up=not stated.power_off)
    cluster.agenda.wake(machines.check_pressure, machine.name)


def _drawn(levers: Mapping[Lever, tuple[float, float]], draws: Draws) -> Levers:
    return tuple((lever, draws.between(*sizes)) for lever, sizes in levers.items())


def _effect(cluster: Cluster, stated: Behaviour, place: Place, draws: Draws) -> Effect:
    at = {"service": place.service, "peer": place.peer, "users": cluster.ingress}.get(stated.at)
    where = at.index if at else NONE
    return Effect(
        _drawn(stated.levers, draws),
        stated.setting,
        str(stated.value),
        where,
        draws.between(*stated.ramp_s),
        stated.unready,
        stated.says,
    )


def _tampered(cluster: Cluster, before: Tampering, stated: Inside, draws: Draws) -> Tampering:
    hogs = before.hogs
    if process := stated.process:
        sizes = draws.between(*process.cores), draws.between(*process.memory_mb)
        hogs += (
            Hog(
                200 + cluster.luck() % 30_000,
                process.command,
                cluster.now_s,
                *sizes,
                _drawn(process.levers, draws),
            ),
        )
    delay_s, loss = round(draws.between(*stated.delay_s), 2), round(draws.between(*stated.loss), 2)
    after = Tampering(hogs, before.delay_s + delay_s, before.loss + loss, (*before.drops, *stated.drops))
    return before if after == before else after
