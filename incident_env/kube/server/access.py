"""Role-based access control."""

from collections.abc import Iterator
from typing import NamedTuple

from incident_env.kube.api.kinds import CLUSTER_ROLE, CLUSTER_ROLE_BINDING, ROLE, ROLE_BINDING
from incident_env.kube.api.objects import Object
from incident_env.kube.api.status import USER, ApiError, quoted
from incident_env.kube.client import Access
from incident_env.kube.cluster import Cluster

ADMINISTRATORS = "system:masters"  # No binding is needed, so none can be taken away.

_ACCOUNT = "system:serviceaccount:"


class User(NamedTuple):
    name: str
    groups: tuple[str, ...] = ()
    manager: str = "kubectl"  # the program that its writes are put down to


ON_CALL = User(USER, ("on-call",))


def service_account(namespace: str, name: str) -> User:
    return User(f"{_ACCOUNT}{namespace}:{name}")


def allows(cluster: Cluster, user: User, access: Access) -> bool:
    if ADMINISTRATORS in user.groups:
        return True
    return any(_covers(rule, access) for rule in _rules(cluster, user, access.namespace))


def authorise(cluster: Cluster, user: User, access: Access) -> None:
    if allows(cluster, user, access):
        return
    verb, group, resource, namespace, name = access
    whole = f"{resource.partition('/')[0]}.{group}".rstrip(".")
    where = f"in the namespace {quoted(namespace)}" if namespace else "at the cluster scope"
    cannot = f"User {quoted(user.name)} cannot {verb} resource {quoted(resource)} in API group {quoted(group)} {where}"
    raise ApiError("Forbidden", f"{whole}{f' {quoted(name)}' if name else ''} is forbidden: {cannot}")


def _rules(cluster: Cluster, user: User, namespace: str) -> Iterator[Object]:
    store, groups = cluster.store, ["system:authenticated", *user.groups]
    if user.name.startswith(_ACCOUNT):
        groups += ["system:serviceaccounts", f"system:serviceaccounts:{user.name.split(':')[2]}"]
    for binding in (*store.within(CLUSTER_ROLE_BINDING), *store.within(ROLE_BINDING, namespace)):
        if any(_is_subject(each, user.name, groups, namespace) for each in binding.get("subjects", ())):
            name, own = binding["roleRef"]["name"], binding["roleRef"]["kind"] == "Role"
            role = store.get(ROLE, (namespace, name)) if own else store.get(CLUSTER_ROLE, ("", name))
            yield from role.get("rules", ()) if role else ()


def _is_subject(subject: Object, name: str, groups: list[str], namespace: str) -> bool:
    if subject["kind"] == "ServiceAccount":
        return name == f"{_ACCOUNT}{subject.get('namespace', namespace)}:{subject['name']}"
    return subject["name"] in (groups if subject["kind"] == "Group" else [name])


def _covers(rule: Object, access: Access) -> bool:
    def has(field: str, *wanted: str) -> bool:
        return any(each == "*" or each in wanted for each in rule.get(field, ()))

    resources = access.resource, f"*/{access.resource.partition('/')[2]}"
    named = access.name in rule.get("resourceNames", [access.name])
    return (
        has("verbs", access.verb)
        and has("apiGroups", access.group)
        and has("resources", *resources)
        and named
    )
