"""Each of a system's services as a program with settings, and the values that its site gives those."""

from collections.abc import Iterator

from incident_env.catalog.fields import QUEUES
from incident_env.catalog.vocabulary import Spec
from incident_env.engine.state import Service
from incident_env.engine.tables import Table, array
from incident_env.kube.site.habits import Habits, habits_of, variable_for
from incident_env.kube.software.stores import WITH_ACCOUNTS
from incident_env.kube.state.software import Application, Peer
from incident_env.world.names import mark, version
from incident_env.world.packaging import packaging_of
from incident_env.world.scene import Scene
from incident_env.world.system import Component

NEEDS_ITS_DATABASE = 0.35  # share of the services that exit if they cannot reach theirs as they start

_PROFILES = ("FEATURE_PROFILE", "FLAG_SET", "RUNTIME_PROFILE", "SETTINGS_BUNDLE", "TUNING_PROFILE")
_STOCK = {
    "postgres": "postgres",
    "mysql": "mysqld",
    "mongodb": "mongod",
    "redis": "redis-server",
    "memcached": "memcached",
    "rabbitmq": "rabbitmq-server",
    "kafka": "kafka-server-start.sh",
    "vault": "vault",
}
_SCHEMES = {
    "postgres": "postgresql",
    "mysql": "mysql",
    "mongodb": "mongodb",
    "redis": "redis",
    "rabbitmq": "amqp",
}


def site_trait(scene: Scene, component: Component, name: str) -> float:
    """A number in [0, 1) that is the same in all of a site's incidents."""
    return mark(scene.system.key, f"{component.name} {name}") / 2.0**63


def password_of(scene: Scene, store: Component) -> str:
    return f"{mark(scene.key, f'{store.name} password'):016x}"


def user_of(store: Component) -> str:
    return "default" if store.spec.runtime == "redis" else "app"


def application_of(scene: Scene, past: Table[Service], component: Component, *, strict: bool) -> Application:
    """One that is not `strict` has a working default for every setting, and needs nothing to start."""
    habits, package = habits_of(scene.system), packaging_of(scene.system).packages[component]
    peers, names = tuple(_peers(scene, component, habits, strict=strict)), habits.variables
    bits = mark(scene.key, component.name) >> 34
    # A remedy may have undone the latest of either before the cluster is founded.
    releases, configs = (
        int(max(scene.service(component, "spec", field), array(past)["spec"].item(component.index, field)))
        + 1
        for field in (Spec.REVISION, Spec.CONFIG)
    )
    application = Application(
        component,
        component.name,
        package.port,
        (*package.command, _STOCK.get(component.spec.runtime, f"/app/{component.name}"))[0],
        (*package.command[1:], *package.args),
        tuple(version(scene, component, each) for each in range(releases)),
        peers,
        scene.service(component, "threads"),
        scene.service(component, "pool"),
        names.port,
        names.threads,
        names.pool,
        package.probe.path,
        habits.ready_path if strict else package.probe.path,
        tuple(name for peer in peers for name in (peer.address, peer.password) if name and strict),
        {},
        tuple(
            (_PROFILES[bits % len(_PROFILES)], f"prod-{(bits >> 4) % 300 + 7 * each + 100}")
            for each in range(configs)
        ),
    )
    return (
        application
        if strict
        else application._replace(built_in=settings_of(scene, application) | secrets_of(scene, application))
    )


def settings_of(scene: Scene, application: Application) -> dict[str, str]:
    """But for its profile and its passwords."""
    component, site = application.component, packaging_of(scene.system)
    settings = {"LOG_LEVEL": "info"}
    if site.packages[component].speaks_http:
        settings |= {
            application.port_setting: str(application.port),
            application.threads_setting: f"{application.threads:.0f}",
        }
    if component.pool_peer:
        settings[application.pool_setting] = f"{application.pool:.0f}"
    for peer in application.peers:
        settings[peer.address] = (
            "{}:{}".format(*peer.usual) if peer.usual else address_of(scene, component, peer.component)
        )
        if peer.calls:
            settings[peer.timeout_ms] = str(round(1000 * max(call[1] for call in peer.calls)))
            settings[peer.retries] = str(max(call[2] for call in peer.calls))
        if peer.user:
            settings |= {peer.user: user_of(peer.component), peer.tls: "false"}
    return settings


def secrets_of(scene: Scene, application: Application) -> dict[str, str]:
    return {peer.password: password_of(scene, peer.component) for peer in application.peers if peer.password}


def address_of(scene: Scene, caller: Component, callee: Component) -> str:
    habits, packages = habits_of(scene.system), packaging_of(scene.system).packages
    namespace, port = packages[callee].namespace, packages[callee].port
    host = callee.name + (habits.suffix or ".{}" * (namespace != packages[caller].namespace)).format(
        namespace
    )
    scheme = _SCHEMES.get(callee.spec.runtime, "http" if packages[callee].speaks_http else "tcp")
    return {"host": host, "host:port": f"{host}:{port}", "url": f"{scheme}://{host}:{port}"}[
        habits.variables.address_form
    ]


def _peers(scene: Scene, component: Component, habits: Habits, *, strict: bool) -> Iterator[Peer]:
    """A consumer connects to its broker, though the work flows the other way."""
    calls, names = array(scene.wiring.calls), habits.variables
    stated = own.addresses if (own := scene.system.conventions.workloads.get(component.name)) else {}
    brokers: dict[Component, list[int]] = {
        each: [] for each in component.clients if each.spec.kind == "broker" and component.spec.kind in QUEUES
    }
    for callee, indices in (brokers | component.dependencies).items():
        if callee.spec.kind not in QUEUES:
            usual = tuple(
                (each, calls["timeout_s"].item(each), calls["retries"].item(each)) for each in indices
            )
            login = (
                (names.user, names.password, names.tls)
                if callee.spec.runtime in WITH_ACCOUNTS
                else ("", "", "")
            )
            address, timeout_ms, retries, user, password, tls = (
                variable_for(each, callee)
                for each in (names.address, names.timeout_ms, names.retries, *login)
            )
            needed = (
                strict
                and callee is component.pool_peer
                and site_trait(scene, component, "eager") < NEEDS_ITS_DATABASE
            )
            yield Peer(
                callee,
                usual,
                stated.get(callee.name, address),
                timeout_ms,
                retries,
                user,
                password,
                tls,
                needed,
            )
