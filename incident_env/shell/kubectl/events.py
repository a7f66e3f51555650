"""`kubectl events`."""

from incident_env.kube.kinds.events import EVENTS
from incident_env.shell.kubectl.formats import output_format, print_objects
from incident_env.shell.kubectl.invocation import Failure, Invocation
from incident_env.shell.kubectl.sections import event_age, events_about
from incident_env.shell.kubectl.targets import asked_for

EVENTS_FLAGS = "all-namespaces/A for= types= no-headers output/o="


def events(run: Invocation) -> None:
    visit, spread = run.visit, not run.namespace
    about = asked_for(run, [run.text("for")])[0] if run.text("for") else None
    types = run.text("types", "normal,warning").lower().split(",")
    if not set(types) <= {"normal", "warning"}:
        raise Failure("valid --types are Normal or Warning")
    items = [each for each in events_about(visit, run.namespace, about) if each.source.type.lower() in types]
    if not items:
        run.found_nothing("events")
    elif output_format(run)[0]:
        print_objects(run, [EVENTS.object(visit, item) for item in items], alone=False)
    else:
        rows = []
        for item in items:
            event = item.source
            said = [event.type, event.reason, f"{event.kind.name}/{event.name}", event.message]
            rows.append([*[item.namespace] * spread, event_age(visit, event), *said])
        run.tabulate(["NAMESPACE"] * spread + ["LAST SEEN", "TYPE", "REASON", "OBJECT", "MESSAGE"], rows)
