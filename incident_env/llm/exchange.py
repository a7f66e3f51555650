"""One request through litellm, and what each way of failing means."""

import json
import math
import re
import time
from collections.abc import Mapping
from email.utils import parsedate_to_datetime
from typing import Any, NamedTuple

from incident_env.episode.records import Turn
from incident_env.errors import InputError, ProviderOutage
from incident_env.llm.endpoints import NO_KEY, Endpoint
from incident_env.llm.litellm_import import load_litellm
from incident_env.llm.replies import one_line, read_json
from incident_env.llm.settings import ModelSettings

Request = dict[str, Any]  # `messages`, and `tools` or `response_format`

_LITELLM_PREFIXES = re.compile(r"^(?:(?:litellm\.)?[\w ]*(?:Error|Exception|Timeout)(?::| -) )+")


class Reply(NamedTuple):
    turn: Turn
    text: str
    call: tuple[str, str] | None = None  # the first tool that was called, and its arguments as JSON text


class Transient(ProviderOutage):
    """A failure that the same request may not meet again."""

    def __init__(self, message: str, retry_after_s: float = 0.0) -> None:
        super().__init__(message)
        self.retry_after_s = retry_after_s


class ContextExceeded(InputError):
    """The request is longer than the model can read."""


def exchange(endpoint: Endpoint, request: Request, settings: ModelSettings) -> Reply:
    # Sampling settings were chosen for the first model, so the fallback goes without those that it lacks.
    arguments = {"drop_params": endpoint.is_fallback, **settings.model_args, **request}
    litellm = load_litellm()
    try:
        response = litellm.completion(
            model=endpoint.route,
            api_base=endpoint.api_base,
            api_key=endpoint.key,
            timeout=settings.timeout_s,
            num_retries=0,
            max_retries=0,
            **arguments,
        )
    except Exception as error:  # litellm's errors share no base class of its own
        details = _details(error)
        if "failed_generation" in details:  # Groq answers 400 when the model writes a malformed call
            text = str(details["failed_generation"])
            return Reply(Turn(reply=text, model=endpoint.model, fallback=endpoint.is_fallback), text)
        raise _meaning(error, details, endpoint) from None  # the original may quote the key
    return _reply(response, endpoint)


def _reply(response: Any, endpoint: Endpoint) -> Reply:
    usage = getattr(response, "usage", None)
    prompt_tokens = getattr(usage, "prompt_tokens", 0) or 0
    message = response.choices[0].message if response.choices else None
    # An empty reply is the model's own only if there is a sign that the model ran.
    if message is None or (message.content is None and not message.tool_calls and not prompt_tokens):
        raise Transient(f"{endpoint.model} answered with something that is not a completion")
    text = raw = message.content or ""
    call = None
    if function := message.tool_calls and getattr(message.tool_calls[0], "function", None):
        call = (function.name or "", function.arguments or "")
        raw = f"{text}\n{json.dumps({'name': call[0], 'arguments': call[1]})}".lstrip()
    turn = Turn(
        reply=raw,
        reasoning=getattr(message, "reasoning_content", None) or None,
        model=endpoint.model,
        fallback=endpoint.is_fallback,
        prompt_tokens=prompt_tokens,
        completion_tokens=getattr(usage, "completion_tokens", 0) or 0,
        cost_usd=response._hidden_params.get("response_cost") or None,  # 0 too stands for an unknown price
    )
    return Reply(turn, text, call)


def _details(error: Exception) -> dict[str, Any]:
    """The provider's own error object, which litellm keeps in one of two places."""
    body = getattr(error, "body", None)
    if not isinstance(body, dict):
        body = read_json(str(error), "error").value or {}
    inner = body.get("error")
    return inner if isinstance(inner, dict) else body


def _meaning(error: Exception, details: dict[str, Any], endpoint: Endpoint) -> Exception:
    litellm = load_litellm()
    model, status = endpoint.model, getattr(error, "status_code", None)
    said = _quote(str(details.get("message") or error), endpoint)
    if (
        isinstance(error, litellm.ContextWindowExceededError)
        or details.get("code") == "context_length_exceeded"
        or status == 413
        # Past a whole minute's quota. litellm calls it a 429, but no wait helps.
        or "Request too large" in said
    ):
        return ContextExceeded(f"the prompt does not fit the context of {model}: {said}")
    if status in (401, 403):
        if endpoint.key in (None, NO_KEY):
            return InputError(f"{model} needs an API key: set {endpoint.key_variable} (HTTP {status})")
        return InputError(f"{model} refused the API key in {endpoint.key_variable} (HTTP {status}): {said}")
    if status == 404:
        return InputError(f"unknown model {model!r}, or a wrong address for it (HTTP 404): {said}")
    if status == 402 or isinstance(error, litellm.ContentPolicyViolationError):
        return ProviderOutage(f"{model} declined: {said}")
    if isinstance(status, int) and (status in (408, 409, 429) or status >= 500):
        headers = getattr(error, "litellm_response_headers", None) or {}
        kind = {408: "timed out", 429: "is rate-limited"}.get(status, "failed")
        return Transient(f"{model} {kind}: {said}", retry_after_s(headers))
    return InputError(f"{model} rejected the request: {said}")


def _quote(text: str, endpoint: Endpoint) -> str:
    if endpoint.key:
        text = re.sub(rf"(?<!\w){re.escape(endpoint.key)}(?!\w)", "[key]", text)
    return _LITELLM_PREFIXES.sub("", one_line(text.partition("\nTraceback")[0], 300))


def retry_after_s(headers: Mapping[str, str]) -> float:
    """The wait that Retry-After asks for, as seconds or as a date; 0 if it is missing or makes no sense."""
    value = headers.get("retry-after", "")
    try:
        seconds = float(value)
    except ValueError:
        try:
            seconds = parsedate_to_datetime(value).timestamp() - time.time()
        except (ValueError, OverflowError):
            return 0.0
    return max(seconds, 0.0) if math.isfinite(seconds) else 0.0
