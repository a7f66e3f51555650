"""HTTP requests that the API server passes on to a Service or a pod, as a proxy or on a forwarded port."""

import re
import zlib

from incident_env.backends.registry import BACKENDS, Backend
from incident_env.backends.web import Request, Response
from incident_env.kube.api.kinds import POD, SERVICE
from incident_env.kube.api.objects import Key, Object, key_of
from incident_env.kube.api.status import ApiError, quoted
from incident_env.kube.client import Access, Client
from incident_env.kube.cluster import Cluster
from incident_env.kube.kubelet.executing import check_kubelet
from incident_env.kube.kubelet.probes import answer_to
from incident_env.kube.network.ends import REFUSED, Missed, Reached
from incident_env.kube.network.routes import Routes, endpoints_in, listener, slices_of
from incident_env.kube.server.reads import stored
from incident_env.kube.visit import Visit

PATH = re.compile(
    r"/api/v1/namespaces/(?P<namespace>[^/]+)/(?P<plural>services|pods)/(?:(?P<scheme>https?):(?=[^/]*:))?"
    r"(?P<name>[^/:]+)(?::(?P<port>[^/:]*))?/(?P<way>proxy|portforward)(?P<path>/.*)?",
    re.DOTALL,
)

_PHRASES = {200: "OK", 404: "Not Found", 500: "Internal Server Error", 503: "Service Unavailable"}


def open_port(client: Client, local: int, pod: Object, remote: int) -> None:
    """Forward a port of the shell's own machine."""
    visit = _visit_of(client)
    visit.authorise(Access("create", "", "pods/portforward", *key_of(pod)))
    check_kubelet(visit.cluster, visit.cluster.runs[key_of(pod)], "portForward/{}/{}".format(*key_of(pod)))
    visit.cluster.notes[open_port, local] = key_of(pod), pod["metadata"]["uid"], remote


def forwarded_to(cluster: Cluster, local: int) -> tuple[Key, int] | None:
    """The pod and its port, unless that pod has gone."""
    key, uid, remote = cluster.notes.get((open_port, local), (None, "", 0))
    run = cluster.runs.get(key)
    return (key, remote) if run and run.pod["metadata"]["uid"] == uid else None


def respond(client: Client, request: Request, target: re.Match[str]) -> Response:
    namespace, name, is_proxied = target["namespace"], target["name"], target["way"] == "proxy"
    verb = "get" if is_proxied and request.method in ("GET", "HEAD") else "create"
    client = _visit_of(client)
    client.authorise(Access(verb, "", f"{target['plural']}/{target['way']}", namespace, name))
    find = _service_end if target["plural"] == SERVICE.plural else _pod_end
    end = find(client.cluster, (namespace, name), target["port"] or "")
    if not is_proxied:
        check_kubelet(client.cluster, end.run, f"portForward/{namespace}/{name}")
    if target["scheme"] == "https":
        raise _unreached("tls: first record does not look like a TLS handshake")
    passed_on = request._replace(path=target["path"] or "/", impersonate="")
    if backend := backend_in(client.cluster, end):
        return backend.api.answer(client, passed_on)
    return _own_answer(client.cluster, end, passed_on)


def _visit_of(client: Client) -> Visit:
    if not isinstance(client, Visit):
        raise _unreached("this client has no way into the pods' network")
    return client


def _service_end(cluster: Cluster, key: Key, port: str) -> Reached:
    """With no port, it is the one that has no name."""
    ports = stored(cluster, SERVICE, *key)["spec"].get("ports", ())
    own = next((each for each in ports if port in (each.get("name", ""), str(each["port"]))), None)
    if not own and port.isdecimal():
        raise ApiError("ServiceUnavailable", f"no service port {port} found for service {quoted(key[1])}")
    if not (own and (endpoints := endpoints_in(slices_of(cluster, key), own.get("name", "")))):
        named = f"{key[1]}:{port}".rstrip(":")
        raise ApiError("ServiceUnavailable", f"no endpoints available for service {quoted(named)}")
    address, number, _ = endpoints[cluster.scene.tick % len(endpoints)]
    return _reached(Routes(cluster).to_pod(None, address, number), address, number)


def _pod_end(cluster: Cluster, key: Key, port: str) -> Reached:
    """With no port, it is the first that a container declares."""
    run = cluster.runs[key_of(stored(cluster, POD, *key))]
    declared = [
        each["containerPort"] for own in run.pod["spec"]["containers"] for each in own.get("ports", ())
    ]
    if port and not re.fullmatch("[0-9]{1,5}", port):
        raise ApiError("BadRequest", f"invalid port {quoted(port)}")
    if not run.address:
        raise ApiError("BadRequest", "address not allowed")
    number = int(port or [*declared, 80][0])
    is_up = cluster.machines[run.node].up
    end = listener(run, number) if is_up else Routes(cluster).to_pod(None, run.address, number)
    return _reached(end, run.address, number)


def _reached(end: Reached | Missed, address: str, port: int) -> Reached:
    if isinstance(end, Missed):
        raise _unreached(f"dial tcp {address}:{port}: {'connect: ' * (end == REFUSED)}{end.reply}")
    return end


def _unreached(why: str) -> ApiError:
    return ApiError("ServiceUnavailable", f"error trying to reach service: {why}")


def backend_in(cluster: Cluster, end: Reached) -> Backend | None:
    """The one whose Service leads to the same place."""
    for backend in BACKENDS.values():
        if any(each == end for _, each in Routes(cluster).to_service(None, backend.service, backend.port)):
            return backend
    return None


def _own_answer(cluster: Cluster, end: Reached, request: Request) -> Response:
    """One of a service's operations fails as often as it does for its other callers."""
    process, scene = end.container.process, cluster.scene
    assert process
    if isinstance(status := answer_to(cluster, end.run, process, request.path), str):
        raise _unreached(status)
    if request.path == "/metrics" and status == 200:
        raise ApiError("BadRequest", "reading a pod's metrics directly is not supported: use Prometheus")
    for endpoint in process.application.component.endpoints if process.application else ():
        if endpoint.name in (request.path, f"{request.method.replace('HEAD', 'GET')} {request.path}"):
            chance = zlib.crc32(f"{end.run.key} {endpoint.name} {scene.tick}".encode()) / 2**32
            status = 500 if chance < scene.operation(scene.tick, endpoint.index).error else 200
    return Response(status, f"{_PHRASES[status]}\n", "text/plain")
