"""What kubectl says of itself and of the cluster."""

from incident_env.backends.kubernetes.discovery import DOCUMENTS
from incident_env.kube.api.kinds import VERSION
from incident_env.kube.api.status import USER
from incident_env.shell.kubectl.columns import table
from incident_env.shell.kubectl.invocation import Invocation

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
