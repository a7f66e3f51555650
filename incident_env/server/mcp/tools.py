"""The tools that an MCP host is offered: one for each action, and two that give a briefing."""

from collections.abc import Sequence

from incident_env.catalog.actions import ACTION_TYPES
from incident_env.llm.schemas import Json, tool_schemas

START = "start_incident"
BRIEFING = "get_briefing"


def action_tools(action_types: Sequence[str]) -> list[Json]:
    functions = [schema["function"] for schema in tool_schemas({"action_types": action_types})]
    return [
        _tool(each["name"], each["description"], each["parameters"], ACTION_TYPES[each["name"]].role)
        for each in functions
    ]


def briefing_tool() -> Json:
    description = "The open incident's alerts, services and rules. It costs no step."
    return _tool(BRIEFING, description, {"type": "object", "properties": {}}, "look")


def start_tool(choices: Sequence[str], task_ids: Sequence[str]) -> Json:
    """`choices` are the fields that are left to the agent."""
    fields = {
        "task_id": {"type": "string", "enum": list(task_ids), "description": "The kind of incident."},
        "seed": {"type": "integer", "minimum": 0, "description": "Which one. Random if left out."},
    }
    schema = {"type": "object", "properties": {name: fields[name] for name in choices}}
    description = "Start a simulated incident and get its briefing. Call this before any other tool."
    return _tool(START, description, schema, "start")


def _tool(name: str, description: str, schema: Json, role: str) -> Json:
    hints = {
        "readOnlyHint": role in ("look", "pause"),
        "destructiveHint": role not in ("look", "pause", "start", "declaration"),
        "openWorldHint": False,
    }
    return {"name": name, "description": description, "inputSchema": schema, "annotations": hints}
