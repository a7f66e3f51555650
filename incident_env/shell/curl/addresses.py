"""Which addresses are the site's Prometheus. No name is ever resolved, and no connection made."""

import re
from typing import NamedTuple

from incident_env.kube.cluster import Cluster
from incident_env.kube.network.ends import first_miss
from incident_env.kube.network.routes import Routes
from incident_env.shell.curl.failure import BAD_URL, Failure
from incident_env.world.packaging import PROMETHEUS_NODE_PORT, PROMETHEUS_PORT

PAPERS_ADDRESS = "http://192.168.58.2:31090/"  # of the Prometheus in ServiceOdyssey's published skills

_SERVICE = "monitoring", "prometheus"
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


def connect(cluster: Cluster, address: Address) -> None:
    """Fail as curl would, unless it is Prometheus that listens there."""
    is_down = first_miss(Routes(cluster).to_service(None, _SERVICE, PROMETHEUS_PORT))
    if address.port not in _ports(cluster, address.host) or is_down:
        place = f"{address.host} port {address.port}"
        raise Failure(7, f"Failed to connect to {place} after 0 ms: Couldn't connect to server")
    if address.scheme == "https":
        raise Failure(35, "OpenSSL/3.0.19: error:0A00010B:SSL routines::wrong version number")


def _ports(cluster: Cluster, host: str) -> tuple[int, ...]:
    if _NUMERIC.fullmatch(host):  # a node, the service's own address, or a forwarded port
        return PROMETHEUS_PORT, PROMETHEUS_NODE_PORT
    if name := _IN_CLUSTER.fullmatch(host):
        service, namespace, own = name["service"], name["namespace"], cluster.site.namespace
        if "prometheus" in service and namespace in (None, own, *_MONITORING):
            return PROMETHEUS_PORT, PROMETHEUS_NODE_PORT, 80
        if service in cluster.scene.system.components and namespace in (None, own):
            return ()
    raise Failure(6, f"Could not resolve host: {host}")
