"""`kubectl auth`: who its user is, and what that user may do."""

from itertools import product

from incident_env.backends.kubernetes.reviews import allows_path
from incident_env.kube.api.kinds import kind_called
from incident_env.kube.api.objects import Object
from incident_env.kube.client import Access
from incident_env.shell.kubectl.columns import table
from incident_env.shell.kubectl.invocation import Failure, Invocation

MAX_RIGHTS = 10_000  # that are listed


def whoami(run: Invocation) -> None:
    name, groups = run.client.identity
    run.write(table([["ATTRIBUTE", "VALUE"], ["Username", name], ["Groups", _listed(groups)]]))


def can_i(run: Invocation) -> None:
    if run.on("list"):
        return _list_rights(run)
    if len(run.words) != 2:
        raise Failure("you must specify two arguments: verb resource or verb resource/resourceName")
    verb, what = run.words
    allowed = allows_path(run.client, verb, what) if what.startswith("/") else _allows(run, verb, what)
    run.write("" if run.on("quiet") else "yes\n" if allowed else "no\n")
    run.status = int(not allowed)
    return None


def _allows(run: Invocation, verb: str, what: str) -> bool:
    word, _, name = what.partition("/")
    if not (kind := kind_called(word)) and word != "*":
        run.warn(f"Warning: the server doesn't have a resource type '{word}'")
    resource = f"{kind.plural if kind else word}/{run.text('subresource')}".rstrip("/")
    namespace = run.namespace if not kind or kind.namespaced else ""
    return run.client.allows(Access(verb, kind.group if kind else "", resource, namespace, name))


def _list_rights(run: Invocation) -> None:
    """A row for each resource, name and URL, in the order of its verbs."""
    verbs: dict[tuple[str, str, str], list[str]] = {}
    paths: list[tuple[str, str]] = []
    for rule in run.client.rules(run.namespace):
        for subject in product(*_subjects_of(rule)):
            verbs[subject] = [*dict.fromkeys([*verbs.get(subject, ()), *rule["verbs"]])]
            if len(verbs) > MAX_RIGHTS:
                raise Failure(f"at most {MAX_RIGHTS} rights can be listed: ask about one at a time")
        paths += product(rule["verbs"], rule.get("nonResourceURLs", ()))
    rows = [
        (_listed(own), group, resource, name, [_named(group, resource), "[]", f"[{name}]", _listed(own)])
        for (group, resource, name), own in verbs.items()
    ]
    rows += [(f"[{verb}]", "", "", path, ["", f"[{path}]", "[]", f"[{verb}]"]) for verb, path in paths]
    rows.sort(key=lambda row: (row[0], *(f"{each}]" for each in row[1:4])))
    run.tabulate(["Resources", "Non-Resource URLs", "Resource Names", "Verbs"], [row[-1] for row in rows])


def _subjects_of(rule: Object) -> tuple[list[str], list[str], list[str]]:
    return rule.get("apiGroups", []), rule.get("resources", []), rule.get("resourceNames") or [""]


def _named(group: str, resource: str) -> str:
    plural, slash, subresource = resource.partition("/")
    return f"{plural}.{group}".rstrip(".") + slash + subresource


def _listed(words: list[str]) -> str:
    return f"[{' '.join(words)}]"
