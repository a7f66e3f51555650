"""Which model to ask, where, and how."""

import hashlib
import re
from importlib import resources
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    ConfigDict,
    Field,
    JsonValue,
    StringConstraints,
    field_validator,
    model_validator,
)

from incident_env.catalog.fields import Folded
from incident_env.errors import Parsed

Mode = Literal["json", "schema", "tools"]
Prompt = Literal["full", "short"]  # The short one is for a model that has been trained on the tasks.

HISTORY_CHARS = 60_000

# litellm takes these beside sampling settings. They would carry a key into records and to the fallback,
# send the request elsewhere, or change the shape of the exchange behind the client's back.
_SECRET = re.compile(
    r"secret|password|credentials|headers|authorization|(?:api|access)_?key|(?:^|_)(?<!cache_)(?:key|token)$"
)
_RESERVED_ARGS = frozenset(
    {"api_base", "base_url", "custom_llm_provider", "model", "model_list"}
    | {"messages", "n", "response_format", "stream", "tools", "mock_response", "mock_tool_calls"}
    | {"context_window_fallback_dict", "fallbacks", "max_retries", "num_retries", "timeout", "logger_fn"}
)

_PROMPT_SOURCES = (
    *("manual.md.jinja", "short.md.jinja", "knowledge.md.jinja", "judge.md.jinja"),
    *("chat.py", "conversation.py", "originals.py", "asides.py", "schemas.py", "replies.py"),
)


def _checked_url(url: str) -> str:
    parts = urlsplit(url.strip())
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError("must be a URL such as http://127.0.0.1:8080/v1")
    if "@" in parts.netloc or parts.query:
        raise ValueError("must have no password or query: keys are read from the environment")
    return parts.geturl().rstrip("/").removesuffix("/chat/completions")


_ModelName = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
_Url = Annotated[str, AfterValidator(_checked_url)]


class ModelSettings(Parsed):
    """Keys are no part of this: they are read from the environment when a request is sent."""

    model_config = ConfigDict(frozen=True, extra="forbid", protected_namespaces=(), allow_inf_nan=False)

    model: _ModelName  # as litellm names it
    api_base: _Url | None = None
    fallback: _ModelName | None = None  # asked when `model` has used up its attempts
    fallback_api_base: _Url | None = None
    mode: Annotated[Mode, Folded] = "json"
    prompt: Annotated[Prompt, Folded] = "full"
    model_args: dict[str, JsonValue] = {}  # sampling settings, for both models
    history_chars: int = Field(default=HISTORY_CHARS, ge=1_000)  # a longer history is shortened
    timeout_s: float = Field(default=120.0, gt=0, le=3600)  # of one request
    attempts: int = Field(default=5, ge=1, le=100)  # of one request, at each provider
    backoff_s: float = Field(default=1.0, ge=0)  # before the first retry; it doubles from there
    rpm: float | None = Field(default=None, ge=0.1)  # requests a minute to each provider, from this process

    @field_validator("model_args")
    @classmethod
    def _only_sampling(cls, args: dict[str, JsonValue]) -> dict[str, JsonValue]:
        for name in args:
            if _SECRET.search(name.lower()):
                raise ValueError(f"{name!r} is not a sampling setting: keys are read from the environment")
            if name in _RESERVED_ARGS:
                raise ValueError(f"{name!r} is not a sampling setting")
        return args

    @model_validator(mode="after")
    def _fallback_is_named(self) -> Self:
        if self.fallback_api_base and not self.fallback:
            raise ValueError("the fallback has an address but no model")
        return self

    def identity(self) -> dict[str, Any]:
        """All that decides results. Patience and the fallback do not: its episodes are reported apart."""
        deciding = self.model_dump(
            include={"model", "api_base", "mode", "prompt", "model_args", "history_chars"}
        )
        return deciding | {"prompts": _prompts_hash()}


def _prompts_hash() -> str:
    from incident_env.llm.manual import agent_md  # loads the catalogue, which settings alone do not need

    package = resources.files("incident_env.llm")
    sources = [package.joinpath(name).read_text(encoding="utf-8") for name in _PROMPT_SOURCES]
    sources.append(resources.files("incident_env.episode").joinpath("json_text.py").read_text("utf-8"))
    return hashlib.sha256("".join([agent_md(), *sources]).encode()).hexdigest()[:12]
