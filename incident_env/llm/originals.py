"""A reasoning model's message as it came, which its provider demands back in a conversation with tools."""

import json
import re
from collections.abc import Mapping
from typing import Any

from incident_env.episode.json_text import json_or_text
from incident_env.llm.schemas import Json

NO_REPLY = "(no reply)"  # providers refuse an empty message

_REASONING_FIELDS = (
    *("reasoning_content", "reasoning"),  # DeepSeek and Moonshot; Groq and vLLM
    "reasoning_details",  # OpenRouter
    "reasoning_items",  # OpenAI's Responses API
    "thinking_blocks",  # Anthropic
    "extra_content",  # Gemini, in OpenAI's format
)
_SIGNATURE_FIELDS = ("extra_content", "provider_specific_fields")  # of a call
_NOT_IN_A_NAME = re.compile(r"[^a-zA-Z0-9_-]")


def original_message(parsed: Json, sent: object) -> Json | None:
    """None if it has neither reasoning nor a signature.

    `parsed` is litellm's reading, and `sent` the provider's own message if that is in OpenAI's format.
    Reasoning goes back under the provider's name for it, since some refuse the name that litellm gives it.
    """
    source = sent if isinstance(sent, dict) else parsed
    reasoning = {name: source[name] for name in _REASONING_FIELDS if source.get(name) is not None}
    if blocks := [each for each in reasoning.pop("thinking_blocks", ()) if _is_signed(each)]:
        reasoning["thinking_blocks"] = blocks
    calls = [_call(each) for each in parsed.get("tool_calls") or () if "function" in each]
    if not reasoning and not any(name in call for call in calls for name in _SIGNATURE_FIELDS):
        return None
    text = parsed.get("content") or ""
    said = (
        {"content": text, "tool_calls": calls} if calls else {"content": text if text.strip() else NO_REPLY}
    )
    # A lone surrogate cannot be sent, and the failure would look like the provider's.
    sendable = json.dumps({"role": "assistant", **said, **reasoning}, ensure_ascii=False).encode(
        errors="replace"
    )
    return dict(json.loads(sendable))


def is_bound_to_its_prefix(message: Mapping[str, Any]) -> bool:
    """Claude signs its thinking over all that came before, so it is refused once any of that has changed."""
    return "thinking_blocks" in message or "anthropic" in json.dumps(message.get("reasoning_details"))


def _is_signed(block: object) -> bool:
    return isinstance(block, dict) and bool(block.get("signature") or block.get("data"))


def _call(given: Json) -> Json:
    """Providers refuse a history with a malformed name or arguments, even if their own model wrote them."""
    name = _NOT_IN_A_NAME.sub("_", given["function"].get("name") or "_")[:64]
    arguments = given["function"].get("arguments") or ""
    function = {"name": name, "arguments": arguments if isinstance(json_or_text(arguments), dict) else "{}"}
    signatures = {field: given[field] for field in _SIGNATURE_FIELDS if given.get(field)}
    return {"id": given["id"], "type": "function", "function": function, **signatures}
