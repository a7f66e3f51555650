"""One request through litellm, and its reply read whole."""

import json
import re
from typing import Any, NamedTuple

from incident_env.episode.json_text import json_or_text
from incident_env.episode.records import CUT_OFF, Turn
from incident_env.llm.endpoints import Endpoint
from incident_env.llm.failures import Failure, Refused, Transient, Unanswered, quoted
from incident_env.llm.litellm_import import load_litellm
from incident_env.llm.originals import original_message
from incident_env.llm.replies import Call
from incident_env.llm.schemas import Json
from incident_env.llm.settings import ModelSettings

Request = dict[str, Any]  # `messages`, and `tools` or `response_format`

MALFORMED_CALL = "malformed_call"

# Several servers report the model's own mistake as their error. Asking again would be a free second try.
_MALFORMED = re.compile(
    r"MALFORMED_(?:FUNCTION_CALL|RESPONSE)|UNEXPECTED_TOOL_CALL|(?:error parsing|failed to parse) tool call"
    r"|Model produced invalid sequence",
    re.IGNORECASE,
)
_OUT_OF_TOKENS = "max_tokens or model output limit was reached"

# The reverse: litellm reports these reasons, by which a provider says that it broke off, as a normal stop.
_BROKEN_OFF = {"error", "network_error", "insufficient_system_resource", "abort", "missing_thought_signature"}


class Reply(NamedTuple):
    turn: Turn
    text: str
    call: Call | None = None  # the first that was made
    original: Json | None = None  # the message itself, if its provider needs it back as it came
    written: str = ""  # the text with any <think> block, which litellm takes out, if the provider shows it


def single_request(instructions: str, material: str, form: Json | None) -> Request:
    """One that is no part of a conversation. `form` is its `response_format`, if it has one."""
    messages = [{"role": "system", "content": instructions}, {"role": "user", "content": material}]
    return {"messages": messages} | ({"response_format": form} if form else {})


def exchange(endpoint: Endpoint, request: Request, settings: ModelSettings) -> Reply:
    # Sampling settings were chosen for the first model, so the fallback goes without those that it lacks.
    arguments = {"drop_params": endpoint.is_fallback, **request, **settings.model_args}
    received: Json = {}
    try:
        response = load_litellm().completion(
            model=endpoint.route,
            api_base=endpoint.api_base,
            api_key=endpoint.key,
            timeout=settings.timeout_s,
            num_retries=0,
            max_retries=0,
            logger_fn=lambda call: _keep_body(call, received),
            **arguments,
        )
    except Exception as error:  # litellm's errors share no base class of its own
        if blocked := (received.get("promptFeedback") or {}).get("blockReason"):  # Gemini's, with no usage
            raise Refused(f"{endpoint.model} refused: {quoted(str(blocked), endpoint)}") from None
        failure = Failure.of(error, received)
        if reply := _models_mistake(failure, received, endpoint):
            return reply
        raise failure.meaning(endpoint) from None  # the original may quote the key
    return _reply(response, received, endpoint)


def _keep_body(call: Json, received: Json) -> None:
    """litellm shows the provider's own body only to a logger, and leaves parts of it out of its response."""
    body = call.get("original_response") if call.get("log_event_type") == "post_api_call" else None
    body = json_or_text(body) if isinstance(body, str) else body
    if isinstance(body, dict):
        received.update(body)


def _first(received: Json, key: str) -> Json:
    listed = received.get(key)
    return listed[0] if isinstance(listed, list) and listed and isinstance(listed[0], dict) else {}


def _models_mistake(failure: Failure, received: Json, endpoint: Endpoint) -> Reply | None:
    turn = Turn(model=endpoint.model, fallback=endpoint.is_fallback, finish_reason=MALFORMED_CALL)
    if "failed_generation" in failure.details:  # Groq's
        turn.reply = str(failure.details["failed_generation"])
        return Reply(turn, turn.reply)
    if _OUT_OF_TOKENS in failure.message:
        turn.reply, turn.finish_reason = "", CUT_OFF
        return Reply(turn, "")
    if not _MALFORMED.search(f"{failure.message} {_first(received, 'choices').get('native_finish_reason')}"):
        return None
    turn.reply = quoted(str(_first(received, "candidates").get("finishMessage") or failure.message), endpoint)
    usage = received.get("usageMetadata") or {}  # Gemini's
    turn.prompt_tokens = usage.get("promptTokenCount", 0)
    turn.completion_tokens = usage.get("candidatesTokenCount", 0) + usage.get("thoughtsTokenCount", 0)
    return Reply(turn, "")


def _reply(response: Any, received: Json, endpoint: Endpoint) -> Reply:
    turn = _bill(response, endpoint)
    choice = response.choices[0] if response.choices else None
    try:
        turn.finish_reason = _finish_reason(choice, received, turn, endpoint)
    except Unanswered as failure:
        failure.billed = turn if turn.prompt_tokens else None
        raise
    assert choice is not None
    message = choice.message
    text = turn.reply = message.content or ""
    call = None
    if function := message.tool_calls and getattr(message.tool_calls[0], "function", None):
        call = (function.name or "", function.arguments or "")
        turn.reply = f"{text}\n{json.dumps({'name': call[0], 'arguments': call[1]})}".lstrip()
    turn.reasoning = _reasoning(message)
    turn.logprobs = (choice.model_dump(include={"logprobs"}).get("logprobs") or {}).get("content")
    sent = _first(received, "choices").get("message")
    written = sent["content"] if isinstance(sent, dict) and isinstance(sent.get("content"), str) else ""
    return Reply(turn, text, call, original_message(message.model_dump(exclude_none=True), sent), written)


def _bill(response: Any, endpoint: Endpoint) -> Turn:
    usage = getattr(response, "usage", None)
    return Turn(
        model=endpoint.model,
        fallback=endpoint.is_fallback,
        prompt_tokens=getattr(usage, "prompt_tokens", 0) or 0,
        cached_tokens=getattr(getattr(usage, "prompt_tokens_details", None), "cached_tokens", 0) or 0,
        completion_tokens=getattr(usage, "completion_tokens", 0) or 0,
        cost_usd=response._hidden_params.get("response_cost") or None,  # 0 too stands for an unknown price
    )


def _reasoning(message: Any) -> str | None:
    given = getattr(message, "reasoning_content", None) or getattr(message, "reasoning", None)
    return given if given and isinstance(given, str) else None


def _finish_reason(choice: Any, received: Json, bill: Turn, endpoint: Endpoint) -> str:
    """Why the model stopped. Raises if it was not the model that did."""
    hollow = Transient(f"{endpoint.model} answered with something that is not a completion")
    if choice is None:
        raise Failure.within(received["error"]).meaning(endpoint) if received.get("error") else hollow
    message, sent = choice.message, _first(received, "choices")
    extras = getattr(choice, "provider_specific_fields", None) or {}
    own = extras.get("native_finish_reason") or extras.get("block_reason") or choice.finish_reason
    if _MALFORMED.search(f"{own} {sent.get('native_finish_reason')}"):
        return MALFORMED_CALL
    refusal = getattr(message, "refusal", None)
    if refusal or choice.finish_reason == "content_filter":
        raise Refused(f"{endpoint.model} refused: {quoted(str(refusal or own), endpoint)}")
    if sent.get("error"):
        raise Failure.within(sent["error"]).meaning(endpoint)
    if str(own).lower() in _BROKEN_OFF:
        raise Transient(f"{endpoint.model} broke off its reply: {own}")
    # An empty reply is the model's own only if there is a sign that the model ran.
    ran = bill.prompt_tokens or _reasoning(message) or choice.finish_reason == CUT_OFF
    if message.content is None and not message.tool_calls and not ran:
        raise hollow
    return str(choice.finish_reason)
