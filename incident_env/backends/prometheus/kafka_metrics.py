"""Kafka's exporter. Its series are by topic: those of single partitions have been added up."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from incident_env.backends.prometheus.counters import counted
from incident_env.backends.prometheus.family import Family, Reading, Rows, allows, of_service, state
from incident_env.backends.prometheus.flows import OK, Flow
from incident_env.backends.prometheus.targets import EXPORTERS, Scraper
from incident_env.backends.promql.values import Labels
from incident_env.catalog.vocabulary import Look
from incident_env.engine.tables import array, grid
from incident_env.kube.cluster import Cluster
from incident_env.views.streams import PARTITIONS
from incident_env.world.packaging import Packaging
from incident_env.world.system import Component, Endpoint


def _is_kafka(cluster: Cluster, component: Component) -> bool:
    return component.spec.kind == "broker" and component.spec.runtime == "kafka"


def _reads_kafka(cluster: Cluster, component: Component) -> bool:
    """A consumer with no broker in the system reads a managed Kafka."""
    brokers = [each for each in component.clients if each.spec.kind == "broker"]
    return component.spec.kind == "consumer" and all(_is_kafka(cluster, each) for each in brokers)


def _topic(endpoint: Endpoint) -> Labels:
    return {"topic": endpoint.name.split()[-1]}


def _group(site: Packaging, consumer: Component) -> Labels:
    topics = [
        endpoint
        for broker in consumer.clients
        for endpoint in broker.endpoints
        if broker.spec.kind == "broker" and any(call.to == consumer.name for call in endpoint.spec.calls)
    ]
    topic = _topic(topics[-1] if topics else consumer.endpoints[0])
    return EXPORTERS.of_service(site, consumer) | {"consumergroup": consumer.name} | topic


_GROUPS = Scraper(_group)


def _offsets(reading: Reading, places: list[int], labels: list[Labels], rates: Any) -> Rows:
    """Unlike a process's counters, they outlast a restart."""
    flows = grid(Flow, len(places), len(reading.ticks))
    array(flows)["rate"], array(flows)["alive"] = rates, True
    totals, present = counted(reading, flows, [(place, row, OK, 0) for row, place in enumerate(places)])
    return Rows([reading.targets[place] for place in places], labels, totals[:, 0], present)


def _consumed(consumers: Reading) -> Rows:
    places = list(range(len(consumers.targets)))
    taken = consumers.by_service(np.add, consumers.frames("groups", "served"))
    return _offsets(consumers, places, [{}] * len(places), taken)


def _topics(brokers: Reading) -> tuple[list[int], list[Endpoint]]:
    """Those that are asked for, and the place of each one's broker."""
    chosen = [
        (place, endpoint)
        for place, target in enumerate(brokers.targets)
        for endpoint in target.component.endpoints
        if allows(brokers.matchers, _topic(endpoint))
    ]
    return [place for place, _ in chosen], [endpoint for _, endpoint in chosen]


def _produced(brokers: Reading) -> Rows:
    places, topics = _topics(brokers)
    rates, errors = (
        brokers.frames("operations", name)[[each.index for each in topics]] for name in ("rate", "error")
    )
    return _offsets(brokers, places, [*map(_topic, topics)], rates * (1.0 - errors))


def _for_each_topic(figure: Callable[[Reading], Any], brokers: Reading) -> Rows:
    (places, topics), whole = _topics(brokers), state(figure)(brokers)
    targets = [brokers.targets[place] for place in places]
    return Rows(targets, [*map(_topic, topics)], whole.values[places], whole.present[places])


def _under_replicated(brokers: Reading) -> Any:
    lagging = brokers.by_service(np.maximum, brokers.frames("groups", "replicas_behind"))
    missing = 1.0 - brokers.service["ready"] / np.maximum(brokers.service["replicas"], 1)
    return np.rint(PARTITIONS * np.maximum(lagging, missing))


def _members(consumers: Reading) -> Any:
    """One that holds partitions and reads none is a member too."""
    unread = consumers.by_service(np.maximum, consumers.frames("groups", "unread_partitions"))
    return consumers.service["ready"] + (np.rint(PARTITIONS * unread) > 0)


def _of_brokers() -> Iterator[Family]:
    own = partial(Family, type="gauge", scraper=EXPORTERS, applies=_is_kafka, look=Look.PARTITIONS)
    yield own("kafka_brokers", help="Brokers that are up.", read=state(of_service("ready")))
    partitions = partial(_for_each_topic, lambda brokers: PARTITIONS)
    yield own("kafka_topic_partitions", help="Partitions of a topic.", read=partitions, look=None)
    name, behind = (
        "kafka_topic_partition_under_replicated_partition",
        partial(_for_each_topic, _under_replicated),
    )
    yield own(name, help="Partitions with a replica that is out of sync.", read=behind)
    yield own(
        "kafka_topic_partition_current_offset", type="counter", help="Messages written.", read=_produced
    )


def _of_groups() -> Iterator[Family]:
    own = partial(Family, type="gauge", scraper=_GROUPS, applies=_reads_kafka, look=Look.LAG)
    yield own(
        "kafka_consumergroup_members", help="Members of a group.", read=state(_members), look=Look.GROUP
    )
    for suffix in ("", "_sum"):
        lag = state(of_service("queued_messages"))
        yield own(f"kafka_consumergroup_lag{suffix}", help="Messages not yet read.", read=lag)
        name = f"kafka_consumergroup_current_offset{suffix}"
        yield own(name, type="counter", help="Messages read.", read=_consumed)


KAFKA_FAMILIES = (*_of_brokers(), *_of_groups())
