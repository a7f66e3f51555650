"""Reads a user's objects as the API would, without the parts that this cluster cannot act on."""

import re
from collections.abc import Iterable, Iterator
from copy import deepcopy
from typing import Any, NamedTuple

from incident_env.kube.api import kinds
from incident_env.kube.api.decoding import decoded
from incident_env.kube.api.defaults import defaulted
from incident_env.kube.api.kinds import Kind
from incident_env.kube.api.objects import Object, dig, key_of, with_metadata
from incident_env.kube.api.status import ApiError
from incident_env.kube.api.validation import validate
from incident_env.kube.server.support import unsupported_fields

SERVING = (kinds.DEPLOYMENT, kinds.STATEFUL_SET)
# Each comes after those that it may refer to.
KEPT = (
    *(kinds.NAMESPACE, kinds.PRIORITY_CLASS, kinds.STORAGE_CLASS, kinds.INGRESS_CLASS, kinds.CLUSTER_ROLE),
    *(kinds.SERVICE_ACCOUNT, kinds.ROLE, kinds.ROLE_BINDING, kinds.CLUSTER_ROLE_BINDING, kinds.QUOTA),
    *(kinds.LIMIT_RANGE, kinds.CONFIG_MAP, kinds.SECRET, kinds.CLAIM, kinds.SERVICE, kinds.INGRESS),
    *(kinds.NETWORK_POLICY, kinds.BUDGET, kinds.AUTOSCALER, *SERVING),
)

# These wait for a node, a volume or a controller that only the user's own cluster has.
_IN_PODS = tuple(
    f"spec.template.spec.{field}"
    for field in ("nodeName", "runtimeClassName", "readinessGates", "schedulingGates")
)
_ELSEWHERE = {
    kinds.CLAIM: ("spec.volumeName", "spec.selector"),
    **dict.fromkeys(SERVING, _IN_PODS),
}
_STEP = re.compile(r"\[(\d+)\]|\[([^]]+)\]|([^.[]+)")


class Taken(NamedTuple):
    place: int  # among those that were given
    kind: Kind
    whole: Object


class Intake(NamedTuple):
    taken: list[Taken]
    refused: dict[int, str]  # why, by place
    notes: list[str]


def take_in(objects: Iterable[Object], namespace: str) -> Intake:
    """`namespace` is for those that state none."""
    intake, seen = Intake([], {}, []), set()
    for place, written in enumerate(objects):
        called = f"the {written.get('kind')} {dig(written, 'metadata', 'name')}"[:200]
        kind = kinds.BY_NAME.get(str(written.get("kind")))
        if kind is None or kind not in KEPT:
            intake.refused[place] = f"{called}: objects of that kind cannot be imported"
            continue
        try:
            whole, dropped = _read(kind, written, namespace)
        except ApiError as error:
            intake.refused[place] = f"{called}, which the API refuses: {error.message[:400].rstrip('.')}"
            continue
        if (kind, key_of(whole)) in seen:
            intake.refused[place] = f"{called}, which is defined more than once"
            continue
        seen.add((kind, key_of(whole)))
        intake.taken.append(Taken(place, kind, whole))
        if dropped:
            intake.notes.append(
                f"The cluster cannot act on these, so {called} lacks them: {', '.join(dropped)}."
            )
    return intake


def _read(kind: Kind, written: Object, namespace: str) -> tuple[Object, list[str]]:
    """With the fields that it had to do without."""
    whole = decoded(kind, written)
    if kind.namespaced and not whole["metadata"].get("namespace"):
        whole = with_metadata(whole, namespace=namespace)
    whole, dropped = deepcopy(defaulted(kind, whole)), []
    validate(kind, whole)
    while field := next(_out_of_reach(kind, whole), None):
        _drop(whole, field)
        dropped.append(field)
    return defaulted(kind, whole), dropped


def _out_of_reach(kind: Kind, whole: Object) -> Iterator[str]:
    yield from (field for field in _ELSEWHERE.get(kind, ()) if dig(whole, *field.split(".")))
    if dig(whole, "spec", "template", "spec", "schedulerName") not in (None, "default-scheduler"):
        yield "spec.template.spec.schedulerName"
    yield from unsupported_fields(kind, whole)


def _drop(whole: Object, field: str) -> None:
    *steps, last = (int(index) if index else key or name for index, key, name in _STEP.findall(field))
    part: Any = whole
    if steps == ["metadata", "annotations"] and last not in dig(whole, "metadata", "annotations", default=()):
        part = whole["spec"]["template"]  # The API names a template's annotations as it does the object's.
    for step in steps:
        part = part[step]
    del part[last]
