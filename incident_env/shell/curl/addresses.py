"""Which addresses are the site's monitoring. No name is ever resolved, and no connection made."""

import re
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from incident_env.backends.kubernetes.api import respond
from incident_env.backends.kubernetes.proxy import forwarded_to
from incident_env.backends.registry import BACKENDS, Backend
from incident_env.backends.web import Request, Response, forwarded
from incident_env.kube.api.objects import Key
from incident_env.kube.api.status import ApiError
from incident_env.kube.cluster import Cluster
from incident_env.kube.visit import Visit
from incident_env.shell.curl.failure import BAD_URL, Failure

PAPERS_ADDRESS = "http://192.168.58.2:31090/"  # of the Prometheus in ServiceOdyssey's published skills

_OWN_MACHINE = ("localhost", "127.0.0.1", "[::1]")
_URL = re.compile(
    r"(?:(?P<scheme>[a-zA-Z][\w+.-]*+)://)?(?:[^/?#@]*+@)?(?P<host>[\w.-]++|\[[0-9a-fA-F:.]++\])"
    r"(?::(?P<port>\d{0,5}))?(?P<path>/[^?#]*+)?(?:\?(?P<query>[^#]*+))?(?:#.*)?",
    re.ASCII,
)
_UNSAFE = re.compile(r"[\x00-\x20\x7f]")
_NUMERIC = re.compile(r"localhost|\d+\.\d+\.\d+\.\d+|\[.*")
_IN_CLUSTER = re.compile(r"(?P<service>[^.]+)(?:\.(?P<namespace>[^.]+)(?:\.svc(?:\.cluster\.local)?)?)?\.?")
_MONITORING = (
    "monitoring",
    "observability",
    "observe",
    "prometheus",
    "default",
    "kube-system",
    "istio-system",
)


class Address(NamedTuple):
    scheme: str
    host: str
    port: int
    path: str
    query: str


def address_of(url: str) -> Address:
    parts = None if _UNSAFE.search(url) else _URL.fullmatch(url)
    scheme = url.partition("://")[0].lower() if re.match(r"[a-zA-Z]+://", url) else "http"
    if scheme not in ("http", "https"):
        raise Failure(1, f'Protocol "{scheme}" not supported or disabled in libcurl')
    if parts is None or int(parts["port"] or 0) > 65_535:
        raise Failure(3, BAD_URL)
    port = int(parts["port"] or (443 if scheme == "https" else 80))
    return Address(scheme, parts["host"].lower(), port, parts["path"] or "/", parts["query"] or "")


def connect(visit: Visit, address: Address) -> Callable[[Visit, Request], Response]:
    """What answers there: a back end, or a forwarded pod. If nothing does, fail as curl would."""
    backend = _listeners(visit.cluster, address.host).get(address.port)
    if address.host in _OWN_MACHINE and (pod := forwarded_to(visit.cluster, address.port)):
        answer: Callable[[Visit, Request], Response] = partial(_forward, *pod)
    elif backend and backend.is_up(visit):
        answer = backend.api.answer
    else:
        place = f"{address.host} port {address.port}"
        raise Failure(7, f"Failed to connect to {place} after 0 ms: Couldn't connect to server")
    if address.scheme == "https":
        raise Failure(35, "OpenSSL/3.0.19: error:0A00010B:SSL routines::wrong version number")
    return answer


def _forward(pod: Key, port: int, visit: Visit, request: Request) -> Response:
    try:
        return respond(visit, forwarded(pod, port, request))
    except ApiError:  # kubectl closes the connection.
        raise Failure(52, "Empty reply from server") from None


def _listeners(cluster: Cluster, host: str) -> dict[int, Backend]:
    """By port."""
    if _NUMERIC.fullmatch(host):  # a node, a Service's own address, or a forwarded port
        return {port: each for each in BACKENDS.values() for port in (each.port, each.node_port) if port}
    if name := _IN_CLUSTER.fullmatch(host):
        service, namespace, own = name["service"], name["namespace"], cluster.site.namespace
        # The last name decides, since Helm's charts make ones like prometheus-alertmanager.
        named = max(BACKENDS.values(), key=lambda each: service.rfind(each.name))
        if named.name in service and namespace in (None, own, named.name, *_MONITORING):
            return {port: named for port in (named.port, named.node_port, 80) if port}
        if service in cluster.scene.system.components and namespace in (None, own):
            return {}
    raise Failure(6, f"Could not resolve host: {host}")
