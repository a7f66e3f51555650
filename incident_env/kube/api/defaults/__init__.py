"""What the server fills in where a client said nothing."""

from collections.abc import Callable
from functools import cache
from typing import Any

from incident_env.kube.api import kinds, shapes
from incident_env.kube.api.defaults import pods, services, structs
from incident_env.kube.api.kinds import Kind
from incident_env.kube.api.objects import Object

Filler = Callable[[Any, Any], Any]  # takes a part, and the stored object's part at the same place


def defaulted(kind: Kind, whole: Object, old: Object | None = None) -> Object:
    """Parts that need nothing are shared with `whole`, and parts that are `old`'s own are not visited.

    Give `old` on every update: a Service keeps its allocations, and sheds what its new type cannot have.
    """
    if kind is kinds.SERVICE:
        whole = services.with_addresses(services.carried_over(whole, old) if old else whole)
    if kind is kinds.NAMESPACE and old:
        whole = whole | {"spec": old["spec"]}  # Only the finalize subresource may change it.
    if filler := _filler(kind.name):
        whole = filler(whole, old)
    return pods.running_alone(whole, is_new=old is None) if kind is kinds.POD else whole


@cache
def _filler(type_name: str) -> Filler | None:
    """None for a type that has no default anywhere within it."""
    if type_name.startswith(shapes.LIST):
        member = _filler(type_name.removeprefix(shapes.LIST))
        return member and _list_filler(member)
    fields = shapes.fields_of(type_name)
    children = {
        name: filler for name, field in fields.items() if name != "status" and (filler := _filler(field.type))
    }
    constants, rule = structs.CONSTANTS.get(type_name, {}), structs.RULES.get(type_name)
    if not (children or constants or rule):
        return None

    def fill(part: Object, old: Object | None) -> Object:
        if not constants.keys() <= part.keys():
            part = part | {name: value for name, value in constants.items() if name not in part}
        if rule:
            part = rule(part)
        for name in children.keys() & part.keys():
            child, before = part[name], old.get(name) if old else None
            if child is not before and (filled := children[name](child, before)) is not child:
                part = part | {name: filled}
        return part

    return fill


def _list_filler(member: Filler) -> Filler:
    def fill(parts: list[Object], old: list[Object] | None) -> list[Object]:
        result = parts
        for index, part in enumerate(parts):
            before = old[index] if old and index < len(old) else None
            if part is not before and (filled := member(part, before)) is not part:
                result = list(parts) if result is parts else result
                result[index] = filled
        return result

    return fill
