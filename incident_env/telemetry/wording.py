"""Puts log records into the words of the software that wrote them."""

from collections.abc import Iterable
from functools import lru_cache
from string import Formatter
from typing import Any

from incident_env.catalog.conditions import CONDITIONS, Condition
from incident_env.catalog.runtime import MESSAGE_FIELDS
from incident_env.engine.state import NONE
from incident_env.world.dates import date_and_time
from incident_env.world.names import mark, setting, version
from incident_env.world.packaging import packaging_of
from incident_env.world.scene import Scene
from incident_env.world.system import Component

CHRONIC_WORDINGS = 2  # that a service has, of its runtime's
# Software that has no words for the first logs it as the second.
_OTHERWISE = {
    Condition.REQUEST_SLOW: Condition.REQUEST,
    Condition.CRASHED_ON_MESSAGE: Condition.CRASHED_ON_REQUEST,
}
# A process that dies so dies the same way each time.
_ALWAYS_ALIKE = (
    Condition.CRASHED,
    Condition.CRASHED_ON_MESSAGE,
    Condition.CRASHED_ON_REQUEST,
    Condition.STUCK_MESSAGE,
)


def worded(scene: Scene, component: Component, records: Iterable[tuple[Any, ...]]) -> list[tuple[float, str]]:
    """Of one service's records, given as their fields: when each was written, and its line or lines."""
    templates, entries = templates_of(scene, component), []
    fields, endpoints = fixed_fields(scene, component), scene.system.endpoints
    for (
        at_s,
        offset_s,
        _,
        slot,
        revision,
        condition,
        operation,
        peer,
        reply,
        status,
        number,
        *rest,
    ) in records:
        if not (wordings := templates.get(condition)):
            continue
        if condition in _ALWAYS_ALIKE:
            number = steady_id(scene, component)
        template = wordings[number % len(wordings)]
        fields["date"], fields["time"] = date_and_time(scene, at_s + offset_s)
        fields["operation"], fields["status"], fields["id"] = endpoints[operation].name, status, number
        fields["ms"], fields["used"], fields["limit"], fields["pct"], fields["seconds"] = rest
        if "%(version)" in template:
            fields["version"] = version(scene, component, revision)
        if peer != NONE:
            fields |= peer_fields(scene, peer, reply, number)
            if scene.tenancy and (dialled := scene.tenancy.dialled(component, slot, peer, at_s)):
                fields["peer"], fields["port"] = dialled.host, dialled.port
                fields["reply"] = dialled.reply if dialled.reply and reply == condition else fields["reply"]
        entries.append((at_s, template % fields))
    return entries


def line_of(scene: Scene, component: Component, at_s: float, wording: str) -> str:
    """A level and a message, in the form that the service's software gives its lines."""
    runtime, (level, _, message) = component.runtime, wording.partition(" ")
    date, time = date_and_time(scene, at_s)
    level = runtime.levels.get(level, level)
    return runtime.line.format(
        date=date, time=time, level=level, id=steady_id(scene, component), message=message
    )


def message_of(scene: Scene, component: Component, condition: Condition, luck: int) -> str | None:
    """The first line that a service would log for a condition now, without its time and its level."""
    runtime, number = component.runtime, 10_000 + luck % 90_000
    held_out = scene.sight.held_out_wordings and runtime.held_out.get(condition)
    wordings = held_out or runtime.wordings.get(condition)
    if not wordings:
        return None
    group, endpoint = scene.group_frames(component, scene.tick)[0], component.endpoints[0]
    fields = dict.fromkeys(MESSAGE_FIELDS, "-") | fixed_fields(scene, component)
    if (call := scene.service(component, "stray_call")) != NONE:
        fields |= peer_fields(scene, scene.system.links[call].callee.component.index, condition, number)
    fields |= {"id": number, "ms": round(1000 * group.latency_s), "operation": endpoint.name}
    fields["version"] = version(scene, component, group.revision)
    return wordings[number % len(wordings)].partition(" ")[2].partition("\n")[0].format_map(fields)


def fixed_fields(scene: Scene, component: Component) -> dict[str, object]:
    """Those that are the same in all of a service's lines, and those of a line that is about no peer."""
    fields: dict[str, object] = {"peer": "-", "port": "-", "reply": "-", "setting": setting(scene, component)}
    return fields | {"service": component.name, "code": component.spec.code}


def peer_fields(scene: Scene, peer: int, reply: int, number: int) -> dict[str, object]:
    """What a peer answers is in the words of the peer's own software."""
    component = scene.system.by_index[peer]
    replies, reason = component.runtime.replies, CONDITIONS[reply]
    said = (
        replies.get(reason)
        or replies.get(Condition[reason.told])
        or replies.get(Condition.CALL_FAILED)
        or ["error"]
    )
    port = packaging_of(scene.system).packages[component].port
    return {"peer": component.name, "port": port, "reply": said[number % len(said)]}


def steady_id(scene: Scene, component: Component) -> int:
    return 10_000 + mark(scene.key, component.name) % 90_000


def templates_of(scene: Scene, component: Component) -> dict[int, list[str]]:
    """By condition, each wording inside its runtime's line, as a %-format."""
    return _templates(component, scene.sight.held_out_wordings, scene.system.key)


@lru_cache(maxsize=4096)
def _templates(component: Component, held_out: bool, site_key: int) -> dict[int, list[str]]:
    runtime = component.runtime
    wordings = runtime.wordings | runtime.held_out if held_out else dict(runtime.wordings)
    wordings |= {
        lacking: wordings[other]
        for lacking, other in _OTHERWISE.items()
        if lacking not in wordings and other in wordings
    }
    if chronic := wordings.get(Condition.CHRONIC):
        first = mark(site_key, component.name) % len(chronic)
        wordings[Condition.CHRONIC] = (chronic * 2)[first : first + CHRONIC_WORDINGS]

    def template(wording: str) -> str:
        level, _, message = wording.partition(" ")
        return _template(runtime.line, runtime.levels.get(level, level), message)

    return {int(condition): [*map(template, each)] for condition, each in wordings.items()}


@lru_cache(maxsize=4096)  # The services of one runtime share them.
def _template(form: str, level: str, message: str) -> str:
    message, newline, trace = message.partition("\n")
    parts = Formatter().parse(form.replace("{level}", level).replace("{message}", message) + newline + trace)
    return "".join(text.replace("%", "%%") + (f"%({name})s" if name else "") for text, name, _, _ in parts)
