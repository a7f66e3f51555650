"""What all of those commands share. A draft has the empty fields that the real kubectl's has."""

from collections.abc import Iterable
from typing import Any

from incident_env.kube.api.kinds import Kind
from incident_env.kube.api.objects import Object, with_metadata
from incident_env.shell.kubectl.formats import report
from incident_env.shell.kubectl.invocation import Failure, Invocation
from incident_env.shell.kubectl.manifests import with_record


def the_name(run: Invocation) -> str:
    if len(run.words) != 1:
        raise Failure(f"exactly one NAME is required, got {len(run.words)}")
    return run.words[0]


def draft_of(run: Invocation, kind: Kind, name: str, body: Object, **metadata: Any) -> Object:
    namespace = run.text("namespace") if kind.namespaced else ""
    draft = {"apiVersion": kind.api_version, "kind": kind.name} | body
    return with_metadata(draft, **{"name": name, "namespace": namespace} | metadata)


def submit(run: Invocation, kind: Kind, draft: Object, deed: str = "created") -> None:
    draft = with_record(draft) if run.on("save-config") else draft
    made = draft if run.is_drafting else run.client.create(kind, run.namespace * kind.namespaced, draft)
    report(run, kind, made, deed)


def create(run: Invocation, kind: Kind, body: Object, noun: str = "", **metadata: Any) -> None:
    """It has the name that the command gives. With a `noun`, kubectl words a refusal as its own."""
    draft = draft_of(run, kind, the_name(run), body, **metadata)
    with run.going_on(f"failed to create {noun} " if noun else ""):
        submit(run, kind, draft)


def assignments(words: Iterable[str], noun: str) -> dict[str, str]:
    parts = [word.partition("=") for word in words]
    if bad := [key + equals + value for key, equals, value in parts if not (key and equals)]:
        raise Failure(f"invalid {noun} {bad[0]}, expected key=value")
    return {key: value for key, _, value in parts}


def number_or_name(text: str) -> int | str:
    return int(text) if text.isascii() and text.isdecimal() and len(text) < 10 else text


def filled(**fields: Any) -> Object:
    """Those that are not empty."""
    return {field: value for field, value in fields.items() if value}
