"""A workload's history: the replica sets of a deployment, or the controller revisions of another kind."""

from incident_env.kube.api.kinds import CONTROLLER_REVISION, DEPLOYMENT, REPLICA_SET, Kind
from incident_env.kube.api.objects import Object, annotations_of, controller_of, namespace_of
from incident_env.kube.api.patches import merged
from incident_env.kube.client import Client
from incident_env.kube.printing.cells import selecting

REVISION = "deployment.kubernetes.io/revision"


def owned(client: Client, kind: Kind, owner: Object) -> list[Object]:
    found = client.select(kind, namespace_of(owner), selecting(owner["spec"]["selector"]))
    return [each for each in found if (controller_of(each) or {}).get("uid") == owner["metadata"]["uid"]]


def revisions_of(client: Client, kind: Kind, workload: Object) -> dict[int, Object]:
    """By number, in order."""
    numbered = {
        str(each.get("revision") or annotations_of(each).get(REVISION)): each
        for each in owned(client, REPLICA_SET if kind is DEPLOYMENT else CONTROLLER_REVISION, workload)
    }
    return {int(each): numbered[each] for each in sorted(filter(_is_number, numbered), key=int)}


def _is_number(text: str) -> bool:
    return text.isdecimal() and len(text) < 19


def template_of(revision: Object) -> Object:
    """As the workload had it. A controller revision keeps it as a strategic patch."""
    if "data" in revision:
        template: Object = merged(revision["data"]["spec"]["template"], {"$patch": None})
    else:
        template = merged(revision["spec"]["template"], {"metadata": {"labels": {"pod-template-hash": None}}})
    return template
