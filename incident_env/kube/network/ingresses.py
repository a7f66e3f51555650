"""Where the ingress controller sends a user's request. It goes straight to a Service's endpoints."""

from incident_env.catalog.conditions import Condition
from incident_env.kube.api.kinds import INGRESS, INGRESS_CLASS, SECRET, SERVICE
from incident_env.kube.api.objects import NOTHING, Object, annotations_of, name_of, namespace_of
from incident_env.kube.cluster import Cluster
from incident_env.kube.network.certificates import Certificate, in_secret, objection_to
from incident_env.kube.network.ends import Ends, Missed
from incident_env.kube.network.routes import Routes, endpoints_in, slices_of
from incident_env.kube.state.runs import PodRun

CONTROLLER = "k8s.io/ingress-nginx"

_NO_RULE = Missed(Condition.CALL_UNREACHED, "no Ingress rule matches, so the default backend answered 404")
_FALLBACK = Certificate(("ingress.local",), "Kubernetes Ingress Controller Fake Certificate", 0, 2**36, "")


def served_ingresses(cluster: Cluster) -> list[Object]:
    """Those of this controller's classes, oldest first."""
    classes = {
        name_of(each)
        for each in cluster.store.within(INGRESS_CLASS)
        if each["spec"]["controller"] == CONTROLLER
    }
    own = [
        each
        for each in cluster.store.every(INGRESS)
        if each["spec"].get("ingressClassName", annotations_of(each).get("kubernetes.io/ingress.class"))
        in classes
    ]
    return sorted(own, key=lambda each: each["metadata"]["creationTimestamp"])


def certificate_for(cluster: Cluster, ingresses: list[Object], host: str) -> Certificate:
    for ingress in ingresses:
        for each in ingress["spec"].get("tls", ()):
            if any(_is_host(own, host) for own in each.get("hosts", ())):
                secret = cluster.store.get(SECRET, (namespace_of(ingress), each.get("secretName", "")))
                return in_secret(secret) or _FALLBACK
    return _FALLBACK


def handshake_failure(cluster: Cluster, ingresses: list[Object], host: str) -> Missed | None:
    """Users come by HTTPS."""
    now_unix_s = cluster.scene.start_unix_s + cluster.now_s
    certificate = certificate_for(cluster, ingresses, host)
    if now_unix_s <= certificate.not_after:
        cluster.agenda.at(certificate.not_after + 1 - cluster.scene.start_unix_s, _expire)
    if objection := objection_to(certificate, host, now_unix_s):
        # The server only hears the client's alert.
        alert = (
            "certificate expired:SSL alert number 45"
            if "expired" in objection
            else "bad certificate:SSL alert number 42"
        )
        return Missed(
            Condition.CALL_UNREACHED, f"SSL_do_handshake() failed for {host} (ssl/tls alert {alert})"
        )
    return None


def _expire(cluster: Cluster, _: None) -> None:
    assert cluster.ingress
    cluster.stale[cluster.ingress.index] = None


def forward(
    routes: Routes, controller: PodRun, ingresses: list[Object], host: str, path: str
) -> tuple[str, int, Ends]:
    """The Service and the port that a request is for, and where it ends."""
    namespace, backend = _backend(ingresses, host, path)
    if not backend:
        return "upstream-default-backend", 80, [(1.0, _NO_RULE)]
    key, wanted = (namespace, backend["name"]), backend.get("port", NOTHING)
    routes.consulted.add(key)
    service = routes.cluster.store.get(SERVICE, key)
    ports = [
        each
        for each in (service["spec"].get("ports", ()) if service else ())
        if each["port"] == wanted.get("number") or each.get("name", "") == wanted.get("name")
    ]
    endpoints = endpoints_in(slices_of(routes.cluster, key), ports[0].get("name", "")) if ports else []
    if not endpoints:
        why = (
            "does not have any active Endpoint"
            if ports
            else "has no such port"
            if service
            else "was not found"
        )
        miss = Missed(Condition.CALL_UNREACHED, f'Service "{namespace}/{key[1]}" {why}, answering 503')
        return key[1], wanted.get("number", 0), [(1.0, miss)]
    ends: Ends = [(1 / len(endpoints), routes.to_pod(controller, *each[:2])) for each in endpoints]
    return key[1], ports[0]["port"], ends


def _is_host(pattern: str, host: str) -> bool:
    return pattern == host or (pattern.startswith("*.") and pattern[2:] == host.partition(".")[2])


def _backend(ingresses: list[Object], host: str, path: str) -> tuple[str, Object | None]:
    """Only the rules for one host count: its own, or else a wildcard's, or else those for any host.

    Among them the longest path wins.
    """
    named = {rule.get("host") for each in ingresses for rule in each["spec"].get("rules", ())}
    server = next((each for each in (host, f"*.{host.partition('.')[2]}") if each in named), None)
    best: tuple[int, bool] = (-1, False)
    found: tuple[str, Object | None] = "", None
    for ingress in ingresses:
        spec = ingress["spec"]
        if best[0] < 0 and not found[1] and "defaultBackend" in spec:
            found = namespace_of(ingress), spec["defaultBackend"].get("service")
        for rule in spec.get("rules", ()):
            if rule.get("host") != server:
                continue
            for each in rule.get("http", NOTHING).get("paths", ()):
                own, exact = each.get("path", "/"), each["pathType"] == "Exact"
                rank = len(own), exact
                if rank > best and (path == own if exact else f"{path}/".startswith(f"{own.rstrip('/')}/")):
                    best, found = rank, (namespace_of(ingress), each["backend"].get("service"))
    return found
