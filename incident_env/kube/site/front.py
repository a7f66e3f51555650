"""An ingress controller in front of a system, with the Ingresses and the certificate that it serves."""

import re
from collections.abc import Iterator

from incident_env.catalog.conventions import Probe, Workload
from incident_env.catalog.topology import Call, Operation, Service, Topology
from incident_env.engine.weather import DAY_S
from incident_env.kube.api.kinds import INGRESS, SECRET, Kind
from incident_env.kube.api.objects import Object
from incident_env.kube.cluster import Cluster
from incident_env.kube.network.certificates import Certificate, certificate_pem, encoded, key_pem
from incident_env.world.system import Component

NAME, NAMESPACE = "ingress-nginx-controller", "ingress-nginx"
ISSUER = "Example Trust CA"
CPU_MS, BUSY = 0.05, 0.1  # for a request, and the share of its limit that it usually takes
TIMEOUT_MS = 15_000


def behind_ingress(topology: Topology) -> Topology:
    """Users now call the controller, which passes each request on to the operation that they used to call."""
    services, operations = dict(topology.services), {}
    for name, service in topology.services.items():
        called = {
            label: each for label, each in service.operations.items() if each.rate and service.kind != "job"
        }
        for label, each in called.items():
            call = Call(to=name, operation=label, timeout_ms=TIMEOUT_MS)
            operations[f"{label} ({name})"[:300] if label in operations else label] = Operation(
                rate=each.rate, cpu_ms=CPU_MS, calls=[call]
            )
        quiet = {label: each.model_copy(update={"rate": 0.0}) for label, each in called.items()}
        services[name] = service.model_copy(update={"operations": service.operations | quiet})
    cores = max(round(sum(each.rate for each in operations.values()) * CPU_MS / 1000 / BUSY / 2, 1), 0.5)
    front = Service(
        kind="gateway",
        runtime="nginx",
        replicas=2,
        cpu=cores,
        memory_used=0.25,
        threads=65_536,
        start_s=5,
        operations=operations,
    )
    own = Workload(
        namespace=NAMESPACE,
        image="registry.k8s.io/ingress-nginx/controller",
        tag="v1.13.3",
        port=443,
        probe=Probe(),
    )
    conventions = topology.conventions.model_copy(
        update={"workloads": topology.conventions.workloads | {NAME: own}}
    )
    return topology.model_copy(update={"services": {NAME: front} | services, "conventions": conventions})


def host_of(cluster: Cluster, gateway: Component) -> str:
    return f"{gateway.name}.{cluster.site.namespace}.example"


def fronts_of(cluster: Cluster, front: Component) -> dict[int, tuple[str, str]]:
    """For each of its calls, the host and the path that users ask for."""
    links, fronts = cluster.scene.system.links, {}
    for gateway, calls in front.dependencies.items():
        for call in calls:
            name = links[call].callee.name
            words = name.partition("/")[2] if "/" in name else name
            fronts[call] = host_of(cluster, gateway), "/" + re.sub(r"[^\w/-]+", "-", words, flags=re.ASCII)
    return fronts


def tls_data(cluster: Cluster, names: tuple[str, ...], issuer: str, days_left: float) -> dict[str, str]:
    """Of a Secret, whose certificate is good for 90 days in all."""
    not_after = int(cluster.scene.start_unix_s + cluster.now_s + days_left * DAY_S)
    key = f"{cluster.luck():030x}"
    certificate = Certificate(names, issuer, not_after - 90 * DAY_S, not_after, key)
    return {"tls.crt": encoded(certificate_pem(certificate)), "tls.key": encoded(key_pem(key))}


def ingresses_of(cluster: Cluster, front: Component) -> Iterator[tuple[Kind, Object]]:
    for gateway, calls in front.dependencies.items():
        host, package = host_of(cluster, gateway), cluster.site.packages[gateway]
        backend = {"service": {"name": gateway.name, "port": {"number": package.port}}}
        prefixes = dict.fromkeys("/" + cluster.fronts[call][1].split("/")[1] for call in calls)
        rule = {
            "host": host,
            "http": {
                "paths": [{"path": each, "pathType": "Prefix", "backend": backend} for each in prefixes]
            },
        }
        secret = {"name": f"{gateway.name}-tls", "namespace": package.namespace}
        data = tls_data(cluster, (host,), ISSUER, 20 + cluster.luck() % 60)
        yield SECRET, {"metadata": secret, "type": "kubernetes.io/tls", "data": data}
        spec = {
            "ingressClassName": "nginx",
            "rules": [rule],
            "tls": [{"hosts": [host], "secretName": secret["name"]}],
        }
        yield INGRESS, {"metadata": secret | {"name": gateway.name}, "spec": spec}
