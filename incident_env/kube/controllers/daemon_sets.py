"""A DaemonSet keeps one pod on each node that will have it."""

from incident_env.kube.api.kinds import DAEMON_SET, NODE, POD
from incident_env.kube.api.objects import Key, Object, dig, labels_of, name_of, with_spec
from incident_env.kube.api.patches import merged
from incident_env.kube.api.quantities import scaled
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
from incident_env.kube.controllers.revisions import REVISION_LABEL, newest_revision
from incident_env.kube.events import Recorder
from incident_env.kube.scheduler.filters import REQUIRED, is_wanted_on
from incident_env.kube.server import writes
from incident_env.kube.state.needs import untolerated
from incident_env.kube.state.runs import PodRun

RETRY_S = 15.0  # after one of its pods has failed

_EVENTS = Recorder("daemonset-controller")
_TOLERATED = [
    {"key": f"node.kubernetes.io/{name}", "operator": "Exists", "effect": effect}
    for effect, names in (
        ("NoExecute", ("not-ready", "unreachable")),
        ("NoSchedule", ("disk-pressure", "memory-pressure", "pid-pressure", "unschedulable")),
    )
    for name in names
]


def reconcile(cluster: Cluster, key: Key) -> None:
    if not (owner := live(cluster, DAEMON_SET, key)):
        return
    runs = cluster.runs_of(claimed(cluster, owner))
    newest = newest_revision(cluster, owner, {*filter(None, map(_revision, runs))})
    hashed = name_of(newest).rpartition("-")[2]
    spec = _tolerant(owner["spec"]["template"]["spec"])
    allowed = [
        each
        for each in cluster.store.within(NODE)
        if is_wanted_on(spec, each) and not untolerated(spec, each, "NoExecute")
    ]
    wanted = [name_of(each) for each in allowed if not untolerated(spec, each, "NoSchedule")]
    placed: dict[str, PodRun] = {}
    staying = set(map(name_of, allowed))
    for run in runs:
        if run.is_over and cluster.now_s < (due_s := run.ready_since_s + RETRY_S):
            cluster.agenda.at(due_s, reconcile, key)
        elif run.is_over or _node_of(run) not in staying or _node_of(run) in placed:
            _delete(cluster, owner, run)
        placed.setdefault(_node_of(run), run)
    _update(cluster, owner, [placed.get(each) for each in wanted], hashed)
    for node in wanted:
        if node not in placed and not _create(cluster, owner, node, hashed):
            break
    runs = [run for run in cluster.runs_of(cluster.store.owned(owner, POD)) if run.is_active]
    cluster.set_status(DAEMON_SET, owner, status_of(cluster, owner, runs, wanted, hashed))


def is_amiss_on(cluster: Cluster, owner: Object, node: Object) -> bool:
    """Whether a node lacks its pod, or has one that must go. No other change of a node is noticed."""
    spec, runs = (
        _tolerant(owner["spec"]["template"]["spec"]),
        cluster.runs_of(cluster.store.owned(owner, POD)),
    )
    may_stay = is_wanted_on(spec, node) and not untolerated(spec, node, "NoExecute")
    if any(_node_of(run) == name_of(node) for run in runs):
        return not may_stay
    return may_stay and not untolerated(spec, node, "NoSchedule")


def status_of(cluster: Cluster, owner: Object, runs: list[PodRun], nodes: list[str], hashed: str) -> Object:
    wanted = set(nodes)
    own = [run for run in runs if _node_of(run) in wanted]
    pods, ready, available = census_of(cluster, own, owner, reconcile)
    status = {"desiredNumberScheduled": len(nodes), "currentNumberScheduled": pods, "numberReady": ready}
    status |= {"numberMisscheduled": len(runs) - pods, "observedGeneration": owner["metadata"]["generation"]}
    updated = sum(_revision(run) == hashed for run in own)
    return status | counts(
        updatedNumberScheduled=updated, numberAvailable=available, numberUnavailable=len(nodes) - available
    )


def pod_for(owner: Object, node: str, hashed: str) -> Object:
    """The scheduler places it, by an affinity for that node alone."""
    labels = {REVISION_LABEL: hashed, "pod-template-generation": str(owner["metadata"]["generation"])}
    pod = pod_from(owner, owner["spec"]["template"], labels)
    terms = [{"matchFields": [{"key": "metadata.name", "operator": "In", "values": [node]}]}]
    affinity = merged(
        pod["spec"].get("affinity", {}), {"nodeAffinity": {REQUIRED: {"nodeSelectorTerms": terms}}}
    )
    return with_spec(pod | {"spec": _tolerant(pod["spec"])}, affinity=affinity)


def _tolerant(spec: Object) -> Object:
    own = spec.get("tolerations", [])
    return spec | {"tolerations": own + [each for each in _TOLERATED if each not in own]}


def _revision(run: PodRun) -> str:
    return labels_of(run.pod).get(REVISION_LABEL, "")


def _node_of(run: PodRun) -> str:
    if run.node:
        return run.node
    terms = dig(run.pod, "spec", "affinity", "nodeAffinity", REQUIRED, "nodeSelectorTerms", default=())
    return next((field["values"][0] for term in terms for field in term.get("matchFields", ())), "")


def _update(cluster: Cluster, owner: Object, runs: list[PodRun | None], hashed: str) -> None:
    strategy = owner["spec"]["updateStrategy"]
    if strategy["type"] != "RollingUpdate":
        return
    serving = [run for run in runs if run and run.is_active and is_available(cluster, run, owner, reconcile)]
    room = max(scaled(strategy["rollingUpdate"]["maxUnavailable"], len(runs), True), 1) - (
        len(runs) - len(serving)
    )
    broken = [run for run in runs if run and not run.ready and _revision(run) != hashed]
    for run in broken + [run for run in serving if _revision(run) != hashed][: max(room, 0)]:
        _delete(cluster, owner, run)


def _create(cluster: Cluster, owner: Object, node: str, hashed: str) -> bool:
    if not may_create(cluster, owner, reconcile):
        return False
    made = try_creating(cluster, POD, pod_for(owner, node, hashed), reconcile, owner)
    if isinstance(made, ApiError):
        _EVENTS.warning(cluster, owner, "FailedCreate", f"Error creating: {made}")
        return False
    _EVENTS.normal(cluster, owner, "SuccessfulCreate", f"Created pod: {name_of(made)}")
    return True


def _delete(cluster: Cluster, owner: Object, run: PodRun) -> None:
    if run.key in cluster.runs and "deletionTimestamp" not in run.pod["metadata"]:
        writes.delete(cluster, POD, run.pod)
        _EVENTS.normal(cluster, owner, "SuccessfulDelete", f"Deleted pod: {run.key[1]}")
