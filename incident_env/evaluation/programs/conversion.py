"""Reading a declaration out of a program's last output: as it stands if it is JSON, or through a model."""

import json
import re
from collections.abc import Mapping
from functools import partial
from typing import Any

from incident_env.episode.actions import FALSE_ALARM, Action, BadAction, read_action
from incident_env.episode.briefing import is_raw
from incident_env.episode.json_text import read_json
from incident_env.episode.records import Turn
from incident_env.llm.client import Client
from incident_env.llm.exchange import Request, single_request
from incident_env.llm.schemas import response_format, strict_object
from incident_env.llm.settings import ModelSettings
from incident_env.llm.templates import render

MAX_PROSE_CHARS = 16_000  # from the end of the output
MIN_PROSE_CHARS = 500

_COLOUR = re.compile(r"\x1b\[[0-9;]*m")

Briefing = Mapping[str, Any]


def stated_declaration(output: str) -> Action | None:
    """The last JSON object with a `target`. An autoscaler's manifest has one too, but not as a name."""
    found = read_json(_COLOUR.sub("", output), "target").value or {}
    fields = {key.strip().lower(): value for key, value in found.items()}
    if not isinstance(fields.get("target"), str | list):
        return None
    action = read_action({"action_type": "declare_rca"} | fields)
    return action if isinstance(action, Action) and action.action_type == "declare_rca" else None


def has_known_names(declaration: Action, briefing: Briefing) -> bool:
    def names(listed: str) -> set[str]:
        return {name.strip() for name in listed.split(",")} - {""}

    if is_raw(briefing):
        return _names_objects(declaration)
    known_types = briefing["classic"] or names(declaration.fault_type) <= set(briefing["fault_types"])
    return known_types and names(declaration.target) <= {*briefing["services"], FALSE_ALARM}


def _names_objects(declaration: Action) -> bool:
    from incident_env.episode.raw_game import claims_of  # which loads a cluster's code

    try:
        claims_of(declaration)
    except BadAction:
        return False
    return True


def converted(output: str, briefing: Briefing, settings: ModelSettings) -> tuple[Action | None, Turn]:
    """The model sees the prose and the names, and nothing of the incident."""
    prose = _COLOUR.sub("", output).strip()[-MAX_PROSE_CHARS:]
    request_of = partial(_request, prose, briefing, settings)
    reply = Client(settings).ask_to_fit(request_of, len(prose), MIN_PROSE_CHARS)
    listed = (read_json(reply.text, "causes").value or {}).get("causes")
    causes = [cause for cause in listed if isinstance(cause, dict)] if isinstance(listed, list) else []
    if not causes:
        return None, reply.turn
    if is_raw(briefing):
        paths = {
            "target": [each.get("object") for each in causes],
            "field": [each.get("field") for each in causes],
        }
        return stated_declaration(json.dumps(paths)), reply.turn
    # Those with no type come first, since a list that ends in blanks is read as a shorter one.
    pairs = sorted((_fault_type(cause, briefing), str(cause.get("service"))) for cause in causes)
    fault_types, targets = zip(*pairs, strict=True)
    fields = {"target": targets, "fault_type": fault_types if any(fault_types) else None}
    return stated_declaration(json.dumps(fields)), reply.turn


def _fault_type(cause: Mapping[str, object], briefing: Briefing) -> str:
    name = str(cause.get("fault_type")).strip().lower()
    return name if name in briefing["fault_types"] else ""


def _request(prose: str, briefing: Briefing, settings: ModelSettings, chars: int) -> Request:
    names = {"services": briefing["services"], "fault_types": briefing["fault_types"]}
    cause: dict[str, Any] = {
        "service": {"type": "string", "enum": [*briefing["services"], FALSE_ALARM]},
        "fault_type": {"type": "string", "enum": ["", *briefing["fault_types"]]},
    }
    template = "conversion"
    if is_raw(briefing):
        template, names, cause = (
            "raw_conversion",
            {},
            {name: {"type": "string"} for name in ("object", "field")},
        )
    schema = strict_object({"causes": {"type": "array", "items": strict_object(cause)}})
    form = response_format("causes", schema) if settings.mode == "schema" else None
    return single_request(render(template), json.dumps(names | {"report": prose[-chars:]}), form)
