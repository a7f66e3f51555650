"""What the API knows of each kind of object."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

from propcache.api import cached_property
from pydantic import BaseModel

from incident_env.catalog.vocabulary import Look
from incident_env.kube.api.patches import merged
from incident_env.kube.cluster import Object
from incident_env.kube.times import age
from incident_env.kube.visit import Visit
from incident_env.world.dates import timestamp
from incident_env.world.draws import key_of
from incident_env.world.pods import founded_s
from incident_env.world.system import Component

NONE = "<none>"


class Item(NamedTuple):
    """An object before it is spelled out: enough to select it and to sort it."""

    namespace: str
    name: str
    labels: dict[str, str]
    created_s: float
    component: Component | None = None
    source: Any = None  # what its kind makes the rest from


def service_item(visit: Visit, component: Component, labels: dict[str, str], source: Any) -> Item:
    """An object that has its service's name and age."""
    created_s = founded_s(visit.scene, component)
    return Item(visit.cluster.site.namespace, component.name, labels, created_s, component, source)


def _nothing(visit: Visit, subject: object) -> dict[Any, Any]:
    return {}


def _own_service(visit: Visit, item: Item) -> list[Component]:
    return [item.component] if item.component else []


@dataclass(frozen=True, eq=False)
class Kind:
    name: str
    plural: str
    api_version: str = "v1"
    short: tuple[str, ...] = ()
    namespaced: bool = True
    in_all: bool = False  # whether `get all` lists it
    look: Look | None = None  # what reading it amounts to
    shows: Callable[[Visit, Item], list[Component]] = _own_service  # and at which services
    # Those of the given services, and those of none.
    items: Callable[[Visit, Sequence[Component]], Iterable[Item]] = _nothing
    body: Callable[[Visit, Item], Object] = _nothing
    columns: tuple[str, ...] = ("Name", "Age")  # with a + before those that only `-o wide` shows
    cells: Callable[[Visit, Item], Iterable[Any]] = _nothing  # of all columns but Name and Age
    fields: Callable[[Visit, Item], dict[str, str]] = _nothing  # that a field selector may name
    # A kind that can be written to has a schema. These carry a write out in the world, or refuse it.
    schema: type[BaseModel] | None = None
    create: Callable[[Visit, Object], None] | None = None
    update: Callable[[Visit, Item, Object], None] | None = None
    delete: Callable[[Visit, Item], None] | None = None
    owned: Object | None = None  # a merge patch that removes the fields which always come from the world

    @cached_property
    def group(self) -> str:
        return self.api_version.rpartition("/")[0]

    @cached_property
    def resource(self) -> str:
        """Such as `deployments.apps`."""
        return f"{self.plural}.{self.group}".rstrip(".")

    @cached_property
    def singular(self) -> str:
        """Such as `deployment.apps`."""
        return f"{self.name.lower()}.{self.group}".rstrip(".")

    def row(self, visit: Visit, item: Item) -> list[Any]:
        own, common = (
            iter(self.cells(visit, item)),
            {"Name": item.name, "Age": age(visit.now_s - item.created_s)},
        )
        return [common[column] if column in common else next(own) for column in self.columns]

    def unedited(self, visit: Visit, item: Item) -> Object:
        scene, body = visit.scene, self.body(visit, item)
        metadata = {
            "name": item.name,
            "creationTimestamp": timestamp(scene, item.created_s),
            "resourceVersion": resource_version(visit),
            "uid": uid(visit, self.name, item.name),
        }
        optional = {"namespace": item.namespace, "labels": item.labels} | body.get("metadata", {})
        metadata |= {key: value for key, value in optional.items() if value}
        return {"apiVersion": self.api_version, "kind": self.name, **body, "metadata": metadata}

    def object(self, visit: Visit, item: Item) -> Object:
        whole: Object = self.unedited(visit, item)
        if edit := edit_of(visit, self.plural, item.namespace, item.name):
            whole = merged(whole, edit)
        return whole


def edit_of(visit: Visit, plural: str, namespace: str, name: str) -> Object:
    return visit.cluster.edits.get(plural, {}).get((namespace, name), {})


def resource_version(visit: Visit) -> str:
    return str(visit.scene.key % 900_000 + 100_000 + 40 * visit.tick + visit.cluster.writes)


def uid(visit: Visit, kind: str, name: str) -> str:
    return _uid(visit.scene.key, kind, name)


@lru_cache(maxsize=1024)
def _uid(key: int, kind: str, name: str) -> str:
    bits = key_of(key, kind, name)
    text = f"{bits * bits * bits % 2**120:030x}"
    return f"{text[:8]}-{text[8:12]}-4{text[12:15]}-a{text[15:18]}-{text[18:]}"


def owner(visit: Visit, kind: str, name: str) -> list[Object]:
    reference = {"apiVersion": "apps/v1", "kind": kind, "name": name, "uid": uid(visit, kind, name)}
    return [reference | {"controller": True, "blockOwnerDeletion": True}]
