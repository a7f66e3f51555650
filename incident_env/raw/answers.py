"""Answers by object and field, and how far a claim matches one."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from incident_env.errors import InputError, unknown_name
from incident_env.kube.api import kinds
from incident_env.kube.api.kinds import KINDS, Kind, kind_called
from incident_env.kube.api.objects import Object, controller_of, name_of, namespace_of
from incident_env.kube.cluster import Cluster

OBJECT_ONLY_CREDIT = 0.5

_STEP = re.compile(r"[^.\[\]'\"\\{}()?@=$*\s]+")
_BY_NAME = re.compile(r"\[\??\(?@?\.?name *==?")  # as in containers[name=app] and env[?(@.name=="PORT")]


class Name(NamedTuple):
    namespace: str
    kind: Kind
    name: str

    def __str__(self) -> str:
        return f"{self.namespace}/{self.kind.name.lower()}/{self.name}".lstrip("/")


class Claim(NamedTuple):
    name: Name  # With no namespace it is about the object of that name in any.
    field: str

    def __str__(self) -> str:
        return f"{self.name} ({self.field})" if self.field else str(self.name)


class Answer(NamedTuple):
    name: Name
    fields: tuple[str, ...]  # Any of them is right. With none, the object is enough.
    whole: Object | None = None  # as it was at the page, to tell which member of a list an index means


class Cause(NamedTuple):
    service: str
    fault_type: str
    answers: tuple[Answer, ...]  # Where either side of a mismatch may be called wrong, both count.


def read_name(text: str, namespace: str = "") -> Name:
    """`KIND/NAME` or `NAMESPACE/KIND/NAME`."""
    *before, name = parts = text.split("/")
    if len(parts) not in (2, 3) or not all(parts):
        raise InputError(f"'{text}' is not an object: give KIND/NAME or NAMESPACE/KIND/NAME")
    if not (kind := kind_called(before[-1])):
        raise InputError(unknown_name("kind", before[-1], [each.name.lower() for each in KINDS]))
    return Name((before[0] if len(before) == 2 else namespace) * kind.namespaced, kind, name)


def read_claim(target: str, field: str) -> Claim:
    return Claim(read_name(target), field)


def found_share(cluster: Cluster, claims: Sequence[Claim], causes: Sequence[Cause]) -> float:
    """The F1 of the claims against the causes. Claims that are wholly right about one cause count once."""
    if not claims or not causes:
        return float(not claims and not causes)
    credits: dict[object, list[float]] = {}
    for claim in claims:
        names = [*_standing_for(cluster, claim.name)]
        row = [max(_credit(names, claim.field, each) for each in cause.answers) for cause in causes]
        credits[row.index(1.0) if 1.0 in row else (names[-1][1:], tuple(_steps(claim.field)))] = row
    rows, credit = list(credits.values()), 0.0
    for wanted in (1.0, OBJECT_ONLY_CREDIT):
        for place in range(len(causes)):
            if used := next((each for each in rows if each[place] == wanted), None):
                credit += wanted
                rows = [[*each[:place], 0.0, *each[place + 1 :]] for each in rows if each is not used]
    return 2.0 * credit / (len(credits) + len(causes))


def _credit(names: list[Name], field: str, answer: Answer) -> float:
    if not any(
        name[1:] == answer.name[1:] and name.namespace in ("", answer.name.namespace) for name in names
    ):
        return 0.0
    if not answer.fields:
        return 1.0
    claimed, right = _resolved(_steps(field), answer.whole), [_steps(each) for each in answer.fields]
    # A path may go on into the field that is wrong, unless a deeper one says where in it the mistake is.
    deepest = [
        each for each in right if not any(other != each and other[: len(each)] == each for other in right)
    ]
    ends = [claimed[:end] for end in range(1, len(claimed))]
    exact = any(_ends_in(claimed, each) for each in right) or any(
        _ends_in(start, each) for start in ends for each in deepest
    )
    return 1.0 if exact else OBJECT_ONLY_CREDIT


def _steps(path: str) -> list[str]:
    return _STEP.findall(_BY_NAME.sub("[", path.lower()))


def _ends_in(claimed: list[str], right: list[str]) -> bool:
    """What comes just before its end must fit too, or `requests.memory` would do for `limits.memory`."""
    named = [each for each in claimed if not each.isdecimal()]
    right = [each for each in right if not each.isdecimal()]
    return named[-1:] == right[-1:] and all(each in right for each in named[-2:])


def _resolved(steps: list[str], whole: Object | None) -> list[str]:
    """With each index replaced by the name of the member that it picks, where it has one."""
    resolved = list(steps)
    for place, step in enumerate(steps):
        if place and step.isdecimal() and len(step) < 6:
            members = next(_lists_called(whole, steps[place - 1], resolved[: place - 1]), [])
            if int(step) < len(members) and isinstance(members[int(step)], dict):
                resolved[place] = members[int(step)].get("name", step)
    return _steps(".".join(resolved))


def _lists_called(part: Any, name: str, within: list[str]) -> Iterator[list[Any]]:
    """Those inside a member that the path has named come first."""
    if isinstance(part, dict):
        for key, value in part.items():
            yield from (
                [value]
                if key.lower() == name and isinstance(value, list)
                else _lists_called(value, name, within)
            )
    elif isinstance(part, list):
        for member in sorted(
            part, key=lambda each: not (isinstance(each, dict) and each.get("name") in within)
        ):
            yield from _lists_called(member, name, within)


def _standing_for(cluster: Cluster, name: Name) -> Iterator[Name]:
    """The object itself, and then its owners. A pod, a ReplicaSet or a Job may be gone by now."""
    yield name
    for owned in ((kinds.POD,), (kinds.REPLICA_SET, kinds.JOB)):
        if name.kind in owned:
            gone = [*(run.pod for run in cluster.departed), *(each for _, each in cluster.store.deleted)]
            for whole in (*cluster.store.every(name.kind), *gone):
                owner, own = (
                    controller_of(whole),
                    (whole["kind"], name_of(whole)) == (name.kind.name, name.name),
                )
                if (
                    own
                    and name.namespace in ("", namespace_of(whole))
                    and owner
                    and (kind := kind_called(owner["kind"]))
                ):
                    yield (name := Name(namespace_of(whole), kind, owner["name"]))
                    break
