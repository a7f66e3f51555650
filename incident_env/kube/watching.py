"""A watch: what changes while the visit waits, played ahead on a copy of the world."""

from incident_env.kube.api.patches import merged
from incident_env.kube.cluster import Object
from incident_env.kube.history import rollouts_of
from incident_env.kube.kind import Item, Kind
from incident_env.kube.kinds.deployments import DEADLINE_EXCEEDED, DEPLOYMENTS, census
from incident_env.kube.reading import select
from incident_env.kube.visit import Visit
from incident_env.rules.moves import WAIT_TICKS

Change = tuple[str, Visit, Item]  # ADDED, MODIFIED or DELETED, and the moment from which to read the item


def after_waiting(visit: Visit) -> Visit:
    """The world as it will be when this visit is over."""
    visit.wait()
    return Visit(visit.cluster.later(WAIT_TICKS))


def is_rolled_out(visit: Visit, item: Item) -> bool:
    return census(visit, item.source, rollouts_of(visit, item.source).revisions[-1]).complete


def watch(visit: Visit, kind: Kind, namespace: str, labels: str, fields: str) -> list[Change]:
    now = {item[:2]: item for item in select(visit, kind, namespace, labels, fields)}
    if kind is DEPLOYMENTS and all(is_rolled_out(visit, item) for item in now.values()):
        return []  # `rollout status` opens a watch even then, and does not wait for it
    later = after_waiting(visit)
    changes: list[Change] = []
    for item in select(later, kind, namespace, labels, fields):
        if (before := now.pop(item[:2], None)) is None:
            changes.append(("ADDED", later, item))
        elif _state(visit, kind, before) != _state(later, kind, item) or (
            kind is DEPLOYMENTS and not is_rolled_out(later, item)
        ):
            changes.append(("MODIFIED", later, item))
    return changes + [("DELETED", visit, item) for item in now.values()]


def _state(visit: Visit, kind: Kind, item: Item) -> list[object]:
    cells = zip(kind.columns, kind.row(visit, item), strict=True)
    return [cell for column, cell in cells if not column.endswith(("Age", "Seen"))]


def last_word(visit: Visit, kind: Kind, item: Item) -> Object:
    """A watch ends, so a rollout that is not over by then must have missed its deadline."""
    whole = kind.object(visit, item)
    if kind is not DEPLOYMENTS or is_rolled_out(visit, item):
        return whole
    available, progressing = whole["status"]["conditions"]
    overdue = progressing | {"status": "False", "reason": DEADLINE_EXCEEDED}
    return whole | {"status": merged(whole["status"], {"conditions": [available, overdue]})}
