"""The history of a StatefulSet or a DaemonSet, which is kept as ControllerRevisions."""

from collections.abc import Collection

from incident_env.kube.api.kinds import CONTROLLER_REVISION
from incident_env.kube.api.objects import (
    Object,
    annotations_of,
    labels_of,
    name_of,
    namespace_of,
    reference_to,
    with_metadata,
)
from incident_env.kube.cluster import Cluster
from incident_env.kube.controllers.pods import claimed, hash_of
from incident_env.kube.server import writes

REVISION_LABEL = "controller-revision-hash"

_REPLACE = {"$patch": "replace"}


def template_in(revision: Object) -> Object:
    return {key: value for key, value in revision["data"]["spec"]["template"].items() if key != "$patch"}


def revision_for(owner: Object, template: Object, hashed: str, number: int) -> Object:
    label = REVISION_LABEL if owner["kind"] == "DaemonSet" else "controller.kubernetes.io/hash"
    whole = {"revision": number, "data": {"spec": {"template": _REPLACE | template}}}
    return with_metadata(
        whole,
        name=f"{name_of(owner)}-{hashed}",
        namespace=namespace_of(owner),
        labels={**labels_of(template), label: hashed},
        annotations=annotations_of(owner),
        ownerReferences=[reference_to(owner)],
    )


def newest_revision(cluster: Cluster, owner: Object, in_use: Collection[str]) -> Object:
    """That of its present template. `in_use` has the ends of the names of those that must be kept."""
    template = owner["spec"]["template"]
    history = sorted(claimed(cluster, owner, CONTROLLER_REVISION), key=lambda each: each.get("revision", 0))
    number = history[-1].get("revision", 0) + 1 if history else 1
    newest = next(
        (each for each in history if each.get("data") == {"spec": {"template": _REPLACE | template}}), None
    )
    if newest is None:
        whole = writes.as_new(
            cluster, CONTROLLER_REVISION, revision_for(owner, template, hash_of(template), number)
        )
        if namesake := cluster.store.get(CONTROLLER_REVISION, (namespace_of(whole), name_of(whole))):
            writes.discard(cluster, CONTROLLER_REVISION, namesake)
            history = [each for each in history if each is not namesake]
        newest = writes.keep(cluster, CONTROLLER_REVISION, whole)
    elif newest is not history[-1]:
        newest = writes.change(cluster, CONTROLLER_REVISION, newest | {"revision": number}, newest)
    unused = [each for each in history if not name_of(each).endswith((*in_use, name_of(newest)))]
    for each in unused[: max(len(unused) - owner["spec"]["revisionHistoryLimit"], 0)]:
        writes.delete(cluster, CONTROLLER_REVISION, each)
    return newest
