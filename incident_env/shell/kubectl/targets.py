"""From a command's words to the objects that they name."""

from typing import NamedTuple

from incident_env.kube.api.kinds import KINDS, Kind, kind_called
from incident_env.kube.api.objects import Object, name_of, namespace_of
from incident_env.kube.api.status import ApiError, quoted
from incident_env.kube.client import Client
from incident_env.shell.kubectl.invocation import Failure, Invocation
from incident_env.shell.kubectl.manifests import manifests

SELECTING = "selector/l= field-selector= all all-namespaces/A filename/f="

_ALL = [kind for kind in KINDS if kind.in_all]
_NO_TYPE = 'You must specify the type of resource. Use "kubectl api-resources" for a complete list.'


class Target(NamedTuple):
    kind: Kind
    whole: Object

    @property
    def name(self) -> str:
        return name_of(self.whole)

    @property
    def namespace(self) -> str:
        return namespace_of(self.whole)

    @property
    def address(self) -> "Asked":
        return Asked(self.kind, self.namespace, self.name)

    def __str__(self) -> str:
        return f"{self.kind.singular}/{self.name}"


class Asked(NamedTuple):
    kind: Kind
    namespace: str
    name: str  # empty for all that the selectors match


def kind_named(name: str) -> Kind:
    if not (kind := kind_called(name)):
        raise Failure(f"the server doesn't have a resource type {quoted(name.partition('.')[0])}")
    return kind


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
        return [Asked(each.kind, each.namespace, each.name) for each in manifests(run)]
    if not words:
        raise Failure(_NO_TYPE)
    if any("/" in word for word in words):
        asked = [_kind_and_name(run, word) for word in words]
    else:
        kinds = [
            each for name in words[0].split(",") for each in (_ALL if name == "all" else [kind_named(name)])
        ]
        asked = [_asked(run, kind, name) for kind in kinds for name in words[1:] or [""]]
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
    return _asked(run, kind_named(kind), name)


def _asked(run: Invocation, kind: Kind, name: str) -> Asked:
    return Asked(kind, run.namespace if kind.namespaced else "", name)


def find(client: Client, kind: Kind, namespace: str, name: str) -> Object | None:
    try:
        return client.get(kind, namespace, name)
    except ApiError as error:
        if error.reason != "NotFound":
            raise
        return None


def is_gone(client: Client, target: Target) -> bool:
    """Another object may have taken its name."""
    found = find(client, *target.address)
    return found is None or found["metadata"].get("uid") != target.whole["metadata"].get("uid")


def selected(run: Invocation, kind: Kind, namespace: str, *, for_table: bool = False) -> list[Object]:
    return run.client.select(
        kind, namespace, run.text("selector"), run.text("field-selector"), for_table=for_table
    )


def fetch(run: Invocation, asked: list[Asked], *, for_table: bool = False) -> list[Target]:
    """What is missing is reported, and the rest is found."""
    found: list[Target] = []
    for kind, namespace, name in asked:
        with run.going_on():
            if not name:
                found += [Target(kind, each) for each in selected(run, kind, namespace, for_table=for_table)]
            elif not run.on("ignore-not-found"):
                found.append(Target(kind, run.client.get(kind, namespace, name)))
            elif whole := find(run.client, kind, namespace, name):
                found.append(Target(kind, whole))
    return found


def named(run: Invocation, words: list[str]) -> list[Asked]:
    """For a command that changes them, which a bare type is not enough for."""
    asked = asked_for(run, words)
    if not (asked[0].name or run.on("all") or run.text("selector") or run.text("field-selector")):
        raise Failure("resource(s) were provided, but no name was specified")
    return asked


def targets(run: Invocation, words: list[str]) -> list[Target]:
    return fetch(run, named(run, words))


def one_target(run: Invocation, word: str) -> Target:
    """By TYPE/NAME, or by a pod's name."""
    asked = asked_for(run, [word if "/" in word else f"pods/{word}"])[0]
    return Target(asked.kind, run.client.get(*asked))
