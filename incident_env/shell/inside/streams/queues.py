"""A broker's queues. A consumer group, or a queue, is named as the service that reads it."""

from typing import NamedTuple

from incident_env.kube.cluster import Cluster
from incident_env.kube.site.controls import MANAGED_KAFKA, reads_managed_kafka
from incident_env.kube.software.state import set_offset
from incident_env.kube.state.software import Offset
from incident_env.shell.inside.arguments import Failure, Options, port_in
from incident_env.shell.inside.context import Context
from incident_env.shell.inside.stores.login import Target, Unreachable, reach
from incident_env.world.system import Component, Endpoint

CONNECTING = "bootstrap-server= command-config= timeout="  # the flags that all of Kafka's scripts have


class Queue(NamedTuple):
    consumer: Component
    topic: str
    lag: int


def topic_of(endpoint: Endpoint) -> str:
    return endpoint.name.rpartition(" ")[2]


def queues_of(cluster: Cluster, broker: Component | None) -> dict[str, Queue]:
    """With no broker, those of the managed Kafka."""
    system = cluster.scene.system
    if broker:
        read = [(consumer, topic) for topic in broker.endpoints for consumer in system.readers(topic)]
    else:
        read = [(each, each.endpoints[0]) for each in system.by_index if reads_managed_kafka(each)]
    return {
        consumer.name: Queue(consumer, topic_of(topic), round(cluster.physics.backlog(consumer.index)))
        for consumer, topic in read
    }


def skip(cluster: Cluster, queue: Queue, count: int) -> None:
    """Past some messages, the first of which may be one that the consumer cannot process."""
    skipped = cluster.offsets.get(queue.consumer.index, Offset()).skipped
    set_offset(cluster, queue.consumer, Offset(skipped + count))
    if count >= queue.lag:
        cluster.physics.drop_backlog(queue.consumer.index)


def kafka_at(context: Context, options: Options) -> Component | None:
    """The broker, or None for the managed Kafka."""
    if not (address := options.text("bootstrap-server").partition(",")[0]):
        raise Failure('Missing required argument "[bootstrap-server]"')
    if address == MANAGED_KAFKA and not context.cluster.ingress:
        return None
    host, _, port = address.partition(":")
    try:
        return reach(context, "kafka", Target(host, port_in(port)))[0]
    except Unreachable as why:
        raise Failure(
            f"Error: Connection to node -1 ({host}:{port}) could not be established: {why}"
        ) from None
