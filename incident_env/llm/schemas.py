"""The actions of a briefing as tools, or as one JSON schema."""

from collections.abc import Mapping, Sequence
from typing import Any

from incident_env.catalog.actions import ACTION_TYPES, ALL, SHELL
from incident_env.episode.actions import FALSE_ALARM
from incident_env.episode.briefing import is_raw
from incident_env.llm.asides import TOOLS, Tool

Json = dict[str, Any]

_SERVICE = {"target": "The name of a service."}
_SERVICES = {"target": f"The name of a service, or '{ALL}'."}
_CAUSES = {
    "target": "The service at fault. Several are comma-separated.",
    "fault_type": "The fault type of each target, in the same order.",
}
_PARAMETERS = {
    "declare_rca": _CAUSES,
    **{name: _SERVICES for name, action_type in ACTION_TYPES.items() if action_type.surveys},
    "scale_service": _SERVICE | {"replicas": "How many pods to run. Leave it out to double them."},
    "wait": {},
    SHELL: {"command": "A command line, as typed in bash."},
}
_OBJECTS = {
    "target": f"The object at fault, as KIND/NAME or NAMESPACE/KIND/NAME, or '{FALSE_ALARM}'. "
    "Several are comma-separated.",
    "field": "The dotted path of what was wrong in each target, in the same order, if any field was.",
    "summary": "What happened, in free text. It is not scored.",
}
_RAW_SHELL = "run a bash command, with kubectl, curl to the monitoring, ssh to the nodes, crane and jq"


def parameters(action_type: str, *, raw: bool = False) -> dict[str, str]:
    """The fields that an action takes beside its type, each with its description."""
    return _OBJECTS if raw and action_type == "declare_rca" else _PARAMETERS.get(action_type, _SERVICE)


def tool_schemas(briefing: Mapping[str, Any], asides: Sequence[Tool] = ()) -> list[Json]:
    """One tool for each action. They name no service, so a trainer can use one list for many incidents.

    Their order and shape are those that TRL derives from an environment's methods, which we cannot choose.
    """
    tools = {name: _action_tool(name, raw=is_raw(briefing)) for name in briefing["action_types"]}
    for name in asides:
        tools[name] = _tool(name, TOOLS[name].summary, {TOOLS[name].field: TOOLS[name].meaning})
    return [tools[name] for name in sorted(tools)]


def action_format(briefing: Mapping[str, Any], asides: Sequence[Tool] = ()) -> Json:
    """A `response_format` under which only the briefing's own names can be written."""
    if is_raw(briefing):
        return _raw_format([*briefing["action_types"], *asides], [TOOLS[name].field for name in asides])
    others = [] if briefing["classic"] else [ALL, FALSE_ALARM]
    texts = ["command"] if SHELL in briefing["action_types"] else []
    texts += [TOOLS[name].field for name in asides]
    fields = {
        "action_type": {"type": "string", "enum": [*briefing["action_types"], *asides]},
        "target": _one_or_several([*([""] if texts else []), *briefing["services"], *others]),
        "fault_type": _one_or_several(["", *briefing["fault_types"]]),
        **{name: {"type": "string"} for name in texts},
    }
    if "scale_service" in briefing["action_types"]:  # some faults are mended only by a certain number
        fields["replicas"] = {"type": ["integer", "null"]}
    return response_format("action", strict_object(fields))


def _raw_format(action_types: list[str], texts: list[str]) -> Json:
    """No list of objects is given, so any may be written."""
    text = {"type": "string"}
    several = {"anyOf": [text, {"type": "array", "items": text}]}
    fields = {
        "action_type": text | {"enum": action_types},
        "command": text,
        "target": several,
        "field": several,
    }
    return response_format("action", strict_object(fields | dict.fromkeys(["summary", *texts], text)))


def response_format(name: str, schema: Json) -> Json:
    return {"type": "json_schema", "json_schema": {"name": name, "strict": True, "schema": schema}}


def strict_object(fields: Json) -> Json:
    """OpenAI's strict mode wants every field required and no other allowed."""
    return {"type": "object", "properties": fields, "required": list(fields), "additionalProperties": False}


def _one_or_several(names: list[str]) -> Json:
    one = {"type": "string", "enum": names}
    return {"anyOf": [one, {"type": "array", "items": one}]}


def _action_tool(name: str, *, raw: bool) -> Json:
    summary = _RAW_SHELL if raw and name == SHELL else ACTION_TYPES[name].summary
    return _tool(name, f"{summary[0].upper()}{summary[1:]}.", parameters(name, raw=raw))


def _tool(name: str, description: str, meanings: dict[str, str]) -> Json:
    fields = {field: {"type": "string", "description": text} for field, text in meanings.items()}
    required = {"required": list(fields)[:1]} if fields else {}
    return {
        "type": "function",
        "function": {
            "name": name,
            "description": description,
            "parameters": {"type": "object", "properties": fields, **required},
        },
    }
