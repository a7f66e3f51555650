"""What the service mesh tells of each client of a service. The figures are those of `list_clients`."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from incident_env.backends.prometheus.family import RECORD_SAMPLES, Family, Reading, Rows, allows
from incident_env.backends.prometheus.targets import EXPORTERS
from incident_env.catalog.conditions import Condition
from incident_env.catalog.vocabulary import Look
from incident_env.kube.cluster import Cluster
from incident_env.views.clients import GARBLED_SIZE, senders
from incident_env.world.names import trait
from incident_env.world.system import Component

_KB = 1000

# For a service, one of its clients and the calls between them, a value at each tick.
_Figure = Callable[[Reading, Component, Component, list[int]], Any]


def _usual_kb(reading: Reading, service: Component, client: Component) -> float:
    return 0.5 + 6 * trait(reading.scene, "size", client.name, service.name)


def _requests(reading: Reading, service: Component, client: Component, calls: list[int]) -> Any:
    return reading.frames("calls", "sent", calls).sum(axis=0, dtype=np.float64).round(2)


def _request_bytes(reading: Reading, service: Component, client: Component, calls: list[int]) -> Any:
    size = np.maximum(reading.frames("calls", "request_size", calls).max(axis=0), 1.0, dtype=np.float64)
    return np.round(_KB * _usual_kb(reading, service, client) * size)


def _response_bytes(reading: Reading, service: Component, client: Component, calls: list[int]) -> Any:
    groups = reading.scene.groups(service)
    rates, conditions = (reading.frames("groups", field, groups) for field in ("rate", "conditions"))
    garbled = (rates * (conditions >> Condition.BAD_PAYLOAD & 1)).sum(axis=0, dtype=np.float64)
    size = 1.0 + (GARBLED_SIZE - 1.0) * garbled / np.maximum(rates.sum(axis=0), 0.1)
    return np.round(_KB * (8 - _usual_kb(reading, service, client)) * size)


def _by_client(figure: _Figure, reading: Reading) -> Rows:
    pairs = [
        (place, client, calls)
        for place, target in enumerate(reading.targets)
        for client, calls in senders(reading.scene.system, target.component).items()
        if allows(reading.matchers, {"client": client.name})
    ]
    reading.budget.spend(len(pairs), RECORD_SAMPLES * len(reading.ticks))
    values = np.empty((len(pairs), len(reading.ticks)))
    for row, (place, client, calls) in zip(values, pairs, strict=True):
        row[:] = figure(reading, reading.targets[place].component, client, calls)
    places = [place for place, _, _ in pairs]
    return Rows(
        [reading.targets[place] for place in places],
        [{"client": client.name} for _, client, _ in pairs],
        values[:, reading.shown],
        reading.exists[places][:, reading.shown],
    )


def _has_clients(cluster: Cluster, component: Component) -> bool:
    return bool(component.clients)


def _families() -> Iterator[Family]:
    for name, about, figure in (
        ("requests_per_second", "Requests that a client sends, retries included.", _requests),
        ("request_size_bytes", "Mean size of a client's requests.", _request_bytes),
        ("response_size_bytes", "Mean size of the answers to a client.", _response_bytes),
    ):
        read = partial(_by_client, figure)
        yield Family(f"mesh_client_{name}", "gauge", about, read, EXPORTERS, _has_clients, Look.CLIENTS)


CLIENT_FAMILIES = tuple(_families())
