"""The actions of a briefing as tools, or as one JSON schema."""

from collections.abc import Mapping, Sequence
from typing import Any

from incident_env.catalog.actions import ACTION_TYPES, ALL, SHELL
from incident_env.episode.actions import FALSE_ALARM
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


def parameters(action_type: str) -> dict[str, str]:
    """The fields that an action takes beside its type, each with its description."""
    return _PARAMETERS.get(action_type, _SERVICE)


def tool_schemas(briefing: Mapping[str, Any], asides: Sequence[Tool] = ()) -> list[Json]:
    """One tool for each action. They name no service, so a trainer can use one list for many incidents.

    Their order and shape are those that TRL derives from an environment's methods, which we cannot choose.
    """
    tools = {name: _action_tool(name) for name in briefing["action_types"]}
    for name in asides:
        tools[name] = _tool(name, TOOLS[name].summary, {TOOLS[name].field: TOOLS[name].meaning})
    return [tools[name] for name in sorted(tools)]


def action_format(briefing: Mapping[str, Any], asides: Sequence[Tool] = ()) -> Json:
    """A `response_format` under which only the briefing's own names can be written."""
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


def response_format(name: str, schema: Json) -> Json:
    return {"type": "json_schema", "json_schema": {"name": name, "strict": True, "schema": schema}}


def strict_object(fields: Json) -> Json:
    """OpenAI's strict mode wants every field required and no other allowed."""
    return {"type": "object", "properties": fields, "required": list(fields), "additionalProperties": False}


def _one_or_several(names: list[str]) -> Json:
    one = {"type": "string", "enum": names}
    return {"anyOf": [one, {"type": "array", "items": one}]}


def _action_tool(name: str) -> Json:
    summary = ACTION_TYPES[name].summary
    return _tool(name, f"{summary[0].upper()}{summary[1:]}.", parameters(name))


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
