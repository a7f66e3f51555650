"""What the controllers that keep pods have in common: claiming, making and counting them."""

from collections.abc import Mapping
from typing import NamedTuple
from zlib import crc32

import orjson

from incident_env.kube.api.defaults.pods import running_alone
from incident_env.kube.api.kinds import POD, Kind
from incident_env.kube.api.objects import (
    Key,
    Object,
    controller_of,
    labels_of,
    name_of,
    namespace_of,
    reference_to,
    with_metadata,
)
from incident_env.kube.api.selectors import selects
from incident_env.kube.api.status import ApiError
from incident_env.kube.cluster import Cluster
from incident_env.kube.server import writes
from incident_env.kube.state.agenda import Reconcile
from incident_env.kube.state.runs import PodRun

LONGEST_RETRY_S = 60.0
BURST, PODS_PER_S, PAUSE_S = 200, 0.5, 30.0  # of the pods that one controller may ask for

_HASH_LETTERS = str.maketrans("0123456789", "456789bcdf")


class Census(NamedTuple):
    pods: int
    ready: int
    available: int


def hash_of(template: Object) -> str:
    return str(crc32(orjson.dumps(template, option=orjson.OPT_SORT_KEYS))).translate(_HASH_LETTERS)


def claimed(cluster: Cluster, owner: Object, kind: Kind = POD) -> list[Object]:
    """Those that its selector matches. It adopts orphans, and lets go of any that have strayed."""
    store, selector, uid, kept = cluster.store, owner["spec"]["selector"], owner["metadata"]["uid"], []
    own = [each for each in store.owned(owner, kind) if (mark := controller_of(each)) and mark["uid"] == uid]
    if "deletionTimestamp" in owner["metadata"]:
        return own
    for each in own:
        if selects(selector, labels_of(each)):
            kept.append(each)
        else:
            others = [other for other in each["metadata"]["ownerReferences"] if other["uid"] != uid]
            writes.change(cluster, kind, with_metadata(each, ownerReferences=others), each)
    for key in cluster.notes.get((kind, "orphans"), ()):
        each = (key[0] == namespace_of(owner) and live(cluster, kind, key)) or {}
        if each and not controller_of(each) and selects(selector, labels_of(each)):
            references = [
                other for other in each["metadata"].get("ownerReferences", ()) if other["uid"] != uid
            ]
            references.append(reference_to(owner))
            kept.append(writes.change(cluster, kind, with_metadata(each, ownerReferences=references), each))
    return kept


def pod_from(owner: Object, template: Object, labels: Mapping[str, str] | None = None) -> Object:
    """A stored template has all its defaults, and a pod has a few more."""
    marks = template.get("metadata", {})
    if labels:
        marks = marks | {"labels": {**labels_of(template), **labels}}
    metadata: Object = {"generateName": f"{name_of(owner)}-", "namespace": namespace_of(owner)}
    for field in ("labels", "annotations", "finalizers"):
        if marks.get(field):
            metadata[field] = marks[field]
    metadata["ownerReferences"] = [reference_to(owner)]
    return {**running_alone({"spec": template["spec"]}, is_new=True), "metadata": metadata}


def may_create(cluster: Cluster, owner: Object, retry: Reconcile) -> bool:
    """Whether it may ask for one more pod now. That bounds the cost of pods that are lost once made."""
    place = "pace", owner["metadata"]["uid"]
    left, since_s = cluster.notes.get(place, (BURST, cluster.now_s))
    if (passed_s := cluster.now_s - since_s) >= PAUSE_S:
        left, since_s = min(left + PODS_PER_S * passed_s, BURST), cluster.now_s
    if left < 1:
        cluster.agenda.at(since_s + PAUSE_S + 1.0, retry, (namespace_of(owner), name_of(owner)))
        return False
    cluster.notes[place] = left - 1, since_s
    return True


def try_creating(
    cluster: Cluster, kind: Kind, whole: Object, retry: Reconcile, owner: Object
) -> Object | ApiError:
    """After a refusal the owner is reconciled again, a little later each time."""
    place = "retries", owner["metadata"]["uid"]
    try:
        made = writes.create(cluster, kind, whole)
    except ApiError as refusal:
        cluster.notes[place] = wait_s = min(2 * cluster.notes.get(place, 2.0), LONGEST_RETRY_S)
        cluster.agenda.at(cluster.now_s + wait_s, retry, (namespace_of(owner), name_of(owner)))
        stem = whole["metadata"].get("generateName", "")
        # One event counts all the tries, which it could not if each had a name of its own.
        name = str(refusal).partition('"')[2].partition('"')[0]
        own = stem and "name" not in whole["metadata"] and name.startswith(stem[: writes.MAX_STEM])
        return ApiError(refusal.reason, str(refusal).replace(name, stem)) if own else refusal
    cluster.notes.pop(place, None)
    return made


def is_available(cluster: Cluster, run: PodRun, owner: Object, again: Reconcile) -> bool:
    """One that is ready, and not yet for long enough, has its owner reconciled when it is."""
    due_s = run.ready_since_s + owner["spec"].get("minReadySeconds", 0)
    if run.ready and due_s > cluster.now_s:
        cluster.agenda.at(due_s, again, (namespace_of(owner), name_of(owner)))
    return run.ready and due_s <= cluster.now_s


def census_of(cluster: Cluster, runs: list[PodRun], owner: Object, again: Reconcile) -> Census:
    ready = available = 0
    for run in runs:
        if run.ready:
            ready += 1
            available += is_available(cluster, run, owner, again)
    return Census(len(runs), ready, available)


def counts(**figures: int) -> Object:
    """As a status has them, with no zeros."""
    return {name: figure for name, figure in figures.items() if figure}


def live(cluster: Cluster, kind: Kind, key: Key) -> Object | None:
    """The object, unless it is gone or going."""
    whole = cluster.store.get(kind, key)
    return whole if whole and "deletionTimestamp" not in whole["metadata"] else None
