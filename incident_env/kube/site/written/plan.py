"""Matches a topology's objects with its services. It needs no cluster, so it is done once for a system."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from incident_env.catalog.importing.kubernetes import main_container
from incident_env.errors import InputError
from incident_env.kube.api import kinds
from incident_env.kube.api.kinds import Kind
from incident_env.kube.api.objects import Object, key_of, labels_of, name_of, namespace_of
from incident_env.kube.api.selectors import selects
from incident_env.kube.kubelet.probes import PROBES
from incident_env.kube.network.policies import port_number
from incident_env.kube.site import front
from incident_env.kube.site.written.intake import KEPT, SERVING, take_in
from incident_env.kube.site.written.stand_ins import Objects, StandIns
from incident_env.kube.state.needs import all_containers
from incident_env.kube.state.software import Image, Role
from incident_env.kube.state.written import Entrance, OwnService, Written, check_of, program_of
from incident_env.world.packaging import packaging_of
from incident_env.world.system import Component, System


class Plan(NamedTuple):
    written: Written
    notes: list[str]
    behind: dict[tuple[str, str], list[Component]]  # the services that each Service selects
    siblings: dict[Component, tuple[Component, ...]]  # the others behind any of a service's Services


@lru_cache(maxsize=64)
def plan_of(system: System) -> Plan:
    """Of a system that is behind an ingress controller."""
    site = packaging_of(system)
    taken, refused, notes = take_in(system.objects, site.namespace)
    if refused:
        raise InputError(f"topology '{system.name}' holds {next(iter(refused.values()))}")
    objects = {(kind, key_of(whole)): whole for _, kind, whole in taken}
    workloads = {
        component: (kind, objects.pop((kind, key)))
        for component, package in site.packages.items()
        for kind in SERVING
        if component.name != front.NAME and (kind, key := (package.namespace, component.name)) in objects
    }
    behind = _selected(objects, workloads)
    _leave_out_strays(objects, workloads, behind, notes)
    stand_ins, services = StandIns(objects, notes), {}
    for component, (kind, workload) in workloads.items():
        stand_ins.for_pods(workload)
        if not (names := [key for key, selected in behind.items() if component in selected]):
            names = [_supply_service(stand_ins, objects, workload, site.packages[component].port)]
            behind[names[0]] = [component]
        leading = [objects[kinds.SERVICE, key] for key in names]
        services[component] = _own_service(kind, workload, leading, site.packages[component].port)
    stand_ins.for_the_rest((workload, each.spec.replicas) for each, (_, workload) in workloads.items())
    gateways = [each for each in system.components[front.NAME].dependencies if each in services]
    entrances = {}
    for gateway in gateways:
        entrances[gateway] = _entrance(stand_ins, objects, gateway, services[gateway], behind)
        _let_users_in(stand_ins, objects, services[gateway])
    stand_ins.report()
    rest = sorted(
        ((kind, whole) for (kind, _), whole in objects.items()), key=lambda each: KEPT.index(each[0])
    )
    companions = {program: image for own in services.values() for program, image in _companions(own)}
    for own in services.values():
        companions.pop(program_of(own.container), None)
    probes = frozenset(
        check
        for each, own in services.items()
        for check in _opaque_probes(own, site.packages[each].speaks_http)
    )
    return Plan(
        Written(services, tuple(rest), entrances, stand_ins.node_labels, companions, probes),
        notes,
        behind,
        _siblings(behind),
    )


_Workloads = dict[Component, tuple[Kind, Object]]
_Behind = dict[tuple[str, str], list[Component]]


def _selected(objects: Objects, workloads: _Workloads) -> _Behind:
    having: dict[tuple[str, str, str], list[Component]] = {}
    for component, (_, workload) in workloads.items():
        for label in labels_of(workload["spec"]["template"]).items():
            having.setdefault((namespace_of(workload), *label), []).append(component)
    behind = {}
    for (kind, key), whole in objects.items():
        if kind is kinds.SERVICE and (selector := whole["spec"].get("selector")):
            fewest = min((having.get((key[0], name, value), []) for name, value in selector.items()), key=len)
            behind[key] = [
                each
                for each in fewest
                if selector.items() <= labels_of(workloads[each][1]["spec"]["template"]).items()
            ]
    return behind


def _siblings(behind: _Behind) -> dict[Component, tuple[Component, ...]]:
    sharing: dict[Component, dict[Component, None]] = {}
    for selected in behind.values():
        for each in selected:
            sharing.setdefault(each, {}).update(dict.fromkeys(selected))
    return {each: tuple(one for one in others if one is not each) for each, others in sharing.items()}


def _leave_out_strays(objects: Objects, workloads: _Workloads, behind: _Behind, notes: list[str]) -> None:
    """They would look like faults."""
    running = {(kind.name, *key_of(whole)) for kind, whole in workloads.values()}
    strays = []
    for (kind, key), whole in objects.items():
        target = whole["spec"]["scaleTargetRef"] if kind is kinds.AUTOSCALER else None
        if (
            kind in SERVING
            or (kind is kinds.SERVICE and behind.get(key) == [])
            or (target and (target["kind"], key[0], target["name"]) not in running)
        ):
            strays.append((kind, key))
    for each in strays:
        del objects[each]
    if strays:
        listed = ", ".join(f"the {kind.name} {key[1]}" for kind, key in strays)
        notes.append(f"These belong to no imported service, so the cluster lacks them: {listed}.")


def _supply_service(stand_ins: StandIns, objects: Objects, workload: Object, port: int) -> tuple[str, str]:
    namespace, name = key_of(workload)
    while (kinds.SERVICE, (namespace, name)) in objects:
        name += "-pods"
    selector = workload["spec"]["selector"].get("matchLabels") or labels_of(workload["spec"]["template"])
    stand_ins.supply(
        kinds.SERVICE, (namespace, name), {"spec": {"selector": selector, "ports": [{"port": port}]}}
    )
    return namespace, name


def _own_service(kind: Kind, workload: Object, services: list[Object], usual_port: int) -> OwnService:
    """A sidecar may pass requests on, so the program itself listens wherever a Service leads."""
    containers = workload["spec"]["template"]["spec"]["containers"]
    container = main_container(name_of(workload), containers)
    ways = [
        (service, port["port"], target)
        for service in services
        for port in service["spec"].get("ports", ())
        if port["protocol"] == "TCP" and (target := port_number(containers, port["targetPort"]))
    ]
    service, port, target = min(
        ways,
        key=lambda way: (
            way[2] != usual_port,
            way[0]["spec"].get("clusterIP") == "None",
            name_of(way[0]) != name_of(workload),
        ),
        default=(services[0], usual_port, usual_port),
    )
    probed = (
        port_number([container], handler["port"])
        for name in PROBES
        for handler in container.get(name, {}).values()
        if isinstance(handler, dict) and "port" in handler
    )
    declared = (each["containerPort"] for each in container.get("ports", ()))
    ports = dict.fromkeys(filter(None, (target, *declared, *probed, *(way[2] for way in ways))))
    return OwnService(kind, workload, container, service, port, tuple(ports))


def _entrance(
    stand_ins: StandIns, objects: Objects, gateway: Component, own: OwnService, behind: _Behind
) -> Entrance:
    """With a stand-in Ingress, if none leads there."""
    namespace, name = key_of(own.service)
    host = f"{name}.{namespace}.example"
    for (kind, key), whole in objects.items():
        for rule_host, path, backend in _rules(whole) if kind is kinds.INGRESS else ():
            if gateway in behind.get((key[0], backend.get("service", {}).get("name", "")), ()):
                secrets = (
                    each.get("secretName", "")
                    for each in whole["spec"].get("tls", ())
                    if rule_host in each.get("hosts", ())
                )
                return Entrance(key[1], rule_host.replace("*", "www") or host, path, next(secrets, ""))
    while (kinds.INGRESS, (namespace, name)) in objects:
        name += "-entry"
    backend = {"service": {"name": name_of(own.service), "port": {"number": own.port}}}
    spec = {
        "ingressClassName": "nginx",
        "rules": [
            {"host": host, "http": {"paths": [{"path": "/", "pathType": "Prefix", "backend": backend}]}}
        ],
        "tls": [{"hosts": [host], "secretName": f"{name}-entry-tls"}],
    }
    stand_ins.supply(kinds.INGRESS, (namespace, name), {"spec": spec})
    stand_ins.supply(kinds.SECRET, (namespace, f"{name}-entry-tls"), {"type": "kubernetes.io/tls"})
    return Entrance(name, host, "/", f"{name}-entry-tls")


def _rules(ingress: Object) -> Iterator[tuple[str, str, Object]]:
    for rule in ingress["spec"].get("rules", ()):
        for each in rule.get("http", {}).get("paths", ()):
            yield rule.get("host", ""), each.get("path", "/"), each["backend"]
    if "defaultBackend" in ingress["spec"]:
        yield "", "/", ingress["spec"]["defaultBackend"]


def _let_users_in(stand_ins: StandIns, objects: Objects, own: OwnService) -> None:
    """The user's policies know their own ingress controller, and not ours."""
    namespace, name = key_of(own.workload)
    if any(
        "Ingress" in whole["spec"]["policyTypes"]
        and selects(whole["spec"].get("podSelector", {}), labels_of(own.template))
        for (kind, key), whole in objects.items()
        if kind is kinds.NETWORK_POLICY and key[0] == namespace
    ):
        controller = {"namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": front.NAMESPACE}}}
        spec = {"podSelector": own.workload["spec"]["selector"], "ingress": [{"from": [controller]}]}
        stand_ins.supply(kinds.NETWORK_POLICY, (namespace, f"{name}-from-{front.NAMESPACE}"), {"spec": spec})


def _companions(own: OwnService) -> Iterator[tuple[str, Image]]:
    """An init container does its work and exits. A sidecar listens on the ports that are left to it."""
    spec = own.template["spec"]
    for each in all_containers(spec):
        if each is not own.container:
            stays = each in spec["containers"] or each.get("restartPolicy") == "Always"
            ports = (port["containerPort"] for port in each.get("ports", ()) if stays)
            image = Image(
                Role.SERVER if stays else Role.TASK,
                each.get("command", [each["name"]])[0],
                ports=tuple(port for port in ports if port not in own.ports),
                user=1000,
            )
            yield program_of(each), image


def _opaque_probes(own: OwnService, speaks_http: bool) -> Iterator[str]:
    """Those that the simulated program could not answer by itself."""
    for container in all_containers(own.template["spec"]):
        for name in filter(container.__contains__, PROBES):
            request = container[name].get("httpGet")
            is_plain = request and speaks_http and request["scheme"] == "HTTP"
            if container is not own.container or "exec" in container[name] or (request and not is_plain):
                yield check_of(container, container[name])
