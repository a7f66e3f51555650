"""From a command's words to the objects that they name."""

from typing import NamedTuple

from incident_env.kube import reading
from incident_env.kube.api.documents import read_documents
from incident_env.kube.api.status import ApiError, quoted
from incident_env.kube.cluster import Object
from incident_env.kube.kind import Item, Kind
from incident_env.kube.registry import KINDS
from incident_env.shell.kubectl.invocation import Failure, Invocation

SELECTING = "selector/l= field-selector= all all-namespaces/A filename/f="

_ALL = [kind for kind in KINDS if kind.in_all]
_BY_NAME = {
    f"{name}{suffix}": kind
    for kind in reversed(KINDS)
    for name in (kind.plural, kind.name.lower(), *kind.short)
    for suffix in ("", f".{kind.group}", f".{kind.api_version.rpartition('/')[2]}.{kind.group}")
}
_BY_TYPE = {(kind.name, kind.api_version): kind for kind in KINDS}
_NO_TYPE = 'You must specify the type of resource. Use "kubectl api-resources" for a complete list.'


class Target(NamedTuple):
    kind: Kind
    item: Item

    def __str__(self) -> str:
        return f"{self.kind.singular}/{self.item.name}"


class Asked(NamedTuple):
    kind: Kind
    namespace: str
    name: str  # empty for all that the selectors match


def kind_named(name: str) -> Kind:
    if name.lower() not in _BY_NAME:
        raise Failure(f"the server doesn't have a resource type {quoted(name.partition('.')[0])}")
    return _BY_NAME[name.lower()]


def split_pairs(words: list[str]) -> tuple[list[str], dict[str, str | None]]:
    """The words that name objects, and the KEY=VALUE and KEY- that follow them."""
    first = next((place for place, word in enumerate(words) if "=" in word or word.endswith("-")), len(words))
    pairs: dict[str, str | None] = {}
    for word in words[first:]:
        key, equals, value = word.partition("=")
        if not equals and not word.endswith("-"):
            raise Failure(f"all resources must be specified before the changes: {word}")
        pairs[key if equals else key[:-1]] = value if equals else None
    return words[:first], pairs


def asked_for(run: Invocation, words: list[str]) -> list[Asked]:
    if run.text("filename"):
        return [asked for asked, _ in manifests(run)]
    if not words:
        raise Failure(_NO_TYPE)
    if any("/" in word for word in words):
        asked = [_kind_and_name(run, word) for word in words]
    else:
        kinds = [
            each for name in words[0].split(",") for each in (_ALL if name == "all" else [kind_named(name)])
        ]
        asked = [Asked(kind, run.namespace, name) for kind in kinds for name in words[1:] or [""]]
    if asked[0].name and run.text("selector"):
        raise Failure("name cannot be provided when a selector is specified")
    if asked[0].name and asked[0].kind.namespaced and not run.namespace:
        raise Failure("a resource cannot be retrieved by name across all namespaces")
    return list(dict.fromkeys(asked))


def _kind_and_name(run: Invocation, word: str) -> Asked:
    kind, slash, name = word.partition("/")
    if not slash:
        raise Failure(
            "there is no need to specify a resource type as a separate argument when passing arguments in "
            "resource/name form (e.g. 'kubectl get resource/<resource_name>' instead of "
            "'kubectl get resource resource/<resource_name>'"
        )
    if not kind or not name or "/" in name:
        raise Failure("arguments in resource/name form must have a single resource and name")
    return Asked(kind_named(kind), run.namespace, name)


def selected(run: Invocation, kind: Kind, namespace: str) -> list[Item]:
    return reading.select(run.visit, kind, namespace, run.text("selector"), run.text("field-selector"))


def fetch(run: Invocation, asked: list[Asked]) -> list[Target]:
    """What is missing is reported, and the rest is found."""
    found: list[Target] = []
    for kind, namespace, name in asked:
        if name and run.on("ignore-not-found") and not reading.find(run.visit, kind, namespace, name):
            continue
        with run.going_on():
            items = (
                [reading.get(run.visit, kind, namespace, name)] if name else selected(run, kind, namespace)
            )
            found += [Target(kind, item) for item in items]
    return found


def targets(run: Invocation, words: list[str]) -> list[Target]:
    """For a command that changes them, which a bare type is not enough for."""
    asked = asked_for(run, words)
    if not (asked[0].name or run.on("all") or run.text("selector") or run.text("field-selector")):
        raise Failure("resource(s) were provided, but no name was specified")
    return fetch(run, asked)


def manifests(run: Invocation) -> list[tuple[Asked, Object]]:
    """The objects on the standard input. There are no files."""
    if not (path := run.text("filename")):
        raise Failure("must specify one of -f and -k")
    if path != "-":
        raise Failure(f"the path {quoted(path)} does not exist")
    try:
        documents = read_documents(run.stdin)
    except ApiError as error:
        raise Failure(f"error parsing STDIN: {error}") from None
    listed = [
        each["items"] if isinstance(each, dict) and isinstance(each.get("items"), list) else [each]
        for each in documents
    ]
    if not (objects := [(_address(run, each), each) for members in listed for each in members]):
        raise Failure("no objects passed to the command")
    return objects


def _address(run: Invocation, manifest: object) -> Asked:
    if not isinstance(manifest, dict):
        raise Failure('error validating "STDIN": error validating data: invalid object to validate')
    if missing := [f"{field} not set" for field in ("apiVersion", "kind") if not manifest.get(field)]:
        raise Failure(f'error validating "STDIN": error validating data: [{", ".join(missing)}]')
    wanted, version = str(manifest["kind"]), str(manifest["apiVersion"])
    served = "autoscaling/v2" if version == "autoscaling/v1" else version
    if not (kind := _BY_TYPE.get((wanted, served))):
        raise Failure(
            f"resource mapping not found: no matches for kind {quoted(wanted)} in version {quoted(version)}"
        )
    if not isinstance(metadata := manifest.get("metadata"), dict) or not metadata.get("name"):
        raise Failure("resource name may not be empty")
    namespace = str(metadata.get("namespace") or run.namespace or "default")
    if kind.namespaced and run.text("namespace", namespace) != namespace:
        raise Failure(
            f"the namespace from the provided object {quoted(namespace)} does not match the namespace "
            f"{quoted(run.namespace)}. You must pass '--namespace={namespace}' to perform this operation."
        )
    return Asked(kind, namespace, str(metadata["name"]))
