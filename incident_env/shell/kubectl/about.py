"""What kubectl says of itself and of the cluster, and why it cannot do some things."""

from incident_env.kube.api.status import USER
from incident_env.kube.kinds.nodes import VERSION
from incident_env.kube.registry import KINDS, SECRETS, verbs_of
from incident_env.shell.kubectl.columns import table
from incident_env.shell.kubectl.invocation import Failure, Invocation
from incident_env.shell.kubectl.targets import kind_named

CONTEXT = "production"
CONTEXTS = table([["CURRENT", "NAME", "CLUSTER", "AUTHINFO", "NAMESPACE"], ["*", CONTEXT, CONTEXT, USER, ""]])
CLUSTER_INFO = "Kubernetes control plane is running at https://kubernetes.default.svc"


def version(run: Invocation) -> None:
    run.say(f"Client Version: {VERSION}")
    if not run.on("client"):
        run.say(f"Server Version: {VERSION}")


def api_resources(run: Invocation) -> None:
    kinds = [kind for kind in KINDS if not run.text("namespaced") or kind.namespaced == run.on("namespaced")]
    kinds.sort(key=lambda kind: (kind.group, kind.plural))
    if run.text("output") == "name":
        run.write("".join(f"{kind.resource}\n" for kind in kinds))
        return
    rows = [
        [each.plural, ",".join(each.short), each.api_version, str(each.namespaced).lower(), each.name]
        for each in kinds
    ]
    run.tabulate(["NAME", "SHORTNAMES", "APIVERSION", "NAMESPACED", "KIND"], rows)


def can_i(run: Invocation) -> None:
    if len(run.words) < 2:
        raise Failure("you must specify two arguments: verb resource or verb resource/resourceName")
    kind = kind_named(run.words[1].partition("/")[0])
    allowed = kind is not SECRETS and run.words[0] in verbs_of(kind)
    if run.visit.cluster.observe_only:
        allowed &= run.words[0] in ("get", "list", "watch")
    run.say("yes" if allowed else "no")
    run.status = int(not allowed)
