"""Answers by object and field, and how far a claim matches one."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from incident_env.errors import InputError, unknown_name
from incident_env.kube.api import kinds
from incident_env.kube.api.kinds import KINDS, Kind, kind_called
from incident_env.kube.api.objects import Key, Object, controller_of, name_of, namespace_of
from incident_env.kube.cluster import Cluster
from incident_env.raw.fields import is_right, words_of

OBJECT_ONLY_CREDIT = 0.5


class Name(NamedTuple):
    namespace: str
    kind: Kind
    name: str

    @classmethod
    def of(cls, kind: Kind, whole: Object) -> "Name":
        return cls(namespace_of(whole), kind, name_of(whole))

    @property
    def key(self) -> Key:
        return self.namespace, self.name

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
    excused: tuple[Name, ...] = ()  # It has left them in a bad state, so naming them costs nothing.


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
        if not any(row) and any(_is_named(names, each) for cause in causes for each in cause.excused):
            continue
        credits[row.index(1.0) if 1.0 in row else (names[-1][1:], tuple(words_of(claim.field)))] = row
    rows, credit = list(credits.values()), 0.0
    for wanted in (1.0, OBJECT_ONLY_CREDIT):
        for place in range(len(causes)):
            if used := next((each for each in rows if each[place] == wanted), None):
                credit += wanted
                rows = [[*each[:place], 0.0, *each[place + 1 :]] for each in rows if each is not used]
    return 2.0 * credit / (len(credits) + len(causes))


def _is_named(names: list[Name], wanted: Name) -> bool:
    return any(name[1:] == wanted[1:] and name.namespace in ("", wanted.namespace) for name in names)


def _credit(names: list[Name], field: str, answer: Answer) -> float:
    if not _is_named(names, answer.name):
        return 0.0
    return 1.0 if not answer.fields or is_right(field, answer.fields, answer.whole) else OBJECT_ONLY_CREDIT


def _standing_for(cluster: Cluster, name: Name) -> Iterator[Name]:
    """The object itself, and then its owners. A pod, a ReplicaSet or a Job may be gone by now."""
    yield name
    for owned in ((kinds.POD,), (kinds.REPLICA_SET, kinds.JOB)):
        if name.kind in owned:
            gone = [*(run.pod for run in cluster.departed), *(each for _, each in cluster.store.deleted)]
            for whole in (*cluster.store.every(name.kind), *gone):
                if (whole["kind"], name_of(whole)) != (name.kind.name, name.name):
                    continue
                owner = controller_of(whole) if name.namespace in ("", namespace_of(whole)) else None
                if owner and (kind := kind_called(owner["kind"])):
                    yield (name := Name(namespace_of(whole), kind, owner["name"]))
                    break
