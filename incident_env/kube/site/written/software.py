"""Makes each imported service the program that its own container describes."""

import re
from collections.abc import Iterator, Mapping

from incident_env.kube.api import kinds
from incident_env.kube.api.objects import Object, dig, name_of, namespace_of
from incident_env.kube.cluster import Cluster
from incident_env.kube.kubelet.environment import environment_of
from incident_env.kube.kubelet.probes import LIVENESS, READINESS, STARTUP
from incident_env.kube.network.certificates import encoded
from incident_env.kube.site.applications import application_of, password_of
from incident_env.kube.site.written.plan import Plan, plan_of
from incident_env.kube.software.launching import CLIENTS, file_trouble
from incident_env.kube.software.registry import PUBLIC, look_up, publish, reference_of
from incident_env.kube.software.settings import address_in, mistake_in
from incident_env.kube.state.needs import all_containers
from incident_env.kube.state.software import Application, Peer, Repository
from incident_env.kube.state.written import OwnService
from incident_env.world.system import Component

_PASSWORD = re.compile(r"(?i)[._-]?(password|passwd|pass|pwd)$")


def adopt_software(cluster: Cluster) -> None:
    """Once the ConfigMaps and Secrets are stored."""
    plan = plan_of(cluster.scene.system)
    for component, application in ((each.component, each) for each in list(cluster.applications.values())):
        if own := plan.written.services.get(component):
            application = _as_written(cluster, plan, component, own)
            _publish(cluster, application, own)
        elif component is cluster.ingress:
            peers = tuple(
                each._replace(siblings=plan.siblings.get(each.component, ())) for each in application.peers
            )
            application = application._replace(peers=peers)
        else:
            application = application._replace(peers=tuple(_aimed(plan, each) for each in application.peers))
        cluster.applications[component.index] = application
    for own in plan.written.services.values():
        for container in all_containers(own.template["spec"]):
            name, image = container["image"], plan.written.companion(container)
            if image and not look_up(cluster, name):
                publish(cluster, name, PUBLIC.get(reference_of(name).repository, image))


def _as_written(cluster: Cluster, plan: Plan, component: Component, own: OwnService) -> Application:
    """It has a working default for each setting that its container lacks."""
    container = own.container
    usual = application_of(cluster.scene, cluster.scene.past.services(), component, strict=False)
    environment = environment_of(cluster, namespace_of(own.workload), container)
    peers = tuple(_peer(cluster, plan, component, each, environment) for each in usual.peers)
    words = [*container.get("command", ()), *container.get("args", ())]
    if "command" not in container and not (words and words[0] in CLIENTS):
        words.insert(0, usual.entrypoint)
    paths = {
        name: dig(container, name, "httpGet", "path", default="").partition("?")[0]
        for name in (LIVENESS, READINESS, STARTUP)
    }
    holding = [
        name for name, value in environment.items() if name.endswith("PORT") and value == str(own.ports[0])
    ]
    # Another variable with that value may well hold the port of a peer.
    port = next(
        (name for name in holding if re.fullmatch(r"((APP|HTTP|GRPC|LISTEN|SERVER)_)?PORT", name)), ""
    )
    application = usual._replace(
        port=own.ports[0],
        other_ports=own.ports[1:],
        entrypoint=words[0],
        arguments=tuple(words[1:]),
        tags=(*usual.tags[:-1], reference_of(container["image"]).tag),
        peers=peers,
        port_setting=port or _unused(usual.port_setting, environment),
        live_path=paths[LIVENESS] or paths[STARTUP] or paths[READINESS] or usual.live_path,
        ready_path=paths[READINESS] or paths[LIVENESS] or usual.ready_path,
        other_paths=tuple(filter(None, paths.values())),
        required=tuple(each.address for each in peers if each.address in environment),
        writes_files=not file_trouble(own.template["spec"], container, usual),
    )
    built_in = {
        name: usual.built_in[getattr(before, field)]
        for before, peer in zip(usual.peers, peers, strict=True)
        for field in ("timeout_ms", "retries", "user", "password", "tls")
        if (name := getattr(peer, field)) and getattr(before, field) in usual.built_in
    }
    return _tolerant(application._replace(built_in=built_in), environment)


def _tolerant(application: Application, environment: Mapping[str, str]) -> Application:
    """A variable that has the name of one of our numbers, and is no number, means something else."""
    for field in ("threads_setting", "pool_setting"):
        name = getattr(application, field)
        if name in environment and mistake_in(application._replace(required=()), {name: environment[name]}):
            application = application._replace(**{field: _unused(name, environment)})  # type: ignore[arg-type]
    return application


def _unused(name: str, environment: Mapping[str, str]) -> str:
    return _unused(f"APP_{name}", environment) if name in environment else name


def _aimed(plan: Plan, peer: Peer) -> Peer:
    if not (own := plan.written.services.get(peer.component)):
        return peer
    host = f"{name_of(own.service)}.{namespace_of(own.service)}"
    return peer._replace(usual=(host, own.port), siblings=plan.siblings.get(peer.component, ()))


def _peer(
    cluster: Cluster, plan: Plan, caller: Component, peer: Peer, environment: Mapping[str, str]
) -> Peer:
    peer, package = _aimed(plan, peer), cluster.site.packages[peer.component]
    peer = peer._replace(usual=peer.usual or (f"{peer.component.name}.{package.namespace}", package.port))
    stated = each.addresses if (each := cluster.site.conventions.workloads.get(caller.name)) else {}
    variables = [stated[each.name] for each in (peer.component, *peer.siblings) if each.name in stated]
    namespace = cluster.site.packages[caller].namespace
    names = {
        field: _unused(name, environment)
        for field in ("address", "timeout_ms", "retries", "user", "password", "tls")
        if (name := getattr(peer, field))
    }
    for name in variables:
        if _leads_to(cluster, plan, environment.get(name, ""), namespace, peer):
            names["address"] = name
            break
    if peer.password and (password := _adopt_password(cluster, plan, caller, peer.component, environment)):
        names["password"] = password
    return peer._replace(**names)  # type: ignore[arg-type]


def _leads_to(cluster: Cluster, plan: Plan, value: str, namespace: str, peer: Peer) -> bool:
    assert peer.usual
    if not (address := address_in(value, peer.usual[1])):
        return False
    labels = address[0].lower().rstrip(".").removesuffix(".cluster.local").removesuffix(".svc").split(".")
    if len(labels) > 1 and labels[0].rpartition("-")[0] == peer.component.name:  # a StatefulSet's pod
        labels = labels[1:]
    key = (labels[1] if len(labels) == 2 else namespace), labels[0]
    if not (own := plan.written.services.get(peer.component)):
        return len(labels) < 3 and (f"{key[1]}.{key[0]}", address[1]) == peer.usual
    if len(labels) > 2 or peer.component not in plan.behind.get(key, ()):
        return False
    spec = (cluster.store.get(kinds.SERVICE, key) or {})["spec"]
    return address[1] in (
        own.ports if spec["clusterIP"] == "None" else [each["port"] for each in spec["ports"]]
    )


def _adopt_password(
    cluster: Cluster, plan: Plan, caller: Component, store: Component, environment: Mapping[str, str]
) -> str:
    """Gives its variable, if that comes from a Secret that the store reads too, and puts it in there."""
    services = plan.written.services
    shared = {secret for _, secret, _ in _passwords(cluster, services[store])} if store in services else set()
    for variable, secret, key in _passwords(cluster, services[caller]):
        holder = cluster.notes.setdefault((_adopt_password, secret, key), store) if secret in shared else None
        if holder is store and variable in environment and (whole := cluster.store.get(kinds.SECRET, secret)):
            data = whole["data"] | {key: encoded(password_of(cluster.scene, store))}
            cluster.put(kinds.SECRET, whole | {"data": data}, int(whole["metadata"]["resourceVersion"]))
            return variable
    return ""


def _passwords(cluster: Cluster, own: OwnService) -> Iterator[tuple[str, tuple[str, str], str]]:
    """Each variable that is named like one and comes from a Secret, with that Secret and its key there."""
    namespace, sources = namespace_of(own.workload), dict[str, Object | None]()
    for source in own.container.get("envFrom", ()):
        name = dig(source, "secretRef", "name", default="")
        for key in dig(cluster.store.get(kinds.SECRET, (namespace, name)), "data", default=()):
            sources[source.get("prefix", "") + key] = {"name": name, "key": key}
    sources |= {each["name"]: dig(each, "valueFrom", "secretKeyRef") for each in own.container.get("env", ())}
    for variable, reference in sources.items():
        if reference and _PASSWORD.search(variable):
            yield variable, (namespace, reference["name"]), reference["key"]


def _publish(cluster: Cluster, application: Application, own: OwnService) -> None:
    """Its repository asks for no login, since the user's is not imported."""
    component, name = application.component, reference_of(own.container["image"]).repository
    made_up = cluster.registry[reference_of(cluster.site.packages[component].image).repository]
    image = next(iter(made_up.tags.values()))._replace(description="", user=1000)
    known = cluster.registry.get(name, Repository({}))
    tags = {**known.tags, application.tags[-1]: image._replace(entrypoint=application.entrypoint)}
    cluster.registry[name] = Repository(tags, tuple(dict.fromkeys((*known.components, component))))
