"""The objects of a cluster, with their versions and the indexes that controllers find them by."""

from collections import deque
from collections.abc import Mapping
from copy import copy
from typing import Any, NamedTuple

from incident_env.kube.api.kinds import BUDGET, EVENT, KINDS, NETWORK_POLICY, POD, SERVICE, Kind
from incident_env.kube.api.objects import NOTHING, Key, Object, dig, labels_of
from incident_env.kube.api.selectors import selects

KEPT_DELETIONS = 1000  # that a watch can still be told of

_SELECTORS = {BUDGET: "selector", NETWORK_POLICY: "podSelector"}


class News(NamedTuple):
    """One change of one object."""

    kind: Kind
    old: Object | None
    new: Object | None
    status_only: bool = False


class Store:
    def __init__(self) -> None:
        self.version = 0
        self.size = 0  # how many objects it has, other than events
        self.news: deque[News] = deque()  # that no controller has heard yet
        self.born: dict[str, int] = {}  # by its uid, the version at which an object was made
        self.deleted: deque[tuple[Kind, Object]] = deque(maxlen=KEPT_DELETIONS)
        self._objects: dict[Kind, dict[str, dict[str, Object]]] = {kind: {} for kind in KINDS}
        self._index: dict[Any, dict[tuple[Kind, Key], None]] = {}  # Copies share its values.

    def copy(self) -> "Store":
        twin = copy(self)
        twin.born, twin._index = self.born.copy(), self._index.copy()
        twin.news, twin.deleted = self.news.copy(), self.deleted.copy()
        twin._objects = {
            kind: {namespace: named.copy() for namespace, named in spaces.items()} if spaces else {}
            for kind, spaces in self._objects.items()
        }
        return twin

    def get(self, kind: Kind, key: Key) -> Object | None:
        named = self._objects[kind].get(key[0])
        return named.get(key[1]) if named else None

    def within(self, kind: Kind, namespace: str = "") -> list[Object]:
        """Those of one namespace, or of a kind that has none."""
        return list(self._objects[kind].get(namespace, NOTHING).values())

    def every(self, kind: Kind) -> list[Object]:
        return [each for named in self._objects[kind].values() for each in named.values()]

    def owned(self, owner: Object, kind: Kind | None = None) -> list[Object]:
        found = self._index.get(owner["metadata"]["uid"], ())
        return [self._objects[own][key[0]][key[1]] for own, key in found if own is kind or not kind]

    def dependents(self, uid: str) -> list[tuple[Kind, Object]]:
        return [(kind, self._objects[kind][key[0]][key[1]]) for kind, key in self._index.get(uid, ())]

    def events_about(self, key: Key) -> list[Object]:
        return self._found((EVENT, *key))

    def pods_selected(self, namespace: str, selector: Object | None) -> list[Object]:
        if selector is None:
            return []
        terms = [(namespace, *pair) for pair in selector.get("matchLabels", NOTHING).items()]
        if len(terms) == 1 and "matchExpressions" not in selector:
            return self._found(terms[0])
        rarest = min(terms, key=lambda term: len(self._index.get(term, ())), default=None)
        pods = self._found(rarest) if rarest else self.within(POD, namespace)
        return [pod for pod in pods if selects(selector, labels_of(pod))]

    def selecting(self, kind: Kind, namespace: str, labels: Mapping[str, str]) -> list[Object]:
        """The Services, budgets or network policies whose selectors could match these labels."""
        found = []
        if self._objects[kind].get(namespace):
            for label in (*labels.items(), None):
                if (kind, namespace, label) in self._index:
                    found += self._found((kind, namespace, label))
        return found

    def put(self, kind: Kind, whole: Object, version: int, *, status_only: bool = False) -> Object:
        metadata = whole["metadata"]
        whole = {**whole, "metadata": {**metadata, "resourceVersion": str(version)}}
        key = metadata.get("namespace", ""), metadata["name"]
        named = self._objects[kind].setdefault(key[0], {})
        old, named[key[1]] = named.get(key[1]), whole
        if old is None:
            self.born[metadata["uid"]] = version
            self.size += kind is not EVENT
            self._enter(kind, key, _terms(kind, whole))
        elif not status_only and (before := _terms(kind, old)) != (now := _terms(kind, whole)):
            self._withdraw(kind, key, before)
            self._enter(kind, key, now)
        if kind is not EVENT:
            self.news.append(News(kind, old, whole, status_only))
        return whole

    def remove(self, kind: Kind, key: Key, last: Object) -> None:
        """`last` is the object as a watch is told of it."""
        old = self._objects[kind][key[0]].pop(key[1])
        del self.born[old["metadata"]["uid"]]
        self._withdraw(kind, key, _terms(kind, old))
        if kind is not EVENT:
            self.size -= 1
            self.deleted.append((kind, last))
            self.news.append(News(kind, old, None))

    def _found(self, term: object) -> list[Object]:
        return [self._objects[kind][key[0]][key[1]] for kind, key in self._index.get(term, ())]

    def _enter(self, kind: Kind, key: Key, terms: list[Any]) -> None:
        index, entry = self._index, (kind, key)
        for term in terms:
            index[term] = {**index[term], entry: None} if term in index else {entry: None}

    def _withdraw(self, kind: Kind, key: Key, terms: list[Any]) -> None:
        for term in dict.fromkeys(terms):
            others = self._index.pop(term).copy()
            del others[kind, key]
            if others:
                self._index[term] = others


def _terms(kind: Kind, whole: Object) -> list[Any]:
    """What an object can be found by."""
    metadata, terms = whole["metadata"], []
    namespace = metadata.get("namespace", "")
    for reference in metadata.get("ownerReferences", ()):
        terms.append(reference["uid"])
    if kind is POD:
        terms += [(namespace, name, value) for name, value in metadata.get("labels", NOTHING).items()]
    elif kind is EVENT:
        terms.append((EVENT, namespace, whole.get("involvedObject", NOTHING).get("name", "")))
    elif kind is SERVICE and (selector := whole["spec"].get("selector")):
        terms.append((kind, namespace, next(iter(selector.items()))))
    elif kind in _SELECTORS:
        labels = dig(whole, "spec", _SELECTORS[kind], "matchLabels", default=NOTHING)
        terms.append((kind, namespace, next(iter(labels.items()), None)))
    return terms
