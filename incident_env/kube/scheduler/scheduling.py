"""Pods that have no node are given one, in the order of their priority. One may push lesser pods out."""

from collections import Counter

from incident_env.kube.api.kinds import CLAIM, NODE, POD
from incident_env.kube.api.objects import (
    Object,
    annotations_of,
    controller_of,
    dig,
    labels_of,
    name_of,
    with_metadata,
    with_spec,
)
from incident_env.kube.cluster import Cluster
from incident_env.kube.controllers.budgets import budget_status, budgets_of
from incident_env.kube.controllers.revisions import REVISION_LABEL
from incident_env.kube.controllers.volumes import SELECTED_NODE, claims_of
from incident_env.kube.events import Recorder
from incident_env.kube.scheduler.filters import REQUIRED, Filters, Objection, Unplaceable
from incident_env.kube.scheduler.scores import best_node, favourite_of, has_preferences
from incident_env.kube.server import writes
from incident_env.kube.state.runs import PodRun
from incident_env.pacing import paced

ENOUGH_NODES = 12  # As the real one does in a large cluster, it stops looking once it has found some.
RETRY_S = 300.0

_EVENTS = Recorder("default-scheduler")
_NO_USE, _NO_VICTIMS = (
    "Preemption is not helpful for scheduling",
    "No preemption victims found for incoming pod",
)


def schedule(cluster: Cluster, _: None) -> None:
    nodes = cluster.store.within(NODE)
    waiting = sorted(
        (cluster.runs[key] for key in cluster.unscheduled), key=lambda run: (-run.priority, run.created_s)
    )
    refused: dict[tuple[str, ...], str] = {}  # One refusal does for all the pods that are alike.
    for run in paced(waiting):
        spec = run.pod["spec"]
        if spec.get("schedulingGates"):
            _hold(cluster, run, "SchedulingGated", "Scheduling is blocked due to non-empty scheduling gates")
        elif spec["schedulerName"] == "default-scheduler" and run.is_active:
            if not (why := refused.get(family := _family(run)) or _place(cluster, run, nodes)):
                continue
            refused[family] = why
            if _hold(cluster, run, "Unschedulable", why) or cluster.now_s >= cluster.notes.get(schedule, 0.0):
                _EVENTS.warning(cluster, run.pod, "FailedScheduling", why)
    if refused and cluster.now_s >= cluster.notes.get(schedule, 0.0):
        cluster.notes[schedule] = cluster.now_s + RETRY_S
    if refused:
        cluster.agenda.at(cluster.notes[schedule], schedule)


def _family(run: PodRun) -> tuple[str, ...]:
    """The same for pods that were made from one template, and have no claims or node of their own."""
    owner, spec = controller_of(run.pod), run.pod["spec"]
    if not owner or owner["kind"] not in ("ReplicaSet", "StatefulSet", "Job"):
        return (run.pod["metadata"]["uid"],)
    return owner["uid"], labels_of(run.pod).get(REVISION_LABEL, ""), *claims_of(spec)


def _hold(cluster: Cluster, run: PodRun, reason: str, message: str) -> bool:
    """Gives whether that is news."""
    if (run.reason, run.message) == (reason, message):
        return False
    run.reason, run.message = reason, message
    cluster.touch(run)
    return True


def _place(cluster: Cluster, run: PodRun, nodes: list[Object]) -> str:
    """Gives why it cannot be placed, if it cannot."""
    if not nodes:
        return "no nodes available to schedule pods"
    heading = f"0/{len(nodes)} nodes are available: "
    try:
        filters = Filters(cluster, run)
    except Unplaceable as why:
        return f"{heading}{why}. preemption: {heading}{len(nodes)} {_NO_USE}."
    fitting, objections, candidates = [], {}, _in_turn(cluster, run, nodes)
    if (favourite := favourite_of(cluster, run)) and not filters.objection_to(favourite):
        candidates = [favourite]
    enough = len(nodes) if has_preferences(run.pod["spec"]) else ENOUGH_NODES
    for node in candidates:
        if objection := filters.objection_to(node):
            objections[name_of(node)] = objection
        else:
            fitting.append(node)
            if len(fitting) == enough:
                break
    if fitting:
        _bind(cluster, run, best_node(cluster, run, fitting), filters.claims)
        return ""
    reasons = Counter(reason for each in objections.values() for reason in each.reasons)
    preemption = _preempt(cluster, run, objections) or heading + _why_not(objections)
    return f"{heading}{_counted(reasons)}. preemption: {preemption}"


def _in_turn(cluster: Cluster, run: PodRun, nodes: list[Object]) -> list[Object]:
    """Each search begins somewhere else. A node that the pod names is tried first."""
    start = cluster.luck() % len(nodes) if len(nodes) > ENOUGH_NODES else 0
    terms = dig(run.pod, "spec", "affinity", "nodeAffinity", REQUIRED, "nodeSelectorTerms", default=())
    fields = terms[0].get("matchFields", ()) if len(terms) == 1 else ()
    named = [cluster.store.get(NODE, ("", each["values"][0])) for each in fields if each["operator"] == "In"]
    if named and named[0] and not Filters(cluster, run).objection_to(named[0]):
        return [named[0]]
    return nodes[start:] + nodes[:start]


def _counted(reasons: Counter[str]) -> str:
    return ", ".join(sorted(f"{count} {reason}" for reason, count in reasons.items()))


def _why_not(objections: dict[str, Objection]) -> str:
    return _counted(Counter(_NO_USE if each.lasting else _NO_VICTIMS for each in objections.values())) + "."


def _bind(cluster: Cluster, run: PodRun, node: Object, claims: list[Object]) -> None:
    """A pod whose claims are not bound waits for that, and is then scheduled again."""
    if unbound := [each for each in claims if each["status"]["phase"] != "Bound"]:
        for claim in unbound:
            if SELECTED_NODE not in annotations_of(claim):
                annotations = {**annotations_of(claim), SELECTED_NODE: name_of(node)}
                writes.change(cluster, CLAIM, with_metadata(claim, annotations=annotations), claim)
        return
    run.reason = run.message = run.nominated = ""
    pod = cluster.put(POD, with_spec(run.pod, nodeName=name_of(node)))
    _EVENTS.normal(
        cluster, pod, "Scheduled", f"Successfully assigned {run.key[0]}/{run.key[1]} to {name_of(node)}"
    )


def _preempt(cluster: Cluster, run: PodRun, objections: dict[str, Objection]) -> str:
    """Gives what the scheduler says of it, unless it has found no victims."""
    if run.pod["spec"].get("preemptionPolicy") == "Never":
        return "not eligible due to preemptionPolicy=Never."
    priority, runs = run.priority, cluster.runs
    lesser = {
        name: [runs[key] for key in cluster.machines[name].pods if runs[key].priority < priority]
        for name, objection in objections.items()
        if not objection.lasting
    }
    if any(not each.is_active for each in lesser.get(run.nominated, ())):
        return "not eligible due to a terminating pod on the nominated node."
    choices = {
        name: victims
        for name, own in lesser.items()
        if own and (victims := _victims(cluster, run, name, own))
    }
    run.nominated = min(choices, key=lambda name: _cost(cluster, choices[name]), default="")
    if choices:
        cluster.nominees[run.key] = None
    for victim in choices.get(run.nominated, ()):
        if victim.is_active:
            message = f"Preempted by pod {run.pod['metadata']['uid']} on node {run.nominated}"
            _EVENTS.normal(cluster, victim.pod, "Preempted", message)
            writes.delete(cluster, POD, victim.pod)
    return "not eligible due to a terminating pod on the nominated node." if choices else ""


def _victims(cluster: Cluster, run: PodRun, name: str, lesser: list[PodRun]) -> list[PodRun]:
    """As few as will do, sparing the most important first."""
    node = cluster.store.get(NODE, ("", name)) or {}

    def is_enough(victims: list[PodRun]) -> bool:
        return Filters(cluster, run, {each.key: None for each in victims}).objection_to(node) is None

    if not is_enough(victims := lesser):
        return []
    for spared in sorted(lesser, key=lambda each: (not each.is_active, -each.priority, each.created_s)):
        if is_enough(fewer := [each for each in victims if each is not spared]):
            victims = fewer
    return victims


def _cost(cluster: Cluster, victims: list[PodRun]) -> tuple[int, ...]:
    guarded = sum(
        any(not budget_status(cluster, each)["disruptionsAllowed"] for each in budgets_of(cluster, run.pod))
        for run in victims
    )
    priorities = [each.priority for each in victims]
    return guarded, max(priorities), len(victims), sum(priorities)
