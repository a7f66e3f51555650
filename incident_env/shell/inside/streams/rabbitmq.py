"""`rabbitmqctl`."""

from incident_env.catalog.vocabulary import Look
from incident_env.kube.client import Output
from incident_env.shell.inside.arguments import Failure, Options, Unsupported, lines
from incident_env.shell.inside.context import Context
from incident_env.shell.inside.stores.login import Target, Unreachable, reach
from incident_env.shell.inside.streams.queues import queues_of, skip
from incident_env.telemetry.vitals import vitals

_FIELDS = ("name", "messages", "messages_ready", "messages_unacknowledged", "consumers")


def rabbitmqctl(context: Context, arguments: list[str], stdin: str) -> Output:
    options, scene = Options(arguments, "quiet/q silent/s vhost/p="), context.cluster.scene
    command, *words = options.words or [""]
    try:
        queues = queues_of(context.cluster, reach(context, "rabbitmq", Target())[0])
    except Unreachable:
        raise Failure("Error: unable to perform an operation on node 'rabbit@localhost'.", 69) from None
    if command == "purge_queue" and len(words) == 1:
        if not (queue := queues.get(words[0])):
            raise Failure(f"Error: not_found: no queue '{words[0]}' in vhost '/'", 69)
        skip(context.cluster, queue, max(queue.lag, 1))
        return Output(f"Purging queue '{words[0]}' in vhost '/' ...\n")
    fields = words or ["name", "messages"]
    if command != "list_queues" or not set(fields) <= set(_FIELDS):
        raise Unsupported("that", f"purge_queue NAME, or list_queues with {', '.join(_FIELDS)}")
    said = ["Listing queues for vhost / ..."] * (not options.has("quiet", "silent"))
    said += ["\t".join(fields)] * (not options.has("silent"))
    for name, (consumer, _, lag) in queues.items():
        context.show(Look.LAG, consumer)
        row = dict(zip(_FIELDS, (name, lag, lag, 0, vitals(scene, consumer, scene.tick).ready), strict=True))
        said.append("\t".join(str(row[field]) for field in fields))
    return Output(lines(said))
