"""Asking a role's model for an answer of some shape."""

from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, ValidationError

from incident_env.episode.json_text import read_json
from incident_env.errors import first_problem
from incident_env.learning.call_log import CallLog
from incident_env.learning.settings import Role
from incident_env.llm.client import Client
from incident_env.llm.exchange import Request, single_request
from incident_env.llm.failures import ContextExceeded
from incident_env.llm.replies import one_line
from incident_env.llm.schemas import response_format, strict_object
from incident_env.llm.settings import ModelSettings
from incident_env.llm.templates import templates_of

MAX_LINE_CHARS = 400
OUTPUT_CHARS = (3000, 400)  # of each command's output in a prompt: as a rule, and for a small context

_Shape = TypeVar("_Shape", bound=BaseModel)

Line = Annotated[
    str, BeforeValidator(lambda said: one_line("" if said is None else str(said), MAX_LINE_CHARS))
]
Command = Annotated[
    str, BeforeValidator(lambda said: str(said or "").encode(errors="replace").decode().strip()[:10_000])
]

_templates = templates_of(__package__)


class Prompter:
    def __init__(self, role: Role, settings: ModelSettings, call_log: CallLog) -> None:
        self._role, self._call_log = role, call_log
        self._client, self._constrained = Client(settings), settings.mode == "schema"

    def ask(self, prompt: str, shape: type[_Shape], **values: object) -> _Shape | None:
        """None if the model twice writes something else. The shape's first field marks its JSON."""
        correction: list[dict[str, str]] = []
        for _ in range(2):
            reply = self._reply(prompt, values, correction, shape)
            found = read_json(reply, next(iter(shape.model_fields))).value
            try:
                return shape.model_validate(
                    {key.strip().lower(): value for key, value in (found or {}).items()}
                )
            except ValidationError as error:
                problem = first_problem(error) if found else "it has no JSON object"
            correction = [
                {"role": "assistant", "content": reply[:1000] or "..."},
                {"role": "user", "content": f"That cannot be used: {problem}. Answer with the JSON alone."},
            ]
        return None

    def _reply(
        self, prompt: str, values: dict[str, object], correction: list[dict[str, str]], shape: type[BaseModel]
    ) -> str:
        form = response_format(prompt, _strict(shape.model_json_schema())) if self._constrained else None

        def request(output_chars: int) -> Request:
            parts = _templates.get_template(f"{prompt}.md.jinja").make_module(values | {"clip": output_chars})
            asked = single_request(vars(parts)["instructions"].strip(), str(parts).strip(), form)
            return asked | {"messages": asked["messages"] + correction}

        try:
            return self._call_log.ask(self._role, self._client, request(OUTPUT_CHARS[0]))
        except ContextExceeded:
            return self._call_log.ask(self._role, self._client, request(OUTPUT_CHARS[1]))


def _strict(schema: dict[str, Any], parts: dict[str, Any] | None = None) -> dict[str, Any]:
    """With its parts written in place, every field required, and nothing but types and choices."""
    parts = parts or schema.get("$defs", {})
    if "$ref" in schema:
        return _strict(parts[schema["$ref"].rpartition("/")[2]], parts)
    if "properties" in schema:
        return strict_object({name: _strict(field, parts) for name, field in schema["properties"].items()})
    if "items" in schema:
        return {"type": "array", "items": _strict(schema["items"], parts)}
    return {key: schema[key] for key in ("type", "enum") if key in schema}
