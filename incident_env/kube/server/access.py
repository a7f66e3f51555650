"""Role-based access control."""

import math
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

from incident_env.kube.api.kinds import CLUSTER_ROLE, CLUSTER_ROLE_BINDING, ROLE, ROLE_BINDING, Kind
from incident_env.kube.api.objects import Object, namespace_of
from incident_env.kube.api.status import USER, ApiError, Forbidden, not_found, quoted
from incident_env.kube.client import Access
from incident_env.kube.cluster import Cluster
from incident_env.pacing import paced

ADMINISTRATORS = "system:masters"  # No binding is needed, so none can be taken away.
MAX_GRANTS = 1000  # that are checked of one rule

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
    return any(_covers(rule, access) for rule in rules_of(cluster, user, access.namespace))


def authorise(cluster: Cluster, user: User, access: Access) -> None:
    if allows(cluster, user, access):
        return
    verb, group, resource, namespace, name = access
    whole = f"{resource.partition('/')[0]}.{group}".rstrip(".")
    where = f"in the namespace {quoted(namespace)}" if namespace else "at the cluster scope"
    deed = f"{verb} resource {quoted(resource)} in API group {quoted(group)}"
    cannot = f"User {quoted(user.name)} cannot {deed} {where}"
    lacking = dict.fromkeys(
        f"{reference['kind'].lower()}.{ROLE.group} {quoted(reference['name'])} not found"
        for reference in _references(cluster, user, namespace)
        if not _role(cluster, reference, namespace)
    )
    if lacking:
        cannot += f": RBAC: [{', '.join(lacking)}]" if len(lacking) > 1 else f": RBAC: {', '.join(lacking)}"
    raise ApiError("Forbidden", f"{whole}{f' {quoted(name)}' if name else ''} is forbidden: {cannot}")


def check_granting(cluster: Cluster, user: User, kind: Kind, whole: Object) -> None:
    """Nobody may give out more than they have, unless they may `escalate` or `bind` that role."""
    namespace, name = namespace_of(whole), whole["metadata"].get("name", "")
    if kind in (ROLE, CLUSTER_ROLE):
        role, licence = whole, Access("escalate", kind.group, kind.plural, namespace, name)
    elif kind in (ROLE_BINDING, CLUSTER_ROLE_BINDING):
        reference = {"kind": "", "name": ""} | whole.get("roleRef", {})
        role = _role(cluster, reference, namespace) or {}
        licence = Access("bind", kind.group, f"{reference['kind'].lower()}s", namespace, reference["name"])
    else:
        return
    if allows(cluster, user, licence):
        return
    if not role:
        raise not_found(kind.resource, licence.name)
    held = [*rules_of(cluster, user, namespace)]
    if lacking := sorted({line for rule in role.get("rules", ()) for line in _not_held(rule, held)}):
        who = f"user {quoted(user.name)} (groups=[{' '.join(map(quoted, groups_of(user)))}])"
        raise Forbidden(
            "\n".join((f"{who} is attempting to grant RBAC permissions not currently held:", *lacking))
        )


def _not_held(rule: Object, held: list[Object]) -> Iterator[str]:
    fields = [rule.get(field, ()) for field in ("apiGroups", "resources", "verbs")]
    names = rule.get("resourceNames", [""])
    if math.prod(map(len, (*fields, names))) > MAX_GRANTS:
        raise Forbidden(f"a rule may grant at most {MAX_GRANTS} permissions, unless its author may escalate")
    for group, resource, name in paced(list(product(*fields[:2], names))):
        asked = (Access(verb, group, resource, "", name) for verb in fields[2])
        if verbs := [each.verb for each in asked if not any(_covers(own, each) for own in held)]:
            named = f" ResourceNames:[{quoted(name)}]," if name else ""
            what = f"APIGroups:[{quoted(group)}], Resources:[{quoted(resource)}],{named}"
            yield f"{{{what} Verbs:[{' '.join(map(quoted, verbs))}]}}"


def groups_of(user: User) -> list[str]:
    groups = list(user.groups)
    if user.name.startswith(_ACCOUNT):
        groups += ["system:serviceaccounts", f"system:serviceaccounts:{user.name.split(':')[2]}"]
    return [*groups, "system:authenticated"]


def _references(cluster: Cluster, user: User, namespace: str) -> Iterator[Object]:
    """To the roles that are bound to a user."""
    store, groups = cluster.store, groups_of(user)
    for binding in (*store.within(CLUSTER_ROLE_BINDING), *store.within(ROLE_BINDING, namespace)):
        if any(_is_subject(each, user.name, groups, namespace) for each in binding.get("subjects", ())):
            yield binding["roleRef"]


def _role(cluster: Cluster, reference: Object, namespace: str) -> Object | None:
    kind = ROLE if reference["kind"] == ROLE.name else CLUSTER_ROLE
    return cluster.store.get(kind, (namespace * kind.namespaced, reference["name"]))


def rules_of(cluster: Cluster, user: User, namespace: str) -> Iterator[Object]:
    for reference in _references(cluster, user, namespace):
        yield from (_role(cluster, reference, namespace) or {}).get("rules", ())


def _is_subject(subject: Object, name: str, groups: list[str], namespace: str) -> bool:
    if subject["kind"] == "ServiceAccount":
        return name == f"{_ACCOUNT}{subject.get('namespace', namespace)}:{subject['name']}"
    return subject["name"] in (groups if subject["kind"] == "Group" else [name])


def _covers(rule: Object, access: Access) -> bool:
    verb, group, resource, _, name = access
    return (
        not {"*", verb}.isdisjoint(rule.get("verbs", ()))
        and not {"*", group}.isdisjoint(rule.get("apiGroups", ()))
        and not {"*", resource, f"*/{resource.partition('/')[2]}"}.isdisjoint(rule.get("resources", ()))
        and name in rule.get("resourceNames", [name])
    )
