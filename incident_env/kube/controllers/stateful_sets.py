"""A StatefulSet keeps numbered pods, each with its own claims, and replaces them one at a time."""

from incident_env.kube.api.kinds import CLAIM, CONTROLLER_REVISION, POD, STATEFUL_SET
from incident_env.kube.api.objects import (
    Key,
    Object,
    dig,
    labels_of,
    name_of,
    namespace_of,
    with_metadata,
    with_spec,
)
from incident_env.kube.api.status import ApiError
from incident_env.kube.cluster import Cluster
from incident_env.kube.controllers.pods import (
    census_of,
    claimed,
    counts,
    is_available,
    live,
    may_create,
    pod_from,
    try_creating,
)
from incident_env.kube.controllers.revisions import REVISION_LABEL, newest_revision, template_in
from incident_env.kube.events import Recorder
from incident_env.kube.server import writes
from incident_env.kube.state.runs import PodRun

_EVENTS = Recorder("statefulset-controller")


def reconcile(cluster: Cluster, key: Key) -> None:
    if not (owner := live(cluster, STATEFUL_SET, key)):
        return
    runs = _by_ordinal(cluster, owner)
    current = owner["status"].get("currentRevision", "")
    newest = name_of(
        newest_revision(cluster, owner, [each for each in (current, *map(_revision, runs.values())) if each])
    )
    current = current if cluster.store.get(CONTROLLER_REVISION, (key[0], current)) else newest
    if _fill(cluster, owner, runs, current, newest) and _trim(cluster, owner, runs):
        _update(cluster, owner, runs, newest)
    cluster.set_status(
        STATEFUL_SET,
        owner,
        status_of(cluster, owner, list(_by_ordinal(cluster, owner).values()), current, newest),
    )


def status_of(cluster: Cluster, owner: Object, runs: list[PodRun], current: str, newest: str) -> Object:
    pods, ready, available = census_of(cluster, runs, owner, reconcile)
    revisions = [_revision(run) for run in runs if run.is_active]
    has_rolled = min(revisions.count(newest), ready) >= owner["spec"]["replicas"]
    current = newest if has_rolled and owner["spec"]["updateStrategy"]["type"] == "RollingUpdate" else current
    status = {
        "replicas": pods,
        "availableReplicas": available,
        "observedGeneration": owner["metadata"]["generation"],
    }
    status |= counts(
        readyReplicas=ready, currentReplicas=revisions.count(current), updatedReplicas=revisions.count(newest)
    )
    return status | {"currentRevision": current, "updateRevision": newest, "collisionCount": 0}


def pod_for(owner: Object, template: Object, ordinal: int, revision: str) -> Object:
    name = f"{name_of(owner)}-{ordinal}"
    labels = {
        REVISION_LABEL: revision,
        "statefulset.kubernetes.io/pod-name": name,
        "apps.kubernetes.io/pod-index": str(ordinal),
    }
    pod = with_metadata(pod_from(owner, template, labels), name=name)
    volumes = [
        {"name": name_of(each), "persistentVolumeClaim": {"claimName": f"{name_of(each)}-{name}"}}
        for each in owner["spec"].get("volumeClaimTemplates", ())
    ]
    volumes += [
        each for each in pod["spec"].get("volumes", ()) if all(each["name"] != own["name"] for own in volumes)
    ]
    return with_spec(
        pod, hostname=name, subdomain=owner["spec"].get("serviceName") or None, volumes=volumes or None
    )


def claims_for(owner: Object, ordinal: int) -> list[Object]:
    labels = owner["spec"]["selector"].get("matchLabels", {})
    return [
        with_metadata(
            {"spec": each["spec"]},
            name=f"{name_of(each)}-{name_of(owner)}-{ordinal}",
            namespace=namespace_of(owner),
            labels={**labels_of(each), **labels},
        )
        for each in owner["spec"].get("volumeClaimTemplates", ())
    ]


def _revision(run: PodRun) -> str:
    return labels_of(run.pod).get(REVISION_LABEL, "")


def _by_ordinal(cluster: Cluster, owner: Object) -> dict[int, PodRun]:
    numbered = (
        (run.key[1].removeprefix(f"{name_of(owner)}-"), run)
        for run in cluster.runs_of(claimed(cluster, owner))
    )
    return {int(ordinal): run for ordinal, run in numbered if ordinal.isdecimal()}


def _wanted(owner: Object) -> range:
    first = dig(owner, "spec", "ordinals", "start", default=0)
    return range(first, first + owner["spec"]["replicas"])


def _is_ordered(owner: Object) -> bool:
    return bool(owner["spec"]["podManagementPolicy"] == "OrderedReady")


def _partition(owner: Object) -> int:
    return _wanted(owner).start + int(
        dig(owner, "spec", "updateStrategy", "rollingUpdate", "partition", default=0)
    )


def _fill(cluster: Cluster, owner: Object, runs: dict[int, PodRun], current: str, newest: str) -> bool:
    """Gives whether it may go on. In order, it waits even for a pod that only a newer template can mend."""
    for ordinal in _wanted(owner):
        run = runs.get(ordinal)
        if run is None:
            if not _create(cluster, owner, ordinal, current if ordinal < _partition(owner) else newest):
                return False
        elif run.is_over:
            _delete(cluster, owner, run)
        if _is_ordered(owner) and not (
            run and run.is_active and is_available(cluster, run, owner, reconcile)
        ):
            return False
    return True


def _trim(cluster: Cluster, owner: Object, runs: dict[int, PodRun]) -> bool:
    for ordinal in sorted(runs, reverse=True):
        if ordinal not in _wanted(owner):
            _delete(cluster, owner, runs[ordinal])
            if _is_ordered(owner):
                return False
    return True


def _update(cluster: Cluster, owner: Object, runs: dict[int, PodRun], newest: str) -> None:
    if owner["spec"]["updateStrategy"]["type"] == "OnDelete":
        return
    for ordinal in reversed(range(_partition(owner), _wanted(owner).stop)):
        run = runs.get(ordinal)
        if run and _revision(run) != newest:
            _delete(cluster, owner, run)
        if not (run and run.is_active and run.ready):
            return


def _create(cluster: Cluster, owner: Object, ordinal: int, revision: str) -> bool:
    if not may_create(cluster, owner, reconcile):
        return False
    namespace, name = namespace_of(owner), name_of(owner)
    kept = cluster.store.get(CONTROLLER_REVISION, (namespace, revision))
    template = (
        template_in(kept)
        if kept and revision == owner["status"].get("currentRevision") and ordinal < _partition(owner)
        else owner["spec"]["template"]
    )
    lacking = [
        each
        for each in claims_for(owner, ordinal)
        if not cluster.store.get(CLAIM, (namespace, name_of(each)))
    ]
    for kind, whole in (
        *((CLAIM, each) for each in lacking),
        (POD, pod_for(owner, template, ordinal, revision)),
    ):
        deed = (
            f"create {f'Claim {name_of(whole)} ' * (kind is CLAIM)}Pod {name}-{ordinal} in StatefulSet {name}"
        )
        made = try_creating(cluster, kind, whole, reconcile, owner)
        if isinstance(made, ApiError):
            _EVENTS.warning(cluster, owner, "FailedCreate", f"{deed} failed error: {made}")
            return False
        _EVENTS.normal(
            cluster, owner, "SuccessfulCreate", f"{deed} {'successful' if kind is POD else 'success'}"
        )
    return True


def _delete(cluster: Cluster, owner: Object, run: PodRun) -> None:
    if "deletionTimestamp" not in run.pod["metadata"]:
        writes.delete(cluster, POD, run.pod)
        _EVENTS.normal(
            cluster,
            owner,
            "SuccessfulDelete",
            f"delete Pod {run.key[1]} in StatefulSet {name_of(owner)} successful",
        )
