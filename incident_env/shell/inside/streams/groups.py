"""Kafka's scripts for consumer groups: reading them, moving their offsets and removing their members."""

from typing import NamedTuple

from incident_env.catalog.conditions import Condition
from incident_env.catalog.vocabulary import Look, Spec
from incident_env.kube.client import Output
from incident_env.kube.cluster import Cluster, Disturbance
from incident_env.kube.state.software import Offset
from incident_env.shell.inside.arguments import Failure, Misuse, Options, Unsupported, columns, lines, number
from incident_env.shell.inside.context import Context, steady
from incident_env.shell.inside.stores.totals import total
from incident_env.shell.inside.streams.queues import CONNECTING, Queue, kafka_at, queues_of, skip
from incident_env.views import streams
from incident_env.views.streams import PARTITIONS

_FLAGS = (
    f"{CONNECTING} list describe offsets members state verbose group= all-groups topic= all-topics "
    "reset-offsets shift-by= to-offset= to-latest execute dry-run"
)
_MOVES = ("shift-by", "to-offset", "to-latest")
_STUCK_SHARE = 0.5  # of a consumer's time, from which one message is what holds it up
_SILENT_S = 10  # A member that has not polled for this long reads none of its partitions.

_Row = list[object]


class _Member(NamedTuple):
    id: str
    host: str
    client: str
    partitions: list[int]
    is_silent: bool


class _Group(NamedTuple):
    queue: Queue
    state: str
    members: list[_Member]
    offsets: list[int]  # by partition
    lags: list[int]


def _group(cluster: Cluster, queue: Queue) -> _Group:
    scene, consumer = cluster.scene, queue.consumer
    seen, free = streams.group(scene, consumer), list(range(PARTITIONS))
    addresses = {run.key[1]: run.address for run in cluster.seated(consumer)}
    members = []
    for row in seen["members"]:
        name, own, free = row["member"], free[: row["partitions"]], free[row["partitions"] :]
        host = addresses.get(name, f"10.100.{steady(250, name)}.{2 + steady(250, name, 1)}")
        is_silent = name not in addresses or row["last_poll_s"] > _SILENT_S
        members.append(_Member(f"{name}-{steady(2**32, name):08x}", f"/{host}", name, own, is_silent))
    head = steady(PARTITIONS, consumer.name)  # the partition on which it may be stuck
    is_stuck = any(
        each.conditions >> Condition.STUCK_MESSAGE & 1 and each.shares[Condition.STUCK_MESSAGE] > _STUCK_SHARE
        for each in scene.group_frames(consumer, scene.tick)
    )
    is_stuck |= bool(cluster.offsets.get(consumer.index, Offset()).poison)
    unread = [partition for each in members if each.is_silent for partition in each.partitions]
    lags = _dealt(max(queue.lag, is_stuck), [head] if is_stuck else unread or list(range(PARTITIONS)))
    taken = total(scene, consumer, lambda frames: frames["served"])
    taken += cluster.offsets.get(consumer.index, Offset()).skipped
    # Dealt from its place on, a skip shows at the partition that was stuck.
    offsets = _dealt(taken, [(head + turn) % PARTITIONS for turn in range(PARTITIONS)])
    offsets = [each + 4_000_000 + steady(90_000, queue.topic, place) for place, each in enumerate(offsets)]
    return _Group(queue, seen["state"], members, offsets, lags)


def _dealt(count: int, among: list[int]) -> list[int]:
    shares = {partition: len(range(turn, count, len(among))) for turn, partition in enumerate(among)}
    return [shares.get(partition, 0) for partition in range(PARTITIONS)]


def _named(queues: dict[str, Queue], name: str) -> Queue:
    if name not in queues:
        raise Failure(f"Error: Consumer group '{name}' does not exist.")
    return queues[name]


def consumer_groups(context: Context, arguments: list[str], stdin: str) -> Output:
    options, cluster = Options(arguments, _FLAGS), context.cluster
    queues = queues_of(cluster, kafka_at(context, options))
    if options.has("list") and not options.has("state"):
        return Output(lines(sorted(queues)))
    is_of_all = options.has("all-groups", "list")
    names = sorted(queues) if is_of_all else list(dict.fromkeys(options.every("group")))
    if not (names and options.has("describe", "reset-offsets", "list")):
        raise Misuse("give --list, or --describe or --reset-offsets with --group or --all-groups")
    groups = [_group(cluster, _named(queues, each)) for each in names]
    if options.has("reset-offsets"):
        return _reset(cluster, groups, options)
    for each in groups:
        context.show(Look.GROUP if options.has("state", "members") else Look.LAG, each.queue.consumer)
    if options.has("state"):
        rows = _states(groups, f"{options.text('bootstrap-server')} (0)")
    else:
        rows = (
            _members(groups, verbose=options.has("verbose")) if options.has("members") else _offsets(groups)
        )
    said = [f"Consumer group '{each.queue.consumer.name}' has no active members." for each in groups]
    empty = [text for text, each in zip(said, groups, strict=True) if not each.members]
    return Output(f"\n{columns(rows, '  ')}", lines(empty))


def _offsets(groups: list[_Group]) -> list[_Row]:
    heading = "GROUP TOPIC PARTITION CURRENT-OFFSET LOG-END-OFFSET LAG CONSUMER-ID HOST CLIENT-ID"
    rows: list[_Row] = [[*heading.split()]]
    for (consumer, topic, _), _, members, offsets, lags in groups:
        owners = {partition: each[:3] for each in members for partition in each.partitions}
        rows += [
            [consumer.name, topic, partition, offset, offset + lag, lag, *owners.get(partition, "---")]
            for partition, (offset, lag) in enumerate(zip(offsets, lags, strict=True))
        ]
    return rows


def _members(groups: list[_Group], *, verbose: bool) -> list[_Row]:
    rows: list[_Row] = [["GROUP", "CONSUMER-ID", "HOST", "CLIENT-ID", "#PARTITIONS", "ASSIGNMENT"]]
    for (consumer, topic, _), _, members, _, _ in groups:
        for each in members:
            assignment = f"{topic}({','.join(map(str, each.partitions))})"
            rows.append([consumer.name, *each[:3], len(each.partitions), assignment])
    return rows if verbose else [row[:-1] for row in rows]


def _states(groups: list[_Group], coordinator: str) -> list[_Row]:
    heading: _Row = ["GROUP", "COORDINATOR (ID)", "ASSIGNMENT-STRATEGY", "STATE", "#MEMBERS"]
    return [heading] + [
        [each.queue.consumer.name, coordinator, "range", each.state, len(each.members)] for each in groups
    ]


def _reset(cluster: Cluster, groups: list[_Group], options: Options) -> Output:
    """As in Kafka, no offset is moved past the end of its partition."""
    if sum(map(options.has, _MOVES)) != 1 or not options.has("topic", "all-topics"):
        raise Misuse("give --topic or --all-topics, and one of --shift-by, --to-offset and --to-latest")
    topic, _, listed = options.text("topic").partition(":")
    partitions = sorted({int(number(each)) for each in listed.split(",")}) if listed else range(PARTITIONS)
    rows: list[_Row] = [["GROUP", "TOPIC", "PARTITION", "NEW-OFFSET"]]
    skips = []
    for queue, _, _, offsets, lags in groups:
        if topic not in ("", queue.topic) or partitions[-1] >= PARTITIONS:
            raise Failure(f"Error: Consumer group '{queue.consumer.name}' has no offsets for that partition.")
        counts = {each: min(_shift(options, offsets[each], lags[each]), lags[each]) for each in partitions}
        rows += [[queue.consumer.name, queue.topic, each, offsets[each] + counts[each]] for each in counts]
        skips.append((queue, sum(counts.values())))
    for queue, count in skips if options.has("execute") else ():
        if count:
            skip(cluster, queue, count)
    warning = "WARN: No action will be performed as the --execute option is missing.\n"
    return Output(f"\n{columns(rows, '  ')}", warning * (not options.has("execute", "dry-run")))


def _shift(options: Options, offset: int, lag: int) -> int:
    if not options.text("shift-by").startswith("-"):
        count = options.number("to-offset", offset + options.number("shift-by", lag)) - offset
        if count >= 0:
            return int(count)
    raise Unsupported("moving a group back", "--shift-by, or --topic TOPIC:PARTITION with a later offset")


def application_reset(context: Context, arguments: list[str], stdin: str) -> Output:
    """Of Kafka's scripts, only this one removes a group's members. Those that are alive join again."""
    options = Options(arguments, f"{CONNECTING} application-id= force dry-run")
    queue = _named(queues_of(context.cluster, kafka_at(context, options)), options.text("application-id"))
    members = [each.id for each in _group(context.cluster, queue).members]
    if members and not options.has("force"):
        raise Failure(
            f"ERROR: Consumer group '{queue.consumer.name}' is still active and has following members: "
            f"[{', '.join(members)}]. Use --force to remove them."
        )
    if not options.has("dry-run"):
        context.cluster.disturbances.append(Disturbance(queue.consumer, Spec.MEMBERS))
    return Output(f"Force deleting all active members in the group: {queue.consumer.name}\nDone.\n")
