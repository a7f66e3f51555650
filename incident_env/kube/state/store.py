"""The objects of a cluster, with their versions and the indexes that controllers find them by."""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from incident_env.kube.api.kinds import EVENT, KINDS, POD, Kind
from incident_env.kube.api.objects import NOTHING, Key, Object, key_of, labels_of
from incident_env.kube.api.selectors import selects

KEPT_DELETIONS = 1000  # that a watch can still be told of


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
        self._index: dict[Any, dict[tuple[Kind, Key], None]] = {}

    def copy(self) -> "Store":
        twin = Store()
        twin.version, twin.size, twin.born = self.version, self.size, self.born.copy()
        twin.news, twin.deleted = self.news.copy(), self.deleted.copy()
        twin._objects = {
            kind: {namespace: named.copy() for namespace, named in spaces.items()}
            for kind, spaces in self._objects.items()
        }
        twin._index = {term: found.copy() for term, found in self._index.items()}
        return twin

    def get(self, kind: Kind, key: Key) -> Object | None:
        found: Object | None = self._objects[kind].get(key[0], NOTHING).get(key[1])
        return found

    def within(self, kind: Kind, namespace: str = "") -> list[Object]:
        """Those of one namespace, or of a kind that has none."""
        return list(self._objects[kind].get(namespace, NOTHING).values())

    def every(self, kind: Kind) -> list[Object]:
        return [each for named in self._objects[kind].values() for each in named.values()]

    def owned(self, owner: Object, kind: Kind | None = None) -> list[Object]:
        return [whole for own, whole in self.dependents(owner["metadata"]["uid"]) if kind in (None, own)]

    def dependents(self, uid: str) -> list[tuple[Kind, Object]]:
        return [(kind, self._objects[kind][key[0]][key[1]]) for kind, key in self._index.get(uid, ())]

    def events_about(self, key: Key) -> list[Object]:
        return self._found((EVENT, *key))

    def pods_selected(self, namespace: str, selector: Object | None) -> list[Object]:
        if selector is None:
            return []
        terms = [(namespace, *pair) for pair in selector.get("matchLabels", NOTHING).items()]
        rarest = min(terms, key=lambda term: len(self._index.get(term, ())), default=None)
        pods = self._found(rarest) if rarest else self.within(POD, namespace)
        if len(terms) == 1 and "matchExpressions" not in selector:
            return pods
        return [pod for pod in pods if selects(selector, labels_of(pod))]

    def selecting(self, kind: Kind, namespace: str, labels: Mapping[str, str]) -> list[Object]:
        """The Services whose selectors have one of these labels in their first place."""
        return [each for pair in labels.items() for each in self._found((kind, namespace, *pair))]

    def put(self, kind: Kind, whole: Object, version: int, *, status_only: bool = False) -> Object:
        metadata = whole["metadata"]
        whole = whole | {"metadata": metadata | {"resourceVersion": str(version)}}
        key = metadata.get("namespace", ""), metadata["name"]
        named = self._objects[kind].setdefault(key[0], {})
        old, named[key[1]] = named.get(key[1]), whole
        if old is None:
            self.born[metadata["uid"]] = version
            self.size += kind is not EVENT
        if old is None or not (status_only or kind is EVENT):
            self._reindex(kind, key, _terms(kind, old) if old else (), _terms(kind, whole))
        if kind is not EVENT:
            self.news.append(News(kind, old, whole, status_only))
        return whole

    def remove(self, kind: Kind, key: Key, last: Object) -> None:
        """`last` is the object as a watch is told of it."""
        old = self._objects[kind][key[0]].pop(key[1])
        del self.born[old["metadata"]["uid"]]
        self._reindex(kind, key, _terms(kind, old), ())
        if kind is not EVENT:
            self.size -= 1
            self.deleted.append((kind, last))
            self.news.append(News(kind, old, None))

    def _found(self, term: object) -> list[Object]:
        return [self._objects[kind][key[0]][key[1]] for kind, key in self._index.get(term, ())]

    def _reindex(self, kind: Kind, key: Key, before: Iterable[Any], now: Iterable[Any]) -> None:
        before, now = list(before), list(now)
        if before == now:
            return
        for term in dict.fromkeys(before):
            del self._index[term][kind, key]
            if not self._index[term]:
                del self._index[term]
        for term in now:
            self._index.setdefault(term, {})[kind, key] = None


def _terms(kind: Kind, whole: Object) -> Iterator[Any]:
    """What an object can be found by."""
    namespace = key_of(whole)[0]
    for reference in whole["metadata"].get("ownerReferences", ()):
        yield reference["uid"]
    if kind is POD:
        for pair in labels_of(whole).items():
            yield namespace, *pair
    elif kind is EVENT:
        yield EVENT, namespace, whole.get("involvedObject", NOTHING).get("name", "")
    elif kind.name == "Service" and (selector := whole["spec"].get("selector")):
        yield kind, namespace, *next(iter(selector.items()))
