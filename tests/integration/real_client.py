"""Our `Client`, answered by a real API server, and our HTTP API served from any `Client`."""

import json
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

from incident_env.backends.kubernetes.api import answer
from incident_env.backends.web import Request
from incident_env.kube.api.kinds import POD
from incident_env.kube.api.status import ApiError
from tests.integration.control_plane import PATCH_TYPES, is_refusal, path_of

LONGEST_WAIT_S = 3
ACCESS_REVIEWS = "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews"


class RealClient:
    """With no kubelet, it has no logs and runs no programs."""

    def __init__(self, http, headers=(), options=()):
        self.http, self.headers, self.options = http, list(headers), dict(options)

    @property
    def now_unix_s(self):
        return time.time()

    @property
    def version(self):
        return self.http.get("/api/v1/namespaces", params={"limit": 1}).json()["metadata"]["resourceVersion"]

    def acting_as(self, user, groups=()):
        headers = [("Impersonate-User", user), *(("Impersonate-Group", each) for each in groups)]
        return RealClient(self.http, headers, self.options)

    def dry(self):
        return RealClient(self.http, self.headers, {"dryRun": "All"})

    def _ask(self, method, path, body=None, media_type="application/json", **query):
        query |= self.options if method != "GET" else {}
        said = self.http.request(
            method,
            path,
            params={name: value for name, value in query.items() if value not in (None, "")},
            content=None if body is None else json.dumps(body),
            headers=[*self.headers, ("Content-Type", media_type)],
        ).json()
        if is_refusal(said):
            raise ApiError(said.get("reason", ""), said["message"], said.get("details"))
        return said

    def allows(self, access):
        resource, _, subresource = access.resource.partition("/")
        asked = access._asdict() | {"resource": resource, "subresource": subresource}
        return self._ask("POST", ACCESS_REVIEWS, {"spec": {"resourceAttributes": asked}})["status"]["allowed"]

    def get(self, kind, namespace, name):
        return self._ask("GET", path_of(kind, namespace, name))

    def select(self, kind, namespace, labels="", fields="", *, for_table=False):
        found = self._ask("GET", path_of(kind, namespace), labelSelector=labels, fieldSelector=fields)
        return [{"apiVersion": kind.api_version, "kind": kind.name} | each for each in found["items"]]

    def changes(self, kind, namespace, labels, fields, since):
        query = {"labelSelector": labels, "fieldSelector": fields, "resourceVersion": since}
        lines = self.http.get(path_of(kind, namespace), params=query | {"watch": 1, "timeoutSeconds": 1}).text
        return [(event["type"], event["object"]) for event in map(json.loads, lines.splitlines())]

    def create(self, kind, namespace, written):
        return self._ask("POST", path_of(kind, namespace), written)

    def replace(self, kind, namespace, name, written):
        return self._ask("PUT", path_of(kind, namespace, name), written)

    def patch(self, kind, namespace, name, change, how="strategic"):
        return self._ask("PATCH", path_of(kind, namespace, name), change, PATCH_TYPES[how])

    def delete(self, kind, namespace, name, grace_s=None, propagation="Background"):
        last = self.get(kind, namespace, name)
        self._ask(
            "DELETE",
            path_of(kind, namespace, name),
            gracePeriodSeconds=grace_s,
            propagationPolicy=propagation,
        )
        return last

    def evict(self, namespace, name):
        eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": name}}
        self._ask("POST", path_of(POD, namespace, name, "eviction"), eviction)

    def waiting(self, timeout_s):
        end = time.monotonic() + min(timeout_s, LONGEST_WAIT_S)
        while time.monotonic() < end:
            time.sleep(0.1)
            yield


@contextmanager
def served(client):
    """Yields the address of our API, on loopback."""

    class Handler(BaseHTTPRequestHandler):
        def respond(self):
            path, _, query = self.path.partition("?")
            body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode(
                errors="surrogateescape"
            )
            headers = (self.headers.get(name, "") for name in ("Content-Type", "Accept", "Impersonate-User"))
            response = answer(client, Request(self.command, unquote(path), query, body, *headers))
            self.send_response(response.status)
            self.send_header("Content-Type", response.content_type)
            self.end_headers()
            self.wfile.write(response.body.encode())

        do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = respond  # noqa: N815

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
