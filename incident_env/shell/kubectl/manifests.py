"""The objects in the files that `-f` names."""

from typing import NamedTuple

from incident_env.kube.api.conversion import autoscaler_from_v1
from incident_env.kube.api.documents import read_documents
from incident_env.kube.api.kinds import AUTOSCALER, BY_NAME, Kind
from incident_env.kube.api.objects import Object, dig
from incident_env.kube.api.patches import merged
from incident_env.kube.api.status import ApiError, quoted
from incident_env.shell.kubectl.files import file_text
from incident_env.shell.kubectl.formats import json_text
from incident_env.shell.kubectl.invocation import Failure, Invocation

LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"


class Manifest(NamedTuple):
    kind: Kind
    namespace: str
    name: str
    whole: Object
    source: str  # its file, as errors name it


def manifests(run: Invocation, *, named: bool = True) -> list[Manifest]:
    """Unless they must be `named`, they may ask the server to make up a name."""
    if not (paths := run.listed("filename")):
        raise Failure("must specify one of -f and -k")
    found = []
    for path in paths:
        source = "STDIN" if path == "-" else path
        try:
            documents = read_documents(file_text(run, path))
        except ApiError as error:
            raise Failure(f"error parsing {source}: {error}") from None
        for each in documents:
            members = each["items"] if isinstance(dig(each, "items"), list) else [each]
            found += [_manifest(run, member, source, named) for member in members]
    if not found:
        raise Failure("no objects passed to the command")
    return found


def _manifest(run: Invocation, whole: object, source: str, named: bool) -> Manifest:
    invalid = f"error validating {quoted(source)}: error validating data"
    if not isinstance(whole, dict):
        raise Failure(f"{invalid}: invalid object to validate")
    if missing := [f"{field} not set" for field in ("apiVersion", "kind") if not whole.get(field)]:
        raise Failure(f"{invalid}: [{', '.join(missing)}]")
    whole, name = in_served_version(whole), str(dig(whole, "metadata", "name") or "")
    if not (kind := BY_NAME.get(str(whole["kind"]))) or kind.api_version != whole["apiVersion"]:
        unknown = f"no matches for kind {quoted(whole['kind'])} in version {quoted(whole['apiVersion'])}"
        raise Failure(f"resource mapping not found for name: {quoted(name)} from {quoted(source)}: {unknown}")
    if not name and (named or not dig(whole, "metadata", "generateName")):
        raise Failure("resource name may not be empty")
    if not kind.namespaced:
        return Manifest(kind, "", name, merged(whole, {"metadata": {"namespace": None}}), source)
    namespace = str(whole["metadata"].get("namespace") or run.namespace or "default")
    if run.text("namespace", namespace) != namespace:
        raise Failure(
            f"the namespace from the provided object {quoted(namespace)} does not match the namespace "
            f"{quoted(run.namespace)}. You must pass '--namespace={namespace}' to perform this operation."
        )
    return Manifest(kind, namespace, name, merged(whole, {"metadata": {"namespace": namespace}}), source)


def in_served_version(whole: Object) -> Object:
    if (whole.get("kind"), whole.get("apiVersion")) != (AUTOSCALER.name, "autoscaling/v1"):
        return whole
    whole = whole | {"apiVersion": AUTOSCALER.api_version}
    return autoscaler_from_v1(whole) if isinstance(whole.get("spec"), dict) else whole


def with_record(whole: Object) -> Object:
    """With the annotation from which a later `apply` learns what this one stated."""
    stated = merged(whole, {"metadata": {"annotations": {LAST_APPLIED: None}}})
    recorded: Object = merged(stated, {"metadata": {"annotations": {LAST_APPLIED: f"{json_text(stated)}\n"}}})
    return recorded
