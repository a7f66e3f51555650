"""The steps of a fault that no object shows: images, behaviours, and the state of stores, pods and nodes."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from incident_env.catalog.cluster_fault import Behaviour, Build, Inside, InStore, OnNode, Passing
from incident_env.catalog.vocabulary import Lever
from incident_env.engine.state import NONE
from incident_env.kube.cluster import Cluster
from incident_env.kube.kubelet import machines, processes
from incident_env.kube.site.applications import user_of
from incident_env.kube.software import registry
from incident_env.kube.software.state import set_datastore, set_offset, set_tampering
from incident_env.kube.software.stores import DATA_FOLDERS
from incident_env.kube.state.machines import KUBELET, KUBELET_CONFIG
from incident_env.kube.state.software import (
    NEIGHBOURS,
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
from incident_env.raw.facts import HOTFIX, NoPlace
from incident_env.raw.places import Place
from incident_env.world.draws import Draws
from incident_env.world.inputs import Pull
from incident_env.world.names import version
from incident_env.world.system import Component

BUILT_BEFORE_S = (600.0, 7200.0)
FILLED_MEMORY = 0.4  # share of what is free, by the time that a behaviour with `after_s` begins

_RUINING = "ERROR found rows in a newer format, and wrote over them"
_MIGRATIONS = (
    "convert its tables in place (one-way: an earlier release would overwrite the converted rows)",
    "move to the new row format, which earlier releases corrupt, so roll forward only",
    "drop the legacy columns (irreversible: earlier releases recreate their tables empty)",
)


class Occasion(NamedTuple):
    place: Place
    onset_s: float  # until which a behaviour lies dormant, and at which passing trouble begins
    draws: Draws


def build(cluster: Cluster, stated: Build, occasion: Occasion) -> None:
    """Publish an image that is no service's."""
    program = registry.reference_of(stated.image).repository.rpartition("/")[2]
    base = registry.look_up(cluster, stated.like) or Image(Role.SERVER, f"/usr/bin/{program}")
    description = occasion.draws.choice(stated.description or ["Update the base image"])
    registry.publish(cluster, stated.image, _built(cluster, base, stated, description, occasion))


def release(
    cluster: Cluster, service: Component, present: str, stated: Build, occasion: Occasion
) -> tuple[str, str]:
    """Publish the release that comes after a service's present image. Gives its name and description."""
    application, base = cluster.applications[service.index], _image(cluster, present)
    tag = version(cluster.scene, service, len(application.tags))
    cluster.applications[service.index] = application._replace(tags=(*application.tags, tag))
    name, description = (
        f"{present.rpartition(':')[0] or present}:{tag}",
        _describe(service, stated, occasion.draws),
    )
    _publish(cluster, service, name, _built(cluster, base, stated, description, occasion), stated)
    return name, description


def amend_release(
    cluster: Cluster, service: Component, present: str, stated: Build, occasion: Occasion
) -> str:
    """The service's present image has had this in it since it was built. Gives its description."""
    base = _image(cluster, present)
    description = "; ".join(filter(None, (base.description, _describe(service, stated, occasion.draws))))
    image = _built(cluster, base, stated, description, occasion)._replace(built_s=base.built_s)
    _publish(cluster, service, present, image, stated)
    return description


def database_of(service: Component) -> Component | None:
    return next((each for each in service.dependencies if each.spec.runtime in DATA_FOLDERS), None)


def pass_through(cluster: Cluster, service: Component, stated: Passing, occasion: Occasion) -> None:
    since_s, draws = max(occasion.onset_s, cluster.now_s), occasion.draws
    until_s = since_s + draws.between(*stated.lasts_s)
    pulls = (
        Pull(lever, size, service.index, NONE, since_s, until_s=until_s)
        for lever, size in _drawn(stated.levers, draws)
    )
    cluster.set_pulls(Passing, (*cluster.pulls.get(Passing, ()), *pulls))


def calm(cluster: Cluster) -> None:
    """End all passing trouble, and that which is still to come."""
    cluster.set_pulls(Passing, ())


def add_behaviour(cluster: Cluster, component: Component, stated: Behaviour, occasion: Occasion) -> None:
    """Its program has always had it, so the processes that are running have it too."""
    application = cluster.applications[component.index]
    application = cluster.applications[component.index] = application._replace(
        effects=(*application.effects, *_effects(cluster, stated, occasion))
    )
    for run in cluster.seated(component):
        if (container := run.application) and container.process:
            container.process = container.process._replace(application=application)
            processes.changed(cluster, run, container)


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


def _effects(cluster: Cluster, stated: Behaviour, occasion: Occasion) -> Iterator[Effect]:
    place, onset_s, draws = occasion
    at = {"service": place.service, "peer": place.peer, "users": cluster.ingress}.get(stated.at)
    where = at.index if at else NEIGHBOURS if stated.at == "node" else NONE
    levers, ramp_s = _drawn(stated.levers, draws), draws.between(*stated.ramp_s)
    after_s, first_s, period_s, lasts_s = (
        draws.between(*each) if any(each) else 0.0
        for each in (stated.after_s, stated.first_s, stated.period_s, stated.lasts_s)
    )
    effect = Effect(
        levers, stated.setting, str(stated.value), where, ramp_s, stated.unready, stated.says, onset_s
    )
    yield effect._replace(
        after_s=after_s, first_s=first_s, period_s=period_s, lasts_s=lasts_s, zone=stated.zone
    )
    if after_s:
        filling = ((Lever.MEMORY_HELD, FILLED_MEMORY),)
        yield Effect(filling, effect.setting, effect.value, NONE, after_s, since_s=onset_s)


def _image(cluster: Cluster, name: str) -> Image:
    if not (image := registry.look_up(cluster, name)):
        raise NoPlace(f"there is no image {name}")
    return image


def _built(cluster: Cluster, base: Image, stated: Build, description: str, occasion: Occasion) -> Image:
    acts = stated.levers or stated.unready or stated.says
    return base._replace(
        description=description,
        effects=tuple(_effects(cluster, stated, occasion)) if acts else (),
        built_s=cluster.now_s - occasion.draws.between(*BUILT_BEFORE_S),
        exits=stated.exits,
        sticky=stated.sticky,
    )


def _describe(service: Component, stated: Build, draws: Draws) -> str:
    description = draws.choice(stated.description or service.runtime.changes.revision)
    return f"{description}; {draws.choice(_MIGRATIONS)}" if stated.migrates else description


def _publish(cluster: Cluster, service: Component, name: str, image: Image, stated: Build) -> None:
    """A release that migrates leaves no way back, so its team has built one without its other change."""
    if stated.migrates:
        if not (database := database_of(service)):
            raise NoPlace(f"{service.name} has no database")
        repository = registry.reference_of(name).repository
        for tag, earlier in cluster.registry[repository].tags.items():
            ruining = earlier._replace(ruins=database.index, effects=(Effect(says=_RUINING),))
            registry.publish(cluster, f"{repository}:{tag}", ruining)
        kept = image._replace(
            effects=(), description="Hotfix: keep the migration, and take out the release's other changes"
        )
        registry.publish(cluster, name + HOTFIX, kept)
    registry.publish(cluster, name, image)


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
