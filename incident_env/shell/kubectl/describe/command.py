"""Which objects are described, by what, and with which events."""

import re

from incident_env.kube.api import kinds
from incident_env.kube.api.objects import Object, name_of, namespace_of
from incident_env.kube.api.status import ApiError
from incident_env.kube.client import Client
from incident_env.kube.printing.cells import NONE
from incident_env.kube.printing.cluster import reporter
from incident_env.shell.kubectl.columns import aligned
from incident_env.shell.kubectl.describe import access, limits, network, nodes, pods, storage, workloads
from incident_env.shell.kubectl.describe.lines import Lines, marks, plain
from incident_env.shell.kubectl.events import event_age, events_about
from incident_env.shell.kubectl.invocation import Invocation
from incident_env.shell.kubectl.targets import Asked, Target, asked_for, fetch, find

DESCRIBE_FLAGS = "selector/l= all-namespaces/A filename/f= show-events chunk-size="

_DESCRIBERS = {
    kind: describer
    for module in (access, limits, network, nodes, pods, storage, workloads)
    for kind, describer in module.DESCRIBERS.items()
}
_EVENTLESS = {
    *(kinds.SECRET, kinds.NAMESPACE, kinds.QUOTA, kinds.LIMIT_RANGE, kinds.NETWORK_POLICY),
    *(kinds.ROLE, kinds.CLUSTER_ROLE, kinds.ROLE_BINDING, kinds.CLUSTER_ROLE_BINDING),
}
_SAID_ALREADY = ("name", "namespace", "labels", "annotations", "managedFields")
_WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|-+")


def describe(run: Invocation) -> None:
    found = [(target, asked.name) for asked in asked_for(run, run.words) for target in _found(run, asked)]
    for place, (target, name) in enumerate(found):
        with run.going_on():
            lines = [*_DESCRIBERS.get(target.kind, _any)(run.client, target.whole)]
            if target.kind not in _EVENTLESS and run.on("show-events", usual=True):
                lines += _events(run.client, target)
            text = aligned("\n".join(lines))
            run.say("\n\n" * bool(place) + text if name in ("", target.name) else f"{text}\n")
    if not found and not run.status:
        run.found_nothing()


def _found(run: Invocation, asked: Asked) -> list[Target]:
    """A name that no object has may begin the names of several."""
    kind, namespace, name = asked
    if not name:
        return fetch(run, [asked])
    if whole := find(run.client, *asked):
        return [Target(kind, whole)]
    names = map(name_of, run.client.dry().select(kind, namespace))  # Those that are not shown are no look.
    return fetch(run, [Asked(kind, namespace, each) for each in names if each.startswith(name)] or [asked])


def _events(client: Client, target: Target) -> list[str]:
    try:
        found = events_about(client, target.namespace, target.kind, target.name)
    except ApiError:
        return []
    # An earlier object of the same name had another uid. A kubelet gives a node's name in place of one.
    own = (target.whole["metadata"].get("uid"), target.name, None)
    rows = [
        f"  {each.get('type', '')}\t{each.get('reason', '')}\t{event_age(each, client.now_unix_s)}"
        f"\t{reporter(each)}\t{each.get('message', '').strip()}"
        for each in found
        if each["involvedObject"].get("uid") in own
    ]
    heading = "Events:\n  Type\tReason\tAge\tFrom\tMessage\n  ----\t------\t----\t----\t-------"
    return [heading, *rows] if rows else [f"Events:\t{NONE}"]


def _any(client: Client, whole: Object) -> Lines:
    yield f"Name:\t{name_of(whole)}\nNamespace:\t{namespace_of(whole)}"
    yield from marks(whole)
    metadata = {key: value for key, value in whole["metadata"].items() if key not in _SAID_ALREADY}
    yield from _fields(whole | {"metadata": metadata}, "")


def _fields(part: Object, indent: str) -> Lines:
    for key, value in sorted(part.items()):
        if not isinstance(value, dict | list):
            yield f"{indent}{_title(key)}:\t{plain(value)}"
            continue
        yield f"{indent}{_title(key)}:"
        for each in value if isinstance(value, list) else [value]:
            yield from (
                _fields(each, f"{indent}  ") if isinstance(each, dict) else [f"{indent}  {plain(each)}"]
            )


def _title(key: str) -> str:
    if not key.replace("-", "").isalpha():
        return key
    return " ".join(
        word.upper() if word.upper() in ("API", "URL", "UID") else word[0].upper() + word[1:]
        for word in _WORDS.findall(key)
    )
