"""`kubectl events`."""

from incident_env.kube.api.kinds import EVENT, Kind
from incident_env.kube.api.objects import Object, namespace_of
from incident_env.kube.client import Client
from incident_env.kube.printing.cells import since
from incident_env.kube.printing.cluster import occurrences
from incident_env.shell.kubectl.formats import output_format, print_objects
from incident_env.shell.kubectl.invocation import Failure, Invocation
from incident_env.shell.kubectl.targets import asked_for

EVENTS_FLAGS = "all-namespaces/A for= types= no-headers output/o="


def event_age(event: Object, now: float) -> str:
    first, last, count = occurrences(event)
    return (
        f"{since(last, now)} (x{count} over {since(first, now)})" if count > 1 else since(first or last, now)
    )


def events_about(client: Client, namespace: str, kind: Kind | None = None, name: str = "") -> list[Object]:
    """About one object, or else about any. The latest come last."""
    fields = f"involvedObject.name={name},involvedObject.kind={kind.name}" if kind else ""
    return sorted(client.select(EVENT, namespace, "", fields), key=lambda each: occurrences(each)[1])


def events(run: Invocation) -> None:
    kind, _, name = asked_for(run, [run.text("for")])[0] if run.text("for") else (None, "", "")
    types = {each.lower() for each in run.listed("types")}
    if not types <= {"normal", "warning"}:
        raise Failure("valid --types are Normal or Warning")
    found = events_about(run.client, run.namespace, kind, name)
    if not (found := [each for each in found if not types or each.get("type", "").lower() in types]):
        run.found_nothing("events")
    elif output_format(run)[0]:
        print_objects(run, found, alone=False)
    else:
        spread, now = not run.namespace, run.client.now_unix_s
        rows = [[*[namespace_of(each)] * spread, event_age(each, now), *_said(each)] for each in found]
        run.tabulate(["NAMESPACE"] * spread + ["LAST SEEN", "TYPE", "REASON", "OBJECT", "MESSAGE"], rows)


def _said(event: Object) -> list[str]:
    about = "/".join(event["involvedObject"].get(field, "") for field in ("kind", "name"))
    return [event.get("type", ""), event.get("reason", ""), about, event.get("message", "").strip()]
