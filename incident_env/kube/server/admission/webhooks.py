"""Admission webhooks. Each is called over the cluster's network, and may refuse a write or rewrite it."""

from collections.abc import Iterator

from incident_env.kube.api.kinds import MUTATING_WEBHOOKS, NAMESPACE, SERVICE, VALIDATING_WEBHOOKS, Kind
from incident_env.kube.api.objects import Object, labels_of, name_of, namespace_of
from incident_env.kube.api.selectors import selects
from incident_env.kube.api.status import ApiError, quoted
from incident_env.kube.cluster import Cluster
from incident_env.kube.network.certificates import decoded, objection_to, read_certificate
from incident_env.kube.network.ends import TIMED_OUT, Missed
from incident_env.kube.network.routes import Routes, endpoints_in, slices_of
from incident_env.kube.software.policy_server import Policy, PolicyServer

DEADLINE_S = 30  # of a whole request


class _CallFailed(Exception):
    def __init__(self, why: str, *, hung: bool = False) -> None:
        super().__init__(why)
        self.hung = hung


class Webhooks:
    """Those of one request."""

    def __init__(self, cluster: Cluster, kind: Kind, operation: str) -> None:
        self._cluster, self._kind, self._operation = cluster, kind, operation
        self._spent_s = 0.0

    def mutated(self, whole: Object) -> Object:
        """They are called one after another, in the order of their configurations' names."""
        for hook in self._matching(MUTATING_WEBHOOKS, whole):
            policy, took_s = self._call(hook, whole)
            self._spend(took_s)
            whole = policy.rewritten(whole) if policy and self._operation != "DELETE" else whole
        return whole

    def validate(self, whole: Object) -> None:
        """They are called all at once."""
        self._spend(
            max(
                (self._call(hook, whole)[1] for hook in self._matching(VALIDATING_WEBHOOKS, whole)),
                default=0.0,
            )
        )

    def _spend(self, took_s: float) -> None:
        self._spent_s += took_s
        if self._spent_s >= DEADLINE_S:
            raise ApiError(
                "Timeout",
                "Timeout: request did not complete within requested timeout - context deadline exceeded",
            )

    def _matching(self, sort: Kind, whole: Object) -> Iterator[Object]:
        if self._kind in (MUTATING_WEBHOOKS, VALIDATING_WEBHOOKS):  # Or a broken one could never be mended.
            return
        for configuration in sorted(self._cluster.store.within(sort), key=name_of):
            for hook in configuration.get("webhooks", ()):
                if any(map(self._is_about, hook.get("rules", ()))) and self._selects(hook, whole):
                    yield hook

    def _selects(self, hook: Object, whole: Object) -> bool:
        store = self._cluster.store
        namespace = whole if self._kind is NAMESPACE else store.get(NAMESPACE, ("", namespace_of(whole)))
        near = namespace is None or selects(hook.get("namespaceSelector", {}), labels_of(namespace))
        return near and selects(hook.get("objectSelector", {}), labels_of(whole))

    def _is_about(self, rule: Object) -> bool:
        kind = self._kind
        for field, value in (
            ("resources", kind.plural),
            ("operations", self._operation),
            ("apiGroups", kind.group),
            ("apiVersions", kind.api_version.rpartition("/")[2]),
        ):
            if {"*", "*/*", value}.isdisjoint(rule.get(field, ())):
                return False
        return rule.get("scope", "*") in ("*", "Namespaced" if kind.namespaced else "Cluster")

    def _call(self, hook: Object, whole: Object) -> tuple[Policy | None, float]:
        """The policy that has answered, if one has, and how long that took."""
        try:
            policy = self._policy(hook)
        except _CallFailed as failure:
            if hook["failurePolicy"] == "Ignore":
                return None, hook["timeoutSeconds"] * failure.hung
            message = f"Internal error occurred: failed calling webhook {quoted(hook['name'])}: {failure}"
            raise ApiError("InternalError", message) from None
        if why := policy.objection_to(whole):
            raise ApiError("Forbidden", f"admission webhook {quoted(hook['name'])} denied the request: {why}")
        return policy, policy.delay_seconds

    def _policy(self, hook: Object) -> Policy:
        cluster, config = self._cluster, hook["clientConfig"]
        if not (service := config.get("service")):
            raise _CallFailed(f"failed to call webhook: Post {quoted(config['url'])}: dial tcp: no such host")
        key, path = (service["namespace"], service["name"]), service.get("path", "/")
        host = f"{key[1]}.{key[0]}.svc"
        post = f'failed to call webhook: Post "https://{host}:{service["port"]}{path}?timeout={hook["timeoutSeconds"]}s"'
        if not (whole := cluster.store.get(SERVICE, key)):
            raise _CallFailed(f"{post}: service {quoted(key[1])} not found")
        if not any(
            endpoints_in(slices_of(cluster, key), each.get("name", ""))
            for each in whole["spec"].get("ports", ())
        ):
            raise _CallFailed(f"{post}: no endpoints available for service {quoted(key[1])}")
        _, end = Routes(cluster).to_service(None, key, service["port"])[0]
        if isinstance(end, Missed):
            why = "context deadline exceeded" if end is TIMED_OUT else f"dial tcp: connect: {end.reply}"
            raise _CallFailed(f"{post}: {why}", hung=end is TIMED_OUT)
        server = end.container.process and end.container.process.loaded
        if not isinstance(server, PolicyServer):
            raise _CallFailed(f"{post}: http: server gave HTTP response to HTTPS client")
        if why := self._distrust(server, config, host):
            raise _CallFailed(f"{post}: tls: failed to verify certificate: {why}")
        if not (policy := server.policies.get(path.rpartition("/")[2])):
            raise _CallFailed("failed to call webhook: the server could not find the requested resource")
        if policy.delay_seconds >= hook["timeoutSeconds"]:
            raise _CallFailed(f"{post}: context deadline exceeded", hung=True)
        return policy

    def _distrust(self, server: PolicyServer, config: Object, host: str) -> str:
        authority = read_certificate(decoded(config.get("caBundle", "")))
        if not authority or authority.names[0] != server.certificate.issuer:
            return "x509: certificate signed by unknown authority"
        return objection_to(server.certificate, host, self._cluster.scene.start_unix_s + self._cluster.now_s)
