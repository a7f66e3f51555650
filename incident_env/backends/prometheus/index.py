"""The labels of all series. Services of a kind have the same label names, so a few of each stand for all."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from incident_env.backends.prometheus.alerting import rules_of
from incident_env.backends.prometheus.family import Family
from incident_env.backends.prometheus.request_metrics import route_labels
from incident_env.backends.prometheus.storage import ALERTS, Storage
from incident_env.backends.prometheus.targets import Target
from incident_env.backends.promql.limits import SAMPLES_PER_LISTING, Budget
from incident_env.backends.promql.values import NAME, Labels
from incident_env.pacing import paced
from incident_env.world.system import Component

SPECIMENS = 10  # services of each kind and runtime

_AT_ONCE = 2000  # targets
_SAMPLES_PER_SERVICE = 4000  # The largest system has room for one listing in a command.


def labels_of_all(storage: Storage, start_ms: int, end_ms: int, wanted: str = "") -> Iterator[Labels]:
    """Sets of labels that have every name between them, and every value of the label that is `wanted`.

    No request decides what this costs, so each reading may have a budget to itself.
    """
    services = storage.cluster.scene.system.by_index
    Budget().spend(1, SAMPLES_PER_LISTING + _SAMPLES_PER_SERVICE * len(services))
    if not (ticks := storage.ticks(start_ms, end_ms)):
        return
    if is_large := len(specimens := _specimens(services)) < len(services):
        ticks = range(max(ticks.start, 0), max(ticks.stop, 1))  # Its past would take long to simulate.
    for rule in rules_of(storage.cluster):
        found = rule.alerts(storage, np.array([min(end_ms, storage.now_ms)]))
        yield from ({NAME: ALERTS, "alertstate": "firing"} | each for each in found.labels)
    for family in paced(storage.offered()):
        if is_large and isinstance(family, Family):
            yield from _of_many(storage, family, ticks, specimens, wanted)
        else:
            yield from storage.read(family, (), ticks[0], ticks[-1], Budget(shared_with_command=False)).labels


def _of_many(
    storage: Storage, family: Family, ticks: range, specimens: list[Component], wanted: str
) -> Iterator[Labels]:
    def read(targets: list[Target]) -> list[Labels]:
        # Or a young pod's counters would begin in the past.
        targets = [each._replace(first_tick=max(each.first_tick, ticks[0])) for each in targets]
        return storage.read_targets(family, targets, (), ticks, Budget(shared_with_command=False)).labels

    yield from (some := read(storage.targets(family, (), ticks[0], ticks[-1], specimens)))
    # A histogram's count has all the values of its other series, but for the bounds.
    is_repeat = family.type in ("histogram", "summary") and not family.name.endswith("_count")
    if not is_repeat and any(wanted in labels for labels in some):
        targets = storage.targets(family, (), ticks[0], ticks[-1])
        if wanted in targets[0].labels:
            yield from (each.labels for each in targets)
        else:
            for place in range(0, len(targets), _AT_ONCE):
                yield from read(targets[place : place + _AT_ONCE])


def _specimens(components: list[Component]) -> list[Component]:
    seen, chosen = Counter[object](), []
    for each in components:
        has_methods = any("method" in route_labels("route", endpoint.name) for endpoint in each.endpoints)
        seen[kind := (each.spec.kind, each.spec.runtime, has_methods)] += 1
        if seen[kind] <= SPECIMENS:
            chosen.append(each)
    return chosen
