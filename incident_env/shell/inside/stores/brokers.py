"""Kafka's scripts and `rabbitmqctl`. A consumer group, or a queue, is named as the service that reads it."""

from typing import NamedTuple

from incident_env.kube.client import Output
from incident_env.kube.cluster import Cluster
from incident_env.kube.software.state import set_offset
from incident_env.kube.state.software import Offset
from incident_env.shell.inside.arguments import (
    Failure,
    Misuse,
    Options,
    Unsupported,
    columns,
    lines,
    number,
    port_in,
)
from incident_env.shell.inside.context import Context
from incident_env.shell.inside.stores.login import Target, Unreachable, reach
from incident_env.world.pods import CLUSTER_FOUNDED_S
from incident_env.world.system import Component, Endpoint

_GROUP_FLAGS = (
    "bootstrap-server= list describe offsets group= all-groups topic= all-topics timeout= "
    "reset-offsets shift-by= to-offset= to-latest execute dry-run"
)
_MOVES = ("shift-by", "to-offset", "to-latest")


class _Group(NamedTuple):
    consumer: Component
    topic: str
    offset: int
    lag: int
    members: list[str]  # their addresses


def _topic(endpoint: Endpoint) -> str:
    return endpoint.name.rpartition(" ")[2]


def _groups(cluster: Cluster, broker: Component) -> dict[str, _Group]:
    groups = {}
    for endpoint in broker.endpoints:
        for consumer in cluster.scene.system.readers(endpoint):
            index, rate = consumer.index, cluster.scene.operation(0, endpoint.index).rate
            lag, held = round(cluster.physics.backlog(index)), cluster.pulls.get((Offset, index))
            # The log grows at its usual rate, and a consumer that is stuck stays where it was.
            written = int(rate * ((held[0].since_s if held else cluster.now_s) - CLUSTER_FOUNDED_S))
            runs = (cluster.runs[key] for key in cluster.seats.get(index, {}).values())
            members = [run.address for run in runs if run.application and run.application.listening]
            groups[consumer.name] = _Group(
                consumer, _topic(endpoint), written - lag * (not held), lag, members
            )
    return groups


def _move(cluster: Cluster, group: _Group, count: int) -> None:
    """Past some messages, the first of which may be one that the consumer cannot process."""
    skipped = cluster.offsets.get(group.consumer.index, Offset()).skipped
    set_offset(cluster, group.consumer, Offset(skipped + count))
    if count >= group.lag:
        cluster.physics.drop_backlog(group.consumer.index)


def _kafka(context: Context, options: Options) -> Component:
    if not options.has("bootstrap-server"):
        raise Failure('Missing required argument "[bootstrap-server]"')
    host, _, port = options.text("bootstrap-server").partition(",")[0].partition(":")
    try:
        return reach(context, "kafka", Target(host, port_in(port)))[0]
    except Unreachable as why:
        raise Failure(
            f"Error: Connection to node -1 ({host}:{port}) could not be established: {why}"
        ) from None


def topics(context: Context, arguments: list[str], stdin: str) -> Output:
    options = Options(arguments, "bootstrap-server= list")
    if not options.has("list"):
        raise Unsupported("anything but --list")
    return Output(lines(sorted({"__consumer_offsets", *map(_topic, _kafka(context, options).endpoints)})))


def consumer_groups(context: Context, arguments: list[str], stdin: str) -> Output:
    options = Options(arguments, _GROUP_FLAGS)
    groups = _groups(context.cluster, _kafka(context, options))
    if options.has("list"):
        return Output(lines(sorted(groups)))
    names = sorted(groups) if options.has("all-groups") else list(dict.fromkeys(options.every("group")))
    if not (names and options.has("describe", "reset-offsets")):
        raise Misuse("give --list, or --describe or --reset-offsets with --group or --all-groups")
    if unknown := [each for each in names if each not in groups]:
        raise Failure(f"Error: Consumer group '{unknown[0]}' does not exist.")
    chosen = [groups[each] for each in names]
    return _reset(context.cluster, chosen, options) if options.has("reset-offsets") else _described(chosen)


def _described(groups: list[_Group]) -> Output:
    rows: list[list[object]] = [
        ["GROUP", "TOPIC", "PARTITION", "CURRENT-OFFSET", "LOG-END-OFFSET", "LAG", "CONSUMER-ID", "HOST"]
    ]
    for consumer, topic, offset, lag, members in groups:
        member = [f"consumer-{consumer.name}-1", f"/{members[0]}"] if members else ["-", "-"]
        rows.append([consumer.name, topic, 0, offset, offset + lag, lag, *member])
    idle = [
        f"Consumer group '{each.consumer.name}' has no active members." for each in groups if not each.members
    ]
    return Output(f"\n{columns(rows, '  ')}", lines(idle))


def _reset(cluster: Cluster, groups: list[_Group], options: Options) -> Output:
    if sum(map(options.has, _MOVES)) != 1 or not options.has("topic", "all-topics"):
        raise Misuse("give --topic or --all-topics, and one of --shift-by, --to-offset and --to-latest")
    if options.text("shift-by").startswith("-"):
        raise Unsupported("moving a group back")
    topic, counts = options.text("topic").removesuffix(":0"), []
    for group in groups:
        if topic not in ("", group.topic):
            raise Failure(f"Error: Consumer group '{group.consumer.name}' has no offsets for '{topic}'.")
        count = options.number("shift-by", max(group.lag, 1))
        if (
            count := number(options.text("to-offset")) - group.offset if options.has("to-offset") else count
        ) < 0:
            raise Unsupported("moving a group back")
        counts.append(int(min(count, max(group.lag, 1))))
    rows: list[list[object]] = [["GROUP", "TOPIC", "PARTITION", "NEW-OFFSET"]]
    for group, count in zip(groups, counts, strict=True):
        rows.append([group.consumer.name, group.topic, 0, group.offset + count])
        if count and options.has("execute"):
            _move(cluster, group, count)
    warning = "WARN: No action will be performed as the --execute option is missing.\n"
    return Output(f"\n{columns(rows, '  ')}", warning * (not options.has("execute", "dry-run")))


def rabbitmqctl(context: Context, arguments: list[str], stdin: str) -> Output:
    options = Options(arguments, "quiet/q silent/s vhost/p=")
    command, *words = options.words or [""]
    try:
        groups = _groups(context.cluster, reach(context, "rabbitmq", Target())[0])
    except Unreachable:
        raise Failure("Error: unable to perform an operation on node 'rabbit@localhost'.", 69) from None
    if command == "purge_queue" and len(words) == 1:
        if not (group := groups.get(words[0])):
            raise Failure(f"Error: not_found: no queue '{words[0]}' in vhost '/'", 69)
        _move(context.cluster, group, max(group.lag, 1))
        return Output(f"Purging queue '{words[0]}' in vhost '/' ...\n")
    fields = words or ["name", "messages"]
    known = ("name", "messages", "messages_ready", "messages_unacknowledged", "consumers")
    if command != "list_queues" or not set(fields) <= set(known):
        raise Unsupported("that", f"purge_queue NAME, or list_queues with {', '.join(known)}")
    queues = [
        dict(zip(known, (name, each.lag, each.lag, 0, len(each.members)), strict=True))
        for name, each in groups.items()
    ]
    heading = ["Listing queues for vhost / ..."] * (not options.has("quiet", "silent"))
    heading += ["\t".join(fields)] * (not options.has("silent"))
    return Output(lines([*heading, *("\t".join(str(each[field]) for field in fields) for each in queues)]))
