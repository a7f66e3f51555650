"""`kubectl events`."""

from incident_env.kube import reading
from incident_env.kube.kinds.events import EVENTS
from incident_env.shell.kubectl.columns import table
from incident_env.shell.kubectl.formats import output_format, print_objects
from incident_env.shell.kubectl.invocation import Failure, Invocation
from incident_env.shell.kubectl.sections import event_age
from incident_env.shell.kubectl.targets import asked_for

EVENTS_FLAGS = "all-namespaces/A for= types= no-headers output/o="


def events(run: Invocation) -> None:
    visit, fields, spread = run.visit, "", not run.namespace
    if about := run.text("for"):
        kind, _, name = asked_for(run, [about])[0]
        fields = f"involvedObject.name={name},involvedObject.kind={kind.name}"
    types = run.text("types", "normal,warning").lower().split(",")
    if not set(types) <= {"normal", "warning"}:
        raise Failure("valid --types are Normal or Warning")
    items = [
        each
        for each in reading.select(visit, EVENTS, run.namespace, "", fields)
        if each.source.type.lower() in types
    ]
    items.sort(key=lambda item: int(item.source.last_s // 1))
    if not items:
        run.found_nothing("events")
    elif output_format(run)[0]:
        print_objects(run, [EVENTS.object(visit, item) for item in items], alone=False)
    else:
        rows = [["NAMESPACE"] * spread + ["LAST SEEN", "TYPE", "REASON", "OBJECT", "MESSAGE"]]
        for item in items:
            event = item.source
            said = [event.type, event.reason, f"{event.kind.name}/{event.name}", event.message]
            rows.append([*[item.namespace] * spread, event_age(visit, event), *said])
        run.write(table(rows[run.on("no-headers") :]))
