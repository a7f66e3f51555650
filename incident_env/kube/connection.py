"""One user's connection to a cluster's API server."""

from collections.abc import Iterator, Sequence
from copy import copy
from typing import Any, Self

from incident_env.kube import loop
from incident_env.kube.api.decoding import decoded
from incident_env.kube.api.defaults import defaulted
from incident_env.kube.api.kinds import POD, Kind
from incident_env.kube.api.objects import Object, key_of, with_metadata
from incident_env.kube.api.patches import patched
from incident_env.kube.api.status import ApiError, Forbidden, quoted
from incident_env.kube.client import Access, Change, LogOptions, Output, Propagation
from incident_env.kube.cluster import Cluster
from incident_env.kube.controllers.budgets import check_eviction
from incident_env.kube.kubelet.executing import execute
from incident_env.kube.kubelet.logs import container_log
from incident_env.kube.server import reads, writes
from incident_env.kube.server.access import (
    ON_CALL,
    User,
    allows,
    authorise,
    check_granting,
    groups_of,
    rules_of,
)
from incident_env.kube.server.admission.webhooks import Webhooks
from incident_env.kube.server.statuses import shown

MAX_MANAGERS = 4  # that an object remembers


class Connection:
    """It is a `Client`. Controllers act on a write before it returns, and no time passes."""

    def __init__(self, cluster: Cluster, user: User = ON_CALL) -> None:
        self.cluster, self._user, self._dry = cluster, user, False

    @property
    def now_unix_s(self) -> float:
        return self.cluster.scene.start_unix_s + self.cluster.now_s

    @property
    def version(self) -> str:
        return str(self.cluster.store.version)

    def acting_as(self, user: str, groups: Sequence[str] = ()) -> Self:
        authorise(self.cluster, self._user, Access("impersonate", "", "users", "", user))
        twin = copy(self)
        twin._user = User(user, tuple(groups))
        return twin

    def dry(self) -> Self:
        twin = copy(self)
        twin._dry = True
        return twin

    def allows(self, access: Access) -> bool:
        return allows(self.cluster, self._user, access)

    def authorise(self, access: Access) -> None:
        authorise(self.cluster, self._user, access)

    @property
    def identity(self) -> tuple[str, list[str]]:
        return self._user.name, groups_of(self._user)

    def rules(self, namespace: str) -> list[Object]:
        return [*rules_of(self.cluster, self._user, namespace)]

    def get(self, kind: Kind, namespace: str, name: str) -> Object:
        self._authorise("get", kind, namespace, name)
        whole = reads.get(self.cluster, kind, namespace, name)
        self._saw(kind, [whole])
        return whole

    def select(
        self, kind: Kind, namespace: str, labels: str = "", fields: str = "", *, for_table: bool = False
    ) -> list[Object]:
        self._authorise("list", kind, namespace)
        found = reads.select(self.cluster, kind, namespace, labels, fields, for_table=for_table)
        self._saw(kind, found)
        return found

    def changes(self, kind: Kind, namespace: str, labels: str, fields: str, since: str) -> list[Change]:
        self._authorise("watch", kind, namespace)
        return reads.changes(self.cluster, kind, namespace, labels, fields, since)

    def create(self, kind: Kind, namespace: str, written: Any) -> Object:
        self._authorise("create", kind, namespace)
        whole = self._taken_in(kind, namespace, written, None)
        if whole["metadata"].get("resourceVersion"):
            raise ApiError("BadRequest", "resourceVersion should not be set on objects to be created")
        return self._answer(
            kind, None, writes.create(self.cluster, kind, whole, trusted=False, dry=self._dry)
        )

    def replace(self, kind: Kind, namespace: str, name: str, written: Any) -> Object:
        self._authorise("update", kind, namespace, name)
        return self._update(kind, reads.stored(self.cluster, kind, namespace, name), written)

    def patch(self, kind: Kind, namespace: str, name: str, change: Any, how: str = "strategic") -> Object:
        self._authorise("patch", kind, namespace, name)
        written = patched(kind, reads.get(self.cluster, kind, namespace, name), change, how)
        return self._update(kind, reads.stored(self.cluster, kind, namespace, name), written)

    def delete(
        self,
        kind: Kind,
        namespace: str,
        name: str,
        grace_s: int | None = None,
        propagation: Propagation = "Background",
    ) -> Object:
        self._authorise("delete", kind, namespace, name)
        return self._delete(kind, reads.stored(self.cluster, kind, namespace, name), grace_s, propagation)

    def evict(self, namespace: str, name: str) -> None:
        authorise(self.cluster, self._user, Access("create", "", "pods/eviction", namespace, name))
        pod = reads.stored(self.cluster, POD, namespace, name)
        check_eviction(self.cluster, self.cluster.runs[key_of(pod)])
        self._delete(POD, pod, None, "Background")

    def log(self, namespace: str, name: str, options: LogOptions) -> str:
        authorise(self.cluster, self._user, Access("get", "", "pods/log", namespace, name))
        pod = reads.stored(self.cluster, POD, namespace, name)
        return container_log(self.cluster, self.cluster.runs[key_of(pod)], options)

    def execute(self, namespace: str, name: str, container: str, command: list[str], stdin: str) -> Output:
        authorise(self.cluster, self._user, Access("create", "", "pods/exec", namespace, name))
        pod = reads.stored(self.cluster, POD, namespace, name)
        output = execute(self.cluster, self.cluster.runs[key_of(pod)], container, command, stdin)
        loop.settle(self.cluster)
        return output

    def waiting(self, timeout_s: float) -> Iterator[None]:
        """Only an episode can let time pass."""
        return iter(())

    def _saw(self, kind: Kind, objects: list[Object]) -> None:
        """For whoever keeps account of what a client has been shown."""

    def _changing(self, kind: Kind, old: Object | None, new: Object | None) -> None:
        """Likewise of what it changes. The controllers have not acted yet."""

    def _authorise(self, verb: str, kind: Kind, namespace: str, name: str = "") -> None:
        authorise(
            self.cluster, self._user, Access(verb, kind.group, kind.plural, namespace * kind.namespaced, name)
        )
        if kind.read_only and verb not in ("get", "list"):
            raise ApiError(
                "MethodNotAllowed", "the server does not allow this method on the requested resource"
            )

    def _taken_in(self, kind: Kind, namespace: str, written: Any, old: Object | None) -> Object:
        whole = decoded(kind, written, old)
        if kind.namespaced and whole["metadata"].get("namespace", namespace) != namespace:
            raise ApiError(
                "BadRequest",
                "the namespace of the provided object does not match the namespace sent on the request",
            )
        earlier = old["metadata"].get("managedFields", ()) if old else ()
        managers = [each for each in earlier if each["manager"] != self._user.manager][1 - MAX_MANAGERS :]
        managers.append(managed_by(kind, self._user.manager, self.cluster.stamp()))
        whole = with_metadata(whole, namespace=namespace * kind.namespaced, managedFields=managers)
        return self._house_checked(kind, defaulted(kind, whole, old))

    def _house_checked(self, kind: Kind, whole: Object) -> Object:
        try:
            check_granting(self.cluster, self._user, kind, whole)
            for rule in self.cluster.house_rules:
                rule(self.cluster, kind, whole)
        except Forbidden as why:
            raise ApiError(
                "Forbidden",
                f"{kind.resource} {quoted(whole['metadata'].get('name', ''))} is forbidden: {why}",
            ) from None
        return whole

    def _update(self, kind: Kind, old: Object, written: Any) -> Object:
        namespace, name = key_of(old)
        whole = self._taken_in(kind, namespace, written, old)
        metadata = whole["metadata"]
        if metadata.get("name") != name:
            said = metadata.get("name", "")
            raise ApiError(
                "BadRequest", f"the name of the object ({said}) does not match the name on the URL ({name})"
            )
        version = (
            str(self.cluster.runs[namespace, name].version)
            if kind is POD
            else old["metadata"]["resourceVersion"]
        )
        if (
            metadata.get("resourceVersion", version) != version
            or metadata.get("uid", old["metadata"]["uid"]) != old["metadata"]["uid"]
        ):
            why = (
                "the object has been modified; please apply your changes to the latest version and try again"
            )
            raise ApiError(
                "Conflict", f"Operation cannot be fulfilled on {kind.resource} {quoted(name)}: {why}"
            )
        return self._answer(kind, old, writes.update(self.cluster, kind, whole, old, dry=self._dry))

    def _delete(self, kind: Kind, whole: Object, grace_s: int | None, propagation: Propagation) -> Object:
        hooks, last = Webhooks(self.cluster, kind, "DELETE"), shown(self.cluster, kind, whole) or whole
        hooks.validate(hooks.mutated(whole))
        if propagation == "Orphan":  # which is a write to each of its dependents
            for own, dependent in self.cluster.store.dependents(whole["metadata"]["uid"]):
                self._house_checked(own, with_metadata(dependent, ownerReferences=None))
        if self._dry:
            return last
        self._changing(kind, whole, None)
        marked = writes.delete(self.cluster, kind, whole, grace_s, propagation)
        loop.settle(self.cluster)
        return last | {"metadata": marked["metadata"]}

    def _answer(self, kind: Kind, old: Object | None, whole: Object) -> Object:
        """The object as it was when it was stored, which is before any controller has seen it."""
        if self._dry:
            return whole | {"status": {"phase": "Pending"}} if kind is POD else whole
        is_stored = self.cluster.store.get(kind, key_of(whole)) is not None
        answer = (shown(self.cluster, kind, whole) if is_stored else None) or whole
        if whole is not old:
            self._changing(kind, old, whole)
        loop.settle(self.cluster)
        return answer


def managed_by(kind: Kind, manager: str, stamp: str) -> Object:
    """An entry of `managedFields`. Which fields each manager owns is not kept."""
    return {"manager": manager, "operation": "Update", "apiVersion": kind.api_version, "time": stamp}
