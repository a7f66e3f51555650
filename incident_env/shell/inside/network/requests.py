"""One HTTP request, and what answers it."""

import re
from typing import NamedTuple
from urllib.parse import unquote

from incident_env.backends import web
from incident_env.backends.kubernetes.proxy import backend_in
from incident_env.backends.registry import Backend
from incident_env.kube.kubelet.probes import answer_to
from incident_env.kube.network import ingresses
from incident_env.kube.network.certificates import objection_to
from incident_env.kube.network.ends import TIMED_OUT, Missed, Reached
from incident_env.kube.network.names import Network
from incident_env.kube.visit import Visit
from incident_env.shell.inside.arguments import Misuse, Unsupported, port_in
from incident_env.shell.inside.context import Context
from incident_env.shell.inside.network.reaching import (
    CONNECT_S,
    attempt,
    certificate_at,
    chance,
    is_public,
    one_of,
)
from incident_env.shell.inside.streams.schemas import registry_answer

PHRASES = {
    200: "OK",
    400: "Bad Request",
    404: "Not Found",
    405: "Method Not Allowed",
    422: "Unprocessable Entity",
    500: "Internal Server Error",
    501: "Not Implemented",
    502: "Bad Gateway",
    503: "Service Unavailable",
    504: "Gateway Timeout",
}

_URL = re.compile(
    r"(?:(https?)://)?(?:[^@/]*@)?([\w.-]{1,253})(?::([0-9]+))?(/[^?#]*)?(?:\?([^#]*))?(?:#.*)?", re.ASCII
)
_QUICK_S = 0.002


class Request(NamedTuple):
    host: str
    port: int
    path: str
    is_secure: bool
    method: str = "GET"
    host_header: str = ""
    is_trusting: bool = False
    timeout_s: float = CONNECT_S
    address: str = ""  # to connect to, in place of the host's own
    query: str = ""


class Reply(NamedTuple):
    address: str = ""
    status: int = 0
    took_s: float = _QUICK_S
    trouble: str = ""  # why there is no status: dns, refused, timeout, slow, empty, plain, expired or name
    json: str = ""  # in place of the status's phrase

    @property
    def body(self) -> str:
        return self.json or (f"{PHRASES[self.status]}\n" if self.status else "")

    @property
    def head(self) -> list[str]:
        first = f"HTTP/1.1 {self.status} {PHRASES[self.status]}"
        sort = "application/json" if self.json else "text/plain"
        return [first, f"Content-Type: {sort}", f"Content-Length: {len(self.body)}"]


def request_for(url: str) -> Request:
    if not (parts := _URL.fullmatch(url)):
        raise Misuse(f"'{url[:100]}' is not an HTTP or HTTPS URL")
    is_secure = parts[1] == "https"
    port = port_in(parts[3] or ("443" if is_secure else "80"))
    return Request(parts[2], port, parts[4] or "/", is_secure, query=parts[5] or "")


def host_in(headers: list[str]) -> str:
    return next((each[5:].strip() for each in headers if each.lower().startswith("host:")), "")


def send(context: Context, request: Request) -> Reply:
    address, end = attempt(context, request.address or request.host, request.port, request.timeout_s)
    if end is None:
        raise Unsupported("calling a node's own daemons")
    if end == TIMED_OUT:
        return Reply(address, 0, request.timeout_s, "timeout")
    if isinstance(end, Missed):
        return Reply(address, trouble="refused" if address else "dns")
    if request.is_secure and (trouble := _handshake(context, end, request)):
        return Reply(address, trouble=trouble)
    cluster, host = context.cluster, request.host_header or request.host
    if cluster.ingress and end.run.component is cluster.ingress and is_public(context, host):
        reply = _through_ingress(context, end, host, request)
    elif not context.is_own and (backend := backend_in(cluster, end)):
        reply = _of_the_monitoring(context, backend, request)
    else:
        reply = _answer(context, end, request)
    context.waited_s += min(reply.took_s, request.timeout_s)
    if reply.took_s > request.timeout_s:
        return Reply(address, 0, request.timeout_s, "slow")
    return reply._replace(address=address)


def _of_the_monitoring(context: Context, backend: Backend, request: Request) -> Reply:
    if request.method != "GET":
        raise Unsupported(
            f"{request.method} to the monitoring from a pod", f"the terminal's curl with ${backend.variable}"
        )
    scene = context.cluster.scene
    if len(scene.history.frames.groups) <= scene.tick:  # It is a copy that is played ahead, with no history.
        return Reply(status=503)
    visit = Visit(context.cluster)
    response = backend.api.answer(visit, web.Request("GET", unquote(request.path), request.query))
    for kind, shown in visit.account.looks.items():
        for index in shown:
            context.show(kind, scene.system.by_index[index])
    return Reply(status=response.status, json=response.body)


def _handshake(context: Context, end: Reached, request: Request) -> str:
    if not (certificate := certificate_at(context, end, request.port, request.host)):
        return "plain"
    objection = "" if request.is_trusting else objection_to(certificate, request.host, context.now_unix_s)
    return objection and ("expired" if "expired" in objection else "name")


def _through_ingress(context: Context, controller: Reached, host: str, request: Request) -> Reply:
    served = ingresses.served_ingresses(context.cluster)
    end = one_of(
        context, ingresses.forward(Network(context.cluster), controller.run, served, host, request.path)[2]
    )
    if isinstance(end, Reached):
        reply = _answer(context, end, request)
        return reply if reply.status else Reply(status=502)
    own = next((status for status in (404, 503) if end.reply.endswith(str(status))), 502)
    return Reply(status=504 if end == TIMED_OUT else own)


def _answer(context: Context, end: Reached, request: Request) -> Reply:
    """One of a service's operations fails as often, and takes as long, as it does for its other callers."""
    cluster, process = context.cluster, end.container.process
    assert process
    status = answer_to(cluster, end.run, process, request.path)
    if isinstance(status, str):
        return Reply(trouble="empty") if status == "EOF" else Reply(status=200, took_s=CONNECT_S / 10)
    own = end.run.component
    if (
        own
        and own.spec.kind == "registry"
        and (told := registry_answer(context, own, request.method, request.path))
    ):
        return Reply(status=told[0], json=told[1])
    if request.path == "/metrics" and status == 200:
        raise Unsupported("reading a pod's metrics directly", "Prometheus")
    names = request.path, f"{request.method.replace('HEAD', 'GET')} {request.path}"
    for endpoint in process.application.component.endpoints if process.application else ():
        if endpoint.name in names:
            frame = cluster.scene.operation(cluster.scene.tick, endpoint.index)
            return Reply(status=500 if chance(context) < frame.error else 200, took_s=frame.latency_s)
    return Reply(status=status)
