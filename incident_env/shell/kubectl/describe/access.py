"""Service accounts, roles and their bindings."""

from collections.abc import Iterator

from incident_env.kube.api import kinds
from incident_env.kube.api.objects import Object, name_of, namespace_of
from incident_env.kube.api.status import ApiError
from incident_env.kube.client import Client
from incident_env.shell.kubectl.describe.lines import Describer, Lines, grid, heading, listed, marks, plain

_Grant = tuple[str, list[str], list[str], list[str]]  # a resource, a URL, a name and verbs


def _account(client: Client, whole: Object) -> Lines:
    yield from heading(whole)
    try:
        secrets = {name_of(each) for each in client.select(kinds.SECRET, namespace_of(whole))}
    except ApiError:
        secrets = None
    for title, field in (("Image pull secrets", "imagePullSecrets"), ("Mountable secrets", "secrets")):
        wanted = [each.get("name", "") for each in whole.get(field, ())]
        yield listed(
            title, [each + " (not found)" * (secrets is not None and each not in secrets) for each in wanted]
        )
    yield listed("Tokens", [])


def _grants(rules: list[Object]) -> Iterator[_Grant]:
    """Rules about the same resource and name are put together."""
    verbs: dict[tuple[str, str, str], list[str]] = {}
    for rule in rules:
        for group in rule.get("apiGroups", ()):
            for resource in rule.get("resources", ()):
                for name in rule.get("resourceNames") or [""]:
                    verbs.setdefault((group, resource, name), []).extend(rule["verbs"])
    grants: list[tuple[str, _Grant]] = []
    for (group, resource, name), given in verbs.items():
        base, slash, part = resource.partition("/")
        shown = f"{base}.{group}".rstrip(".") + slash + part
        order = f"{plain(given := list(dict.fromkeys(given)))}, [{group}], [{resource}], [{name}]"
        grants.append((order, (shown, [], [name] if name else [], given)))
    grants += [
        (f"[{verb}], ~[{url}]", ("", [url], [], [verb]))
        for rule in rules
        for url in rule.get("nonResourceURLs", ())
        for verb in rule["verbs"]
    ]
    return (grant for _, grant in sorted(grants))


def _role(client: Client, whole: Object) -> Lines:
    yield from (f"Name:\t{name_of(whole)}", *marks(whole), "PolicyRule:")
    rows = (map(plain, each) for each in _grants(whole.get("rules") or []))
    yield from grid("Resources,Non-Resource URLs,Resource Names,Verbs", rows)


def _binding(client: Client, whole: Object) -> Lines:
    yield from (f"Name:\t{name_of(whole)}", *marks(whole))
    yield "Role:\n  Kind:\t{kind}\n  Name:\t{name}\nSubjects:".format_map(whole["roleRef"])
    rows = ([each["kind"], each["name"], each.get("namespace", "")] for each in whole.get("subjects") or ())
    yield from grid("Kind,Name,Namespace", rows)


DESCRIBERS: dict[kinds.Kind, Describer] = {
    kinds.SERVICE_ACCOUNT: _account,
    **dict.fromkeys((kinds.ROLE, kinds.CLUSTER_ROLE), _role),
    **dict.fromkeys((kinds.ROLE_BINDING, kinds.CLUSTER_ROLE_BINDING), _binding),
}
