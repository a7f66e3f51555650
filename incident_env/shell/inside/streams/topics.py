"""Kafka's scripts for topics: describing them, and reading the dead letters of their consumers."""

import json
from collections.abc import Iterator

from incident_env.catalog.vocabulary import Look
from incident_env.kube.client import Output
from incident_env.shell.inside.arguments import Failure, Misuse, Options, Unsupported, lines
from incident_env.shell.inside.context import Context, steady
from incident_env.shell.inside.streams.queues import CONNECTING, kafka_at, queues_of, topic_of
from incident_env.views.clients import clients
from incident_env.views.streams import PARTITIONS, dead_letters, partitions
from incident_env.world.scene import Scene
from incident_env.world.system import Component

DEAD = ".DLT"  # after the name of a topic, for that of its dead letters
MOST_LETTERS = 100

_COPIES = 3  # of a partition, if there are that many brokers
_REASONS = {
    "unreadable_per_min": "SerializationException: the record does not fit the reader's schema",
    "failed_per_min": "ListenerExecutionFailedException: the handler failed on each delivery",
}


def _made_by_clients(scene: Scene, broker: Component) -> Iterator[str]:
    for row in clients(scene, broker)["clients"]:
        yield from (f"{row['service']}.{each:05}" for each in range(row["topics"] - row["usual"]["topics"]))


def topics(context: Context, arguments: list[str], stdin: str) -> Output:
    options = Options(arguments, f"{CONNECTING} list describe topic= under-replicated-partitions")
    if not options.has("list", "describe"):
        raise Unsupported("that", "--list or --describe")
    scene, broker = context.cluster.scene, kafka_at(context, options)
    made = list(_made_by_clients(scene, broker)) if broker else []
    if options.has("list"):
        read = [
            each.topic + end for each in queues_of(context.cluster, broker).values() for end in ("", DEAD)
        ]
        if broker:
            context.show(Look.CLIENTS, broker)
            read += map(topic_of, broker.endpoints)
        return Output(lines(sorted({"__consumer_offsets", *read, *made})))
    if not broker:
        raise Failure("TopicAuthorizationException: the provider alone may describe its topics")
    context.show(Look.PARTITIONS, broker)
    rows, name = partitions(scene, broker)["topics"], options.text("topic")
    if not (chosen := [row for row in rows if name in ("", row["topic"])]):
        raise Unsupported(f"describing '{name}'", ", ".join(row["topic"] for row in rows))
    only_behind = options.has("under-replicated-partitions")
    said = [
        line
        for row in chosen
        for line in _described(row["topic"], row["under_replicated"], broker.spec.replicas, only_behind)
    ]
    others = f"{len(made)} topics that clients have made are not described: see --list\n"
    return Output(lines(said), others * bool(made and not name))


def _described(topic: str, behind: int, brokers: int, only_behind: bool) -> Iterator[str]:
    copies = min(_COPIES, brokers)
    if not only_behind:
        yield f"Topic: {topic}\tPartitionCount: {PARTITIONS}\tReplicationFactor: {copies}\tConfigs:"
    for partition in range(behind if only_behind else PARTITIONS):
        replicas = [str((partition + each) % brokers) for each in range(copies)]
        in_sync = replicas[:1] if partition < behind else replicas
        yield (
            f"\tTopic: {topic}\tPartition: {partition}\tLeader: {replicas[0]}"
            f"\tReplicas: {','.join(replicas)}\tIsr: {','.join(in_sync)}"
        )


def console_consumer(context: Context, arguments: list[str], stdin: str) -> Output:
    """It gives the dead letters of the last minute, or a fair sample of them."""
    options = Options(arguments, f"{CONNECTING} topic= from-beginning max-messages= timeout-ms= property=")
    queues, topic = queues_of(context.cluster, kafka_at(context, options)).values(), options.text("topic")
    if not topic:
        raise Failure('Missing required argument "[topic]"')
    if not (consumers := [each.consumer for each in queues if each.topic + DEAD == topic]):
        raise Unsupported(f"reading '{topic}'", f"a topic of dead letters, whose name ends in {DEAD}")
    if (most := int(options.number("max-messages", MOST_LETTERS))) < 1:
        raise Misuse("--max-messages must be at least 1")
    letters: list[tuple[float, dict[str, object]]] = []
    for consumer in consumers:
        context.show(Look.DEAD_LETTERS, consumer)
        for row in dead_letters(context.cluster.scene, consumer)["producers"]:
            about = {
                "group": consumer.name,
                "producer": row["service"],
                "schemaVersion": row["schema_version"],
            }
            for field, error in _REASONS.items():
                turns = range(min(row[field], MOST_LETTERS))
                letters += [((turn + 0.5) / row[field], about | {"error": error}) for turn in turns]
    letters.sort(key=lambda each: each[0])
    said = [
        json.dumps({"key": f"{steady(2**32, topic, place, context.cluster.now_s):08x}", **letter})
        for place, (_, letter) in enumerate(letters[: min(most, MOST_LETTERS)])
    ]
    return Output(lines(said), f"Processed a total of {len(said)} messages\n")
