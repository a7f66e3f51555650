"""Service accounts, roles and their bindings."""

from incident_env.kube.api.kinds import CLUSTER_ROLE, ROLE, SERVICE_ACCOUNT, Kind, kind_called
from incident_env.kube.api.objects import Object
from incident_env.shell.kubectl.creation.drafts import create, filled
from incident_env.shell.kubectl.invocation import Failure, Invocation
from incident_env.shell.kubectl.targets import kind_named

ROLE_FLAGS = "verb= resource= resource-name="
BINDING_FLAGS = "clusterrole= serviceaccount= group="


def service_account(run: Invocation) -> None:
    create(run, SERVICE_ACCOUNT, {}, "serviceaccount:")


def role(kind: Kind, run: Invocation) -> None:
    verbs, urls = [*dict.fromkeys(run.listed("verb"))], run.listed("non-resource-url")
    if not verbs:
        raise Failure("at least one verb must be specified")
    if not run.listed("resource") and not urls:
        raise Failure("at least one resource must be specified")
    verbs = ["*"] if "*" in verbs else verbs
    groups: dict[str, list[str]] = {}
    for each in run.listed("resource"):
        word, slash, part = each.partition("/")
        plural, _, group = word.partition(".")
        if kind_called(word) or plural != "*":
            plural, group = kind_named(word).plural, kind_named(word).group
        groups.setdefault(group, []).append(plural + slash + part)
    rules = [
        filled(
            apiGroups=[group], resources=groups[group], resourceNames=run.listed("resource-name"), verbs=verbs
        )
        for group in sorted(groups)
    ]
    create(run, kind, {"rules": rules + [{"nonResourceURLs": urls, "verbs": verbs}] * bool(urls)})


def binding(kind: Kind, run: Invocation) -> None:
    if run.has("role") == run.has("clusterrole"):
        raise Failure("exactly one of clusterrole or role must be specified")
    bound = ROLE if run.has("role") else CLUSTER_ROLE
    subjects: list[Object] = [
        {"apiGroup": kind.group, "kind": flag.title(), "name": name}
        for flag in ("user", "group")
        for name in run.every(flag)
    ]
    for each in run.every("serviceaccount"):
        namespace, _, name = each.partition(":")
        if not name or ":" in name:
            raise Failure("serviceaccount must be <namespace>:<name>")
        subjects.append({"kind": "ServiceAccount", "name": name, "namespace": namespace})
    reference = {"apiGroup": kind.group, "kind": bound.name, "name": run.text(bound.name.lower())}
    create(run, kind, filled(roleRef=reference, subjects=subjects), f"{kind.name.lower()}:")
