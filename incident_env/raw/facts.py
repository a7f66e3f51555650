"""The placeholders of a fault's file, filled in from the cluster as it was before the fault."""

import json
from collections.abc import Callable
from typing import Any

from incident_env.catalog.cluster_fault import OF_A_CALL, OF_A_SERVICE, PLACEHOLDER, Variant
from incident_env.engine.tables import array
from incident_env.engine.weather import DAY_S
from incident_env.kube.api import kinds
from incident_env.kube.api.objects import Object, dig, key_of, labels_of, name_of
from incident_env.kube.api.quantities import MIB, amount
from incident_env.kube.cluster import SYSTEM, Cluster
from incident_env.kube.controllers.volumes import ZONE, claims_of
from incident_env.kube.desired import own_container, workload_named
from incident_env.kube.kubelet.environment import Missing, environment_of
from incident_env.kube.network.certificates import Certificate, certificate_pem, encoded
from incident_env.kube.site import front, furniture
from incident_env.kube.site.applications import password_of, user_of
from incident_env.kube.site.habits import flags_name, habits_of
from incident_env.kube.site.manifests import credentials_name
from incident_env.kube.software.registry import reference_of
from incident_env.kube.state.needs import stated
from incident_env.raw.places import Place
from incident_env.world.draws import Draws
from incident_env.world.names import version
from incident_env.world.system import Component

EXPIRED_FOR_S = 86.4
HOTFIX = "-hotfix.1"  # after a tag


class NoPlace(Exception):
    """A fault needs something that this cluster lacks."""


def settings_holder(cluster: Cluster, component: Component) -> tuple[kinds.Kind, Object]:
    """The ConfigMap that a service reads its settings from, or else its workload."""
    if not (workload := workload_named(cluster, component)):
        raise NoPlace(f"{component.name} has no workload")
    sources = own_container(cluster, component, workload["spec"]["template"]).get("envFrom", ())
    # A user's own ConfigMap may be shared, or overridden by the container.
    for source in () if component in cluster.written.services else sources:
        if whole := cluster.store.get(
            kinds.CONFIG_MAP,
            (workload["metadata"]["namespace"], dig(source, "configMapRef", "name", default="")),
        ):
            return kinds.CONFIG_MAP, whole
    return kinds.BY_NAME[workload["kind"]], workload


def alike(cluster: Cluster, service: Component) -> list[Component]:
    """A service, and the others of its kind that are written in the same language."""
    sort = service.spec.kind, service.spec.runtime
    others = (
        each
        for each in cluster.scene.system.by_index
        if each not in (service, cluster.ingress) and each.spec.started
    )
    return [service, *(each for each in others if (each.spec.kind, each.spec.runtime) == sort)]


class Facts:
    def __init__(
        self, cluster: Cluster, place: Place, variant: Variant, draws: Draws, onset_s: float
    ) -> None:
        self._cluster, self._place, self._draws, self._onset_s = cluster, place, draws, onset_s
        self._release = next((step for step in variant.steps if step.is_release), None)
        self._known: dict[str, Any] = {}
        for name, values in variant.draw.items():
            self._known[name] = self.filled(draws.choice(values))

    def filled(self, part: Any) -> Any:
        """A text that is one placeholder and nothing else becomes its value, which may be a number."""
        if isinstance(part, dict):
            keys = (str(self.filled(key)) if isinstance(key, str) else key for key in part)  # or a lever
            whole = dict(zip(keys, map(self.filled, part.values()), strict=True))
            is_variable = whole.keys() == {"name", "value"}  # Kubernetes wants its value as text.
            return whole | {"value": str(whole["value"])} if is_variable else whole
        if isinstance(part, list):
            return [self.filled(each) for each in part]
        if not isinstance(part, str) or "<" not in part:
            return part
        if alone := PLACEHOLDER.fullmatch(part):
            return self._value(*alone.groups())
        return PLACEHOLDER.sub(lambda match: str(self._value(*match.groups())), part)

    def _value(self, name: str, operator: str | None, operand: str | None) -> Any:
        if name not in self._known:
            self._known[name] = self._find(name)
        if not operand:
            return self._known[name]
        value = float(self._known[name])
        by = float(self._value(operand, None, None) if operand.isidentifier() else operand)
        return max(round(value * by if operator == "*" else value + by), 1)

    def _find(self, name: str) -> Any:
        service, peer, calls_peer = self._place
        if name in OF_A_CALL:
            assert peer
            return self._of_call(*((service, peer) if calls_peer else (peer, service)))[name]
        if name.removeprefix("peer_") in OF_A_SERVICE:
            own = peer if peer and name.startswith("peer_") else service
            return self._of_service(own)[name.removeprefix("peer_")]()
        return self._of_site()[name]()

    def _of_call(self, caller: Component, callee: Component) -> dict[str, Any]:
        peer = next(
            (each for each in self._cluster.applications[caller.index].peers if each.component is callee),
            None,
        )
        if peer is None or not (workload := workload_named(self._cluster, caller)):
            raise NoPlace(f"{caller.name} does not connect to {callee.name}")
        try:
            values = environment_of(
                self._cluster,
                workload["metadata"]["namespace"],
                own_container(self._cluster, caller, workload["spec"]["template"]),
            )
        except Missing as missing:
            raise NoPlace(str(missing)) from None
        values = {**self._cluster.applications[caller.index].built_in, **values}
        names = {
            "address": peer.address,
            "timeout": peer.timeout_ms,
            "retries": peer.retries,
            "password": peer.password,
            "tls": peer.tls,
        }
        own = {
            "address": values.get(peer.address, ""),
            "usual_ms": 1000
            * max(array(self._cluster.scene.wiring.calls)["usual_s"].item(call) for call, _, _ in peer.calls),
            "timeout_ms": values.get(peer.timeout_ms, "0"),
            "retries": values.get(peer.retries, "0"),
        }
        return own | {f"{key}_variable": name for key, name in names.items()}

    def _of_service(self, component: Component) -> dict[str, Callable[[], Any]]:
        cluster, store = self._cluster, self._cluster.store
        application, package = cluster.applications[component.index], cluster.site.packages[component]
        runs = [run for run in cluster.seated(component) if run.is_active]
        if not (runs and (workload := workload_named(cluster, component))):
            raise NoPlace(f"{component.name} has no pods")
        run, key = runs[0], (package.namespace, component.name)
        container = own_container(cluster, component, workload["spec"]["template"])
        repository = reference_of(container["image"]).repository
        own, label = cluster.written.services.get(component), cluster.written.label_of(component)
        key = key_of(own.service) if own else key
        zone = labels_of(cluster.machines[run.node].registration)[ZONE]
        used = cluster.physics.use(component.index, run.slot)
        others = [
            each for each in cluster.machines.values() if each.name not in (run.node, cluster.control_plane)
        ]

        def other_zone() -> list[str]:
            return [each.name for each in others if labels_of(each.registration)[ZONE] != zone]

        def size(bound: str, name: str) -> float:
            return amount(stated(container, bound).get(name, 0))

        return {
            "service": lambda: component.name,
            "service_name": lambda: key[1],
            "service_port": lambda: own.port if own else application.port,
            "selected": lambda: label[1] if label else component.name,
            "job": lambda: package.job,
            "namespace": lambda: package.namespace,
            "workload": lambda: _typed(workload),
            "container": lambda: container["name"],
            "settings": lambda: _typed(settings_holder(cluster, component)[1]),
            "replicas": lambda: workload["spec"]["replicas"],
            "port": lambda: application.port,
            "cluster_ip": lambda: _existing(store.get(kinds.SERVICE, key))["spec"]["clusterIP"],
            "image": lambda: container["image"],
            "repository": lambda: repository,
            "next_image": lambda: f"{repository}:{version(cluster.scene, component, len(application.tags))}",
            "entrypoint": lambda: application.entrypoint,
            "live_path": lambda: application.live_path,
            "ready_path": lambda: application.ready_path,
            "start_s": lambda: round(component.spec.start_s),
            "flag": lambda: next(iter(furniture.flags_of(cluster, component))),
            "millicores": lambda: round(1000 * (size("limits", "cpu") or component.spec.cpu)),
            "requested_millicores": lambda: round(1000 * size("requests", "cpu")),
            "used_millicores": lambda: round(1000 * used.cores),
            "memory_mb": lambda: round(size("limits", "memory") / MIB or component.spec.memory_mb),
            "requested_memory_mb": lambda: round(size("requests", "memory") / MIB),
            "used_memory_mb": lambda: round(component.spec.memory_mb * component.spec.memory_used),
            "pod": lambda: run.key[1],
            "node": lambda: run.node,
            "node_address": lambda: cluster.machines[run.node].address,
            "zone": lambda: zone,
            "one_zone": lambda: self._one_of([zone] * any(each.node in other_zone() for each in runs)),
            "other_node": lambda: self._one_of(other_zone()),
            "other_zone": lambda: labels_of(cluster.machines[self._one_of(other_zone())].registration)[ZONE],
            "empty_node": lambda: self._one_of(
                [each.name for each in others if all(one.node != each.name for one in runs)]
            ),
            "claim": lambda: self._one_of(claims_of(run.pod["spec"])),
            "volume": lambda: _existing(
                store.get(kinds.CLAIM, (key[0], self._one_of(claims_of(run.pod["spec"]))))
            )["spec"]["volumeName"],
            "secret": lambda: name_of(
                _existing(store.get(kinds.SECRET, (key[0], credentials_name(component))))
            ),
            "user": lambda: user_of(component),
            "password": lambda: password_of(cluster.scene, component),
            "alike": lambda: " ".join(
                f"{workload['kind'].lower()}/{each.name}" for each in alike(cluster, component)
            ),
            "clients": lambda: ",".join(each.name for each in component.clients),
            "threads": lambda: round(application.threads),
            "manifest": lambda: _manifest(workload),
            "service_manifest": lambda: _manifest(_existing(store.get(kinds.SERVICE, key))),
            "settings_manifest": lambda: _manifest(settings_holder(cluster, component)[1]),
        }

    def _of_site(self) -> dict[str, Callable[[], Any]]:
        cluster, service, habits = self._cluster, self._place.service, habits_of(self._cluster.scene.system)
        assert cluster.ingress
        gateways, room = cluster.ingress.dependencies, cluster.machines[cluster.control_plane].allocatable
        gateway, links = service if service in gateways else next(iter(gateways)), cluster.scene.system.links
        busiest = max(gateways[gateway], key=lambda call: links[call].caller.spec.rate)
        host, application = cluster.fronts[busiest][0], cluster.applications[service.index]
        entrance, label = cluster.written.entrances.get(gateway), cluster.written.label_of(service)

        def in_use(name: str) -> int:
            return sum(
                tally.get(name, 0)
                for sort, tally in cluster.tallies.items()
                if sort[0] == cluster.site.namespace
            )

        def tls(name: str, expires_s: float) -> str:
            """A certificate and its key have to be drawn together."""
            data = front.tls_data(cluster, (host,), front.ISSUER, (expires_s - cluster.now_s) / DAY_S)
            return str(self._known.setdefault(f"tls until {expires_s}", data)[name])

        return {
            "selector": lambda: label[0] if label else cluster.site.conventions.selector,
            "flags": lambda: flags_name(cluster.scene.system, service),
            "pull_secret": lambda: habits.pull_secret,
            "registry": lambda: reference_of(cluster.site.packages[service].image).host,
            "registry_user": lambda: furniture.login_of(cluster)[0],
            "registry_password": lambda: furniture.login_of(cluster)[1],
            "control_plane": lambda: cluster.control_plane,
            "nodes": lambda: len(cluster.machines) - 1,
            "node_millicores": lambda: room["cpu"],
            "node_memory_mb": lambda: room["memory"] // 1000 // MIB,
            "port_variable": lambda: application.port_setting,
            "pool_variable": lambda: application.pool_setting,
            "threads_variable": lambda: application.threads_setting,
            "corefile": lambda: _existing(cluster.store.get(kinds.CONFIG_MAP, (SYSTEM, "coredns")))["data"][
                "Corefile"
            ].partition("\n")[2],
            "ingress": lambda: entrance.ingress if entrance else gateway.name,
            "host": lambda: host,
            "path": lambda: cluster.fronts[busiest][1],
            "tls_secret": lambda: entrance.tls_secret if entrance else f"{gateway.name}-tls",
            "gateway": lambda: self._of_service(gateway)["service_name"](),
            "gateway_port": lambda: self._of_service(gateway)["service_port"](),
            "policy_authority": lambda: furniture.POLICY_AUTHORITY,
            "other_authority": lambda: encoded(
                certificate_pem(
                    Certificate(("staging-ca",), "staging-ca", 1_700_000_000, 2_015_000_000, "staging")
                )
            ),
            "expired_certificate": lambda: tls("tls.crt", cluster.now_s - EXPIRED_FOR_S),
            "expired_key": lambda: tls("tls.key", cluster.now_s - EXPIRED_FOR_S),
            "expiring_certificate": lambda: tls("tls.crt", max(self._onset_s, cluster.now_s)),
            "expiring_key": lambda: tls("tls.key", max(self._onset_s, cluster.now_s)),
            "good_image": self._good_image,
            "job_label": lambda: cluster.site.conventions.job_label,
            "status_label": lambda: cluster.site.conventions.status_label,
            "histogram": lambda: cluster.site.conventions.latency_histogram,
            "pods_in_use": lambda: in_use("pods") // 1000,
            "millicores_in_use": lambda: in_use("requests.cpu"),
            "memory_mb_in_use": lambda: in_use("requests.memory") // 1000 // MIB,
        }

    def _good_image(self) -> str:
        """The release before the variant's own, or the one that mends it where there is no way back."""
        own, step = self._of_service(self._place.service), self._release
        long_ago, tags = step and step.long_ago, self._cluster.applications[self._place.service.index].tags
        if step and step.build and step.build.migrates:
            return f"{own['image' if long_ago else 'next_image']()}{HOTFIX}"
        if long_ago and len(tags) < 2:
            raise NoPlace("the service has had only one release")
        return f"{own['repository']()}:{tags[-2]}" if long_ago else str(own["image"]())

    def _one_of(self, names: list[str]) -> str:
        if not names:
            raise NoPlace("there is nothing to choose from")
        return self._draws.choice(names)


def _typed(whole: Object) -> str:
    """As one names it to kubectl."""
    return f"{whole['kind'].lower()}/{name_of(whole)}"


def _existing(whole: Object | None) -> Object:
    if whole is None:
        raise NoPlace("an object is missing")
    return whole


def _manifest(whole: Object) -> str:
    """As someone would keep it in a file, on one line that fits between single quotes."""
    metadata = {
        key: whole["metadata"][key] for key in ("name", "namespace", "labels") if key in whole["metadata"]
    }
    body = {key: value for key, value in whole.items() if key not in ("metadata", "status")}
    if "clusterIP" in body.get("spec", ()):
        body["spec"] = {key: value for key, value in body["spec"].items() if not key.startswith("clusterIP")}
    return json.dumps(body | {"metadata": metadata}).replace("'", "\\u0027")
