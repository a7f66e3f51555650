"""A Deployment turns each pod template into a ReplicaSet, and moves its pods there by its strategy."""

from incident_env.kube.api.kinds import DEPLOYMENT, POD, REPLICA_SET
from incident_env.kube.api.objects import (
    Key,
    Object,
    annotations_of,
    labels_of,
    name_of,
    namespace_of,
    reference_to,
    with_metadata,
    with_spec,
)
from incident_env.kube.api.status import ApiError, quoted
from incident_env.kube.cluster import Cluster
from incident_env.kube.controllers.deployment_status import (
    REFUSED,
    Sets,
    available_in,
    bounds_of,
    is_complete,
    replicas_of,
    status_of,
)
from incident_env.kube.controllers.pods import claimed, hash_of, try_creating
from incident_env.kube.events import Recorder
from incident_env.kube.server import writes

HASH_LABEL = "pod-template-hash"
REVISION, DESIRED, MOST = (
    f"deployment.kubernetes.io/{each}" for each in ("revision", "desired-replicas", "max-replicas")
)
# The site's delivery tool holds a rollout where it is, for as long as this names the newest revision.
HELD = "delivery.platform.example/held-at-revision"
# Kubernetes keeps every revision until a rollout is complete. Each edit would then cost more than the last.
UNFINISHED_KEPT = 20

_EVENTS = Recorder("deployment-controller")
_HISTORY = "deployment.kubernetes.io/revision-history"
_NOT_COPIED = (REVISION, DESIRED, MOST, _HISTORY, HELD, "kubectl.kubernetes.io/last-applied-configuration")


def reconcile(cluster: Cluster, key: Key) -> None:
    if not (deployment := cluster.store.get(DEPLOYMENT, key)):
        return
    rollout, spec = _Rollout(cluster, deployment), deployment["spec"]
    if "deletionTimestamp" in deployment["metadata"]:
        pass  # Only its status is kept up.
    elif spec.get("paused") or rollout.is_rescaled() or rollout.is_held():
        rollout.scale()
    elif spec["strategy"]["type"] == "Recreate":
        rollout.recreate()
    else:
        rollout.roll()
    rollout.finish()


def revision_of(whole: Object) -> int:
    text = annotations_of(whole).get(REVISION, "")
    return int(text) if text.isdecimal() and len(text) < 18 else 0


def replica_set_for(
    deployment: Object, template: Object, hashed: str, revision: int, replicas: int
) -> Object:
    spec, labels = deployment["spec"], {**labels_of(template), HASH_LABEL: hashed}
    selector = spec["selector"] | {
        "matchLabels": spec["selector"].get("matchLabels", {}) | {HASH_LABEL: hashed}
    }
    metadata = {
        "name": f"{name_of(deployment)}-{hashed}",
        "namespace": namespace_of(deployment),
        "labels": labels,
        "annotations": _copied(deployment) | _sizes(deployment) | {REVISION: str(revision)},
        "ownerReferences": [reference_to(deployment)],
    }
    own = {"replicas": replicas, "selector": selector, "template": with_metadata(template, labels=labels)}
    return {
        "metadata": metadata,
        "spec": own | {key: spec[key] for key in ("minReadySeconds",) if key in spec},
    }


def _copied(deployment: Object) -> dict[str, str]:
    return {key: value for key, value in annotations_of(deployment).items() if key not in _NOT_COPIED}


def _sizes(deployment: Object) -> dict[str, str]:
    wanted = deployment["spec"]["replicas"]
    return {DESIRED: str(wanted), MOST: str(wanted + bounds_of(deployment).surge)}


def _has_template(replica_set: Object, template: Object) -> bool:
    own = replica_set["spec"]["template"]
    if annotations_of(own) != annotations_of(template) or own["spec"] != template["spec"]:
        return False
    return {**labels_of(own), HASH_LABEL: ""} == {**labels_of(template), HASH_LABEL: ""}


class _Rollout:
    """One reconcile of one Deployment."""

    def __init__(self, cluster: Cluster, deployment: Object) -> None:
        self._cluster, self._deployment, self._wanted = cluster, deployment, deployment["spec"]["replicas"]
        sets, template = (
            sorted(claimed(cluster, deployment, REPLICA_SET), key=revision_of),
            deployment["spec"]["template"],
        )
        self._new = next((each for each in sets if _has_template(each, template)), None)
        self._old = [each for each in sets if each is not self._new]
        self._progress = ""  # the reason to give for it, if it has begun a rollout
        self._refusal = ""  # of its new ReplicaSet
        if self._new:
            self._promote(self._new)

    def is_rescaled(self) -> bool:
        return any(
            annotations_of(each).get(DESIRED, str(self._wanted)) != str(self._wanted)
            for each in self._active()
        )

    def is_held(self) -> bool:
        return bool(self._new) and annotations_of(self._deployment).get(HELD) == str(
            revision_of(self._new or {})
        )

    def scale(self) -> None:
        """With no rollout going on, or across the ReplicaSets of one in proportion to their sizes."""
        active, sets = self._active(), self._all()
        if len(active) <= 1:
            for each in (active or sets)[-1:]:
                self._resize(each, self._wanted)
        elif (
            self._new
            and replicas_of([self._new]) == available_in([self._new]) == self._wanted
            and not self.is_held()
        ):
            for each in list(self._old):
                self._resize(each, 0)
        elif self._deployment["spec"]["strategy"]["type"] == "RollingUpdate" and self.is_rescaled():
            self._spread(active)

    def recreate(self) -> None:
        for each in list(self._old):
            self._resize(each, 0)
        pods = [pod for each in self._old for pod in self._cluster.store.owned(each, POD)]
        if all(run.is_over for run in self._cluster.runs_of(pods)):
            self._begin(self._wanted)
            if self._new:
                self._resize(self._new, self._wanted)

    def roll(self) -> None:
        surge, unavailable = bounds_of(self._deployment)
        own = replicas_of([self._new]) if self._new else 0
        size = min(own + max(self._wanted + surge - replicas_of(self._all()), 0), self._wanted)
        self._begin(size)
        if not self._new or self._resize(self._new, size):
            return
        least = self._wanted - unavailable
        spare = replicas_of(self._all()) - least - (size - available_in([self._new]))
        if spare <= 0:
            return
        # Pods that serve nobody go first, since that costs nothing.
        for each in self._oldest_first():
            broken = min(max(replicas_of([each]) - available_in([each]), 0), spare)
            self._resize(each, replicas_of([each]) - broken)
            spare -= broken
        spare = sum(min(available_in([each]), replicas_of([each])) for each in self._all()) - least
        for each in self._oldest_first():
            taken = max(min(replicas_of([each]), spare), 0)
            self._resize(each, replicas_of([each]) - taken)
            spare -= taken

    def finish(self) -> None:
        cluster, deployment = self._cluster, self._deployment
        if self._new and revision_of(deployment) != revision_of(self._new):
            annotations = {**annotations_of(deployment), REVISION: str(revision_of(self._new))}
            deployment = writes.change(
                cluster, DEPLOYMENT, with_metadata(deployment, annotations=annotations), deployment
            )
        sets = Sets(self._new, self._all(), self._progress, self.is_held(), self._refusal)
        status = cluster.set_status(DEPLOYMENT, deployment, status_of(cluster, deployment, sets, reconcile))[
            "status"
        ]
        # While a rollout is going on, any earlier revision may be needed again.
        is_at_rest = deployment["spec"].get("paused") or (self._new and is_complete(deployment, status))
        kept = deployment["spec"]["revisionHistoryLimit"] + (0 if is_at_rest else UNFINISHED_KEPT)
        surplus = max(len(self._old) - kept, 0)
        for each in self._old[:surplus]:
            if not replicas_of([each]) and not each["status"].get("replicas"):
                writes.delete(cluster, REPLICA_SET, each)

    def _all(self) -> list[Object]:
        return [*self._old, self._new] if self._new else self._old

    def _active(self) -> list[Object]:
        return [each for each in self._all() if each["spec"]["replicas"]]

    def _oldest_first(self) -> list[Object]:
        active = (each for each in self._old if each["spec"]["replicas"])
        return sorted(active, key=lambda each: each["metadata"]["creationTimestamp"])

    def _promote(self, found: Object) -> None:
        """An earlier template that comes back is the newest revision again."""
        annotations = {**annotations_of(found), **_copied(self._deployment)}
        if revision_of(found) <= (latest := revision_of(self._old[-1]) if self._old else 0):
            earlier = filter(None, (annotations.get(_HISTORY, "")[-200:], annotations.get(REVISION)))
            annotations |= {REVISION: str(latest + 1), _HISTORY: ",".join(earlier)}
            self._progress = "FoundNewReplicaSet"
        ready_s = self._deployment["spec"].get("minReadySeconds")
        if annotations != annotations_of(found) or ready_s != found["spec"].get("minReadySeconds"):
            promoted = with_spec(with_metadata(found, annotations=annotations), minReadySeconds=ready_s)
            self._new = writes.change(self._cluster, REPLICA_SET, promoted, found)

    def _begin(self, replicas: int) -> None:
        if self._new:
            return
        cluster, deployment = self._cluster, self._deployment
        template, revision = deployment["spec"]["template"], 1 + max(map(revision_of, self._old), default=0)
        whole = replica_set_for(deployment, template, hash_of(template), revision, replicas)
        if cluster.store.get(
            REPLICA_SET, (namespace_of(whole), name_of(whole))
        ):  # Someone has edited that one.
            whole = replica_set_for(
                deployment, template, hash_of(template | {"revision": revision}), revision, replicas
            )
        made = try_creating(cluster, REPLICA_SET, whole, reconcile, deployment)
        if isinstance(made, ApiError):
            self._refusal = f"Failed to create new replica set {quoted(name_of(whole))}: {made}"
            _EVENTS.warning(cluster, deployment, REFUSED, self._refusal)
            return
        self._new, self._progress = made, "NewReplicaSetCreated"
        if replicas:
            self._tell(made, 0, replicas)

    def _spread(self, active: list[Object]) -> None:
        allowed = self._wanted and self._wanted + bounds_of(self._deployment).surge
        left = allowed - replicas_of(active)
        growing = left > 0
        ordered = sorted(
            active, key=lambda each: (-replicas_of([each]), revision_of(each) * (-1 if growing else 1))
        )
        sizes = []
        for each in ordered:
            size, most = replicas_of([each]), annotations_of(each).get(MOST, "")
            before = int(most) if most.isdecimal() and len(most) < 12 and int(most) else replicas_of(active)
            share = int(size * allowed / before + 0.5) - size
            share = 0 if not left else min(share, left) if growing else max(share, left)
            sizes.append(size + share)
            left -= share
        sizes[0] = max(sizes[0] + left, 0)
        for each, size in zip(ordered, sizes, strict=True):
            self._resize(each, size, always=True)

    def _resize(self, replica_set: Object, size: int, *, always: bool = False) -> bool:
        """Gives whether its size has changed."""
        before, sizes = replica_set["spec"]["replicas"], _sizes(self._deployment)
        if size == before and not ((size or always) and sizes.items() - annotations_of(replica_set).items()):
            return False
        resized = with_spec(
            with_metadata(replica_set, annotations={**annotations_of(replica_set), **sizes}), replicas=size
        )
        resized = writes.change(self._cluster, REPLICA_SET, resized, replica_set)
        self._new = resized if replica_set is self._new else self._new
        self._old = [resized if each is replica_set else each for each in self._old]
        if size != before:
            self._tell(resized, before, size)
        return bool(size != before)

    def _tell(self, replica_set: Object, before: int, size: int) -> None:
        way = "up" if size > before else "down"
        message = f"Scaled {way} replica set {name_of(replica_set)} from {before} to {size}"
        _EVENTS.normal(self._cluster, self._deployment, "ScalingReplicaSet", message)
