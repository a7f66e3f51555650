"""The tools that an MCP host is offered: for the actions, the monitoring and the briefing."""

from collections.abc import Mapping, Sequence
from typing import Any

from incident_env.catalog.actions import ACTION_TYPES, SHELL
from incident_env.catalog.task import Task
from incident_env.llm.schemas import Json, parameters, tool_schemas
from incident_env.server.mcp.monitoring import MONITORING_TOOLS

START = "start_incident"
BRIEFING = "get_briefing"


def action_tools(briefing: Mapping[str, Any]) -> list[Json]:
    functions = [schema["function"] for schema in tool_schemas(briefing)]
    tools = [
        _tool(each["name"], each["description"], each["parameters"], ACTION_TYPES[each["name"]].role)
        for each in functions
    ]
    monitoring = MONITORING_TOOLS.items() if SHELL in briefing["action_types"] else ()
    return tools + [_tool(name, each.description, each.schema(), "look") for name, each in monitoring]


def tools_for(tasks: Sequence[Task], *, shell: bool) -> list[Json]:
    """Those of all these tasks. If some are assisted and some raw, a declaration takes either form."""
    raw = any(task.raw for task in tasks)
    actions = sorted({name for task in tasks for name in task.actions} | ({SHELL} if shell or raw else set()))
    if all(task.raw for task in tasks):
        return action_tools({"action_types": actions, "services": []})
    tools = action_tools({"action_types": actions})
    if raw:
        fields = next(each for each in tools if each["name"] == "declare_rca")["inputSchema"]["properties"]
        for name, meaning in parameters("declare_rca", raw=True).items():
            field = fields.setdefault(name, {"type": "string", "description": ""})
            field["description"] = (
                f"{field['description']} If the briefing lists no services: {meaning}".strip()
            )
    return tools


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
