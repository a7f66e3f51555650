"""What kubectl says of itself, of the cluster, and of what its user may do."""

from incident_env.backends.kubernetes.discovery import DOCUMENTS, verbs_of
from incident_env.kube.api.kinds import KINDS, VERSION, kind_called
from incident_env.kube.api.status import USER
from incident_env.kube.client import Access
from incident_env.shell.kubectl.columns import table
from incident_env.shell.kubectl.invocation import Failure, Invocation

CONTEXT = "production"
CONTEXTS = table([["CURRENT", "NAME", "CLUSTER", "AUTHINFO", "NAMESPACE"], ["*", CONTEXT, CONTEXT, USER, ""]])
CLUSTER_INFO = "Kubernetes control plane is running at https://kubernetes.default.svc"


def version(run: Invocation) -> None:
    run.say(f"Client Version: {VERSION}")
    if not run.on("client"):
        run.say(f"Server Version: {VERSION}")


def api_resources(run: Invocation) -> None:
    """It reads the same discovery documents as the real kubectl."""
    served = {
        (listed["groupVersion"].rpartition("/")[0], each["name"]): (listed["groupVersion"], each)
        for listed in DOCUMENTS.values()
        for each in listed.get("resources", ())
        if "/" not in each["name"]
    }
    found = [
        (group, version, each)
        for (group, _), (version, each) in sorted(served.items())
        if each["namespaced"] == run.on("namespaced", usual=each["namespaced"])
        and group == run.text("api-group", group)
        and set(run.listed("verbs")) <= set(each["verbs"])
    ]
    if run.text("output") == "name":
        run.write("".join(f"{each['name']}.{group}".rstrip(".") + "\n" for group, _, each in found))
        return
    rows = [
        [
            each["name"],
            ",".join(each.get("shortNames", ())),
            version,
            str(each["namespaced"]).lower(),
            each["kind"],
        ]
        for _, version, each in found
    ]
    run.tabulate(["NAME", "SHORTNAMES", "APIVERSION", "NAMESPACED", "KIND"], rows)


def can_i(run: Invocation) -> None:
    if run.on("list"):
        return _list_rights(run)
    if len(run.words) != 2:
        raise Failure("you must specify two arguments: verb resource or verb resource/resourceName")
    verb, (word, _, name) = run.words[0], run.words[1].partition("/")
    if not (kind := kind_called(word)) and word != "*":
        run.warn(f"Warning: the server doesn't have a resource type '{word}'")
    resource = f"{kind.plural if kind else word}/{run.text('subresource')}".rstrip("/")
    namespace = run.namespace if not kind or kind.namespaced else ""
    allowed = run.client.allows(Access(verb, kind.group if kind else "", resource, namespace, name))
    run.write("" if run.on("quiet") else "yes\n" if allowed else "no\n")
    run.status = int(not allowed)
    return None


def _list_rights(run: Invocation) -> None:
    """It asks about each kind, so it has no rows for wildcards or for single objects."""
    rows = [["Resources", "Non-Resource URLs", "Resource Names", "Verbs"]]
    for kind in sorted(KINDS, key=lambda kind: kind.resource):
        asked = [
            Access(verb, kind.group, kind.plural, run.namespace * kind.namespaced) for verb in verbs_of(kind)
        ]
        if verbs := [each.verb for each in asked if run.client.allows(each)]:
            rows.append([kind.resource, "[]", "[]", f"[{' '.join(verbs)}]"])
    run.write(table(rows))
