"""`kubectl explain`."""

from collections.abc import Iterator
from textwrap import wrap

from incident_env.backends.kubernetes.openapi import LEAVES, SCALARS, description_of
from incident_env.kube.api.kinds import kind_called
from incident_env.kube.api.shapes import Field, field_at, fields_of
from incident_env.kube.api.status import quoted
from incident_env.shell.kubectl.invocation import Failure, Invocation

_LISTED_CHOICES = 4


def explain(run: Invocation) -> None:
    if len(run.words) != 1:
        raise Failure(
            "We accept only this format: explain RESOURCE"
            if run.words
            else 'You must specify the type of resource to explain. Use "kubectl api-resources" for a '
            "complete list of supported resources."
        )
    word, *path = run.words[0].rstrip(".").split(".")
    kind = kind_called(word)
    if not kind or not field_at(kind, "") or run.text("api-version", kind.api_version) != kind.api_version:
        raise Failure(f"the server doesn't have a resource type {quoted(word)}")
    run.write(f"GROUP:      {kind.group}\n" * bool(kind.group))
    run.write(f"KIND:       {kind.name}\nVERSION:    {kind.api_version.rpartition('/')[2]}\n\n")
    owner, field = field_at(kind, ".".join(path[:-1])), field_at(kind, ".".join(path))
    if not (owner and field):
        raise Failure(f"field {quoted(path[-1])} does not exist")
    texts = [description_of(field.member)]
    if path:
        choices = "".join(f"\n    {each or quoted('')}" for each in field.choices)
        run.write(f"FIELD: {path[-1]} <{_type_of(field)}>\n{'ENUM:' * bool(choices)}{choices}\n\n")
        texts.insert(0, description_of(owner.member, path[-1]))
    text = "".join(f"{each}\n" for each in texts if each) or "<empty>"
    run.say("DESCRIPTION:\n" + "\n".join(_wrapped(text, 76, 4)))
    if fields := [*_fields(field.member, 1, recursive=run.on("recursive"))]:
        run.say("\n".join(["FIELDS:", *fields]))
    run.say("")


def _fields(struct: str, level: int, *, recursive: bool) -> Iterator[str]:
    for name, field in sorted(fields_of(struct).items()):
        yield f"{'  ' * level}{name}\t<{_type_of(field)}>{' -required-' * field.required}"
        if field.choices:
            listed = [each or quoted("") for each in field.choices[:_LISTED_CHOICES]]
            yield f"{'  ' * level}enum: {', '.join(listed)}{', ....' * (len(field.choices) > len(listed))}"
        if recursive:
            yield from _fields(field.member, level + 1, recursive=True)
        else:
            yield from _wrapped(description_of(struct, name) or "<no description>", 76, 4)
            yield ""


def _type_of(field: Field) -> str:
    own = (SCALARS | LEAVES).get(field.member, {}).get("type", "object")
    name = field.member.rpartition(".")[2].replace("any", "RawExtension") if own == "object" else own
    return field.type.removesuffix(field.member) + str(name)


def _wrapped(text: str, width: int, indent: int) -> list[str]:
    paragraphs = (wrap(each, width, break_on_hyphens=False) or [""] for each in text.split("\n"))
    return [" " * indent + line for lines in paragraphs for line in lines]
