"""Whose fault a bad reply is, in each shape that providers give it."""

import json

import pytest
from tenacity import nap

from incident_env import InputError, ProviderOutage
from incident_env.llm.client import Client
from incident_env.llm.failures import ContextExceeded, Refused
from tests.fixtures.provider import Raw
from tests.fixtures.strict_models import answer, candidate, claude_message, completion

HELLO = {"messages": [{"role": "user", "content": "hello"}]}
OPENAI, CLAUDE, GEMINI = "openai/m", "anthropic/claude-sonnet-5-5", "gemini/gemini-3.8-flash"
ROUTER = "openrouter/org/m"


def error(status, message, /, **fields):
    return answer({"error": {"message": message, **fields}}, status)


def gemini_quota(quota_id):
    details = [
        {"@type": "type.googleapis.com/google.rpc.QuotaFailure", "violations": [{"quotaId": quota_id}]},
        {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "26s"},
    ]
    return error(429, "You exceeded your current quota.", status="RESOURCE_EXHAUSTED", details=details)


def cases(**named):
    return pytest.mark.parametrize(("model", "sent"), named.values(), ids=named)


SHAPES = {
    "nested": lambda text: {"error": {"message": text}},
    "bare": lambda text: {"error": text},
    "worded": lambda text: {"message": text},
    "detail": lambda text: {"detail": [{"msg": text}]},
    "listed": lambda text: [{"error": {"message": text}}],
    "relayed": lambda text: {"error": {"message": "Provider returned error", "metadata": {"raw": text}}},
    "unknown": lambda text: {"trouble": text},
    "text": lambda text: text,
}


@pytest.mark.parametrize("model", [OPENAI, CLAUDE, GEMINI, ROUTER])
@pytest.mark.parametrize("shape", SHAPES)
def test_the_providers_message_is_never_lost(provider, model, shape):
    provider.script(answer(SHAPES[shape]("top_z is not a thing"), 400))
    with pytest.raises(InputError, match=r"rejected the request: .*top_z is not a thing"):
        Client(provider.settings(model=model)).ask(HELLO)


@pytest.mark.parametrize(
    "body",
    [
        {"error": "the model is loaded with context length of only 4096 tokens"},
        {"message": "5000 tokens is too large for model with 4000 maximum context length"},
        {"error": {"message": "The input token count (9) exceeds the maximum number of tokens allowed (8)."}},
    ],
)
def test_a_full_context_is_known_in_any_shape(provider, body):
    provider.script(answer(body, 400))
    with pytest.raises(ContextExceeded):
        Client(provider.settings()).ask(HELLO)


@cases(
    filtered=(OPENAI, answer(completion({"content": None}, "content_filter"))),
    filtered_midway=(OPENAI, answer(completion({"content": '{"action'}, "content_filter"))),
    refusal=(OPENAI, answer(completion({"content": None, "refusal": "I cannot help with that."}))),
    azure=(OPENAI, error(400, "The prompt was filtered.", code="content_filter")),
    claude=(CLAUDE, answer(claude_message([], "refusal"))),
    gemini_reply=(GEMINI, answer(candidate([], "SAFETY"))),
    gemini_prompt=(GEMINI, answer({"promptFeedback": {"blockReason": "PROHIBITED_CONTENT"}})),
    openrouter=(ROUTER, error(403, "Your input was flagged.", code=403)),
)
def test_a_refusal_goes_to_the_fallback_and_is_never_played(provider, second_provider, model, sent):
    provider.script(sent)
    with pytest.raises(Refused, match="refused"):
        Client(provider.settings(model=model)).ask(HELLO)
    assert len(provider.requests) == 1
    second_provider.script("spare")
    backed = provider.settings(model=model, fallback="openai/spare", fallback_api_base=second_provider.url)
    turn = Client(backed).ask(HELLO).turn
    assert (turn.reply, turn.fallback, turn.refusals) == ("spare", True, 1)


@cases(
    openai=(OPENAI, answer(completion({"content": None, "reasoning_content": "First I"}, "length"))),
    openai_as_an_error=(
        OPENAI,
        error(400, "Not finished because max_tokens or model output limit was reached"),
    ),
    claude=(CLAUDE, answer(claude_message([{"type": "text", "text": "First I"}], "max_tokens"))),
    gemini=(GEMINI, answer(candidate([], "MAX_TOKENS"))),
)
def test_a_reply_that_hit_the_token_limit_is_the_models_and_says_so(provider, model, sent):
    provider.script(sent)
    assert Client(provider.settings(model=model)).ask(HELLO).turn.finish_reason == "length"
    assert len(provider.requests) == 1


@cases(
    gemini=(GEMINI, answer(candidate([], "MALFORMED_FUNCTION_CALL", finishMessage="Malformed: read_logs("))),
    gemini_unexpected=(GEMINI, answer(candidate([], "UNEXPECTED_TOOL_CALL"))),
    compatible_gemini=(OPENAI, answer(completion({}, "function_call_filter: MALFORMED_FUNCTION_CALL"))),
    openrouter=(
        ROUTER,
        answer(completion({"content": ""}, "error", native_finish_reason="MALFORMED_FUNCTION_CALL")),
    ),
    groq=("groq/m", error(400, "Failed.", code="tool_use_failed", failed_generation="<function=oops")),
    ollama=(OPENAI, error(500, "error parsing tool call: unexpected end of JSON input")),
)
def test_a_malformed_call_costs_a_step(provider, record_llm, model, sent):
    provider.script(sent)
    record = record_llm(provider.settings(model=model, mode="tools"), max_steps=2)
    assert [(step.format_error, step.finish_reason) for step in record.steps] == [
        (True, "malformed_call")
    ] * 2
    assert len(provider.requests) == 2


@cases(
    in_the_body=(OPENAI, error(200, "The host is down.", code=502)),
    in_the_choice=(ROUTER, answer(completion({"content": "{"}, "error", error={"message": "Host down."}))),
    broken_off=(OPENAI, answer(completion({"content": "{"}, "insufficient_system_resource"))),
    overloaded=(CLAUDE, error(529, "Overloaded", type="overloaded_error")),
)
def test_a_providers_failure_is_retried_whatever_its_status(provider, model, sent):
    provider.script(sent)
    with pytest.raises(ProviderOutage):
        Client(provider.settings(model=model)).ask(HELLO)
    assert len(provider.requests) == 3


def test_a_reply_that_was_broken_off_is_still_paid_for(provider):
    provider.script(answer(completion({"content": "{"}, "insufficient_system_resource")), "ok")
    assert Client(provider.settings()).ask(HELLO).turn.prompt_tokens == 200


@pytest.mark.parametrize(
    ("model", "sent", "wait_s"),
    [
        (GEMINI, gemini_quota("GenerateRequestsPerMinutePerProjectPerModel"), 26),
        (OPENAI, gemini_quota("GenerateRequestsPerMinutePerProjectPerModel"), 26),
        ("groq/m", error(429, "Rate limit reached. Please try again in 1m2.5s."), 62.5),
        (OPENAI, error(429, "Rate limit reached. Please try again in 250ms."), 0.25),
        (OPENAI, Raw(429, b"{}", {"retry-after-ms": "1500", "retry-after": "2"}), 1.5),
    ],
)
def test_a_delay_is_honoured_wherever_it_is_given(provider, monkeypatch, model, sent, wait_s):
    waits = []
    monkeypatch.setattr(nap, "time", type("Clock", (), {"sleep": waits.append}))
    provider.script(sent)
    with pytest.raises(ProviderOutage, match="rate-limited"):
        Client(provider.settings(model=model, attempts=2)).ask(HELLO)
    assert waits == [wait_s]


@cases(
    openai=(OPENAI, error(429, "You exceeded your current quota.", code="insufficient_quota")),
    claude=(CLAUDE, error(400, "Your credit balance is too low.", type="invalid_request_error")),
    deepseek=("deepseek/m", error(402, "Insufficient Balance")),
    gemini=(GEMINI, gemini_quota("GenerateRequestsPerDayPerProjectPerModel-FreeTier")),
)
def test_an_empty_account_stops_the_run_unless_a_fallback_answers(provider, second_provider, model, sent):
    provider.script(sent)
    with pytest.raises(
        InputError, match=r"the account for .* (is out of credit|has used up its daily quota)"
    ):
        Client(provider.settings(model=model)).ask(HELLO)
    assert len(provider.requests) == 1
    second_provider.script("spare")
    backed = provider.settings(model=model, fallback="openai/spare", fallback_api_base=second_provider.url)
    assert Client(backed).ask(HELLO).text == "spare"


def test_a_setting_that_a_model_lacks_is_named_whole(provider):
    with pytest.raises(InputError, match=r"change --model-arg.*temperature") as refusal:
        Client(provider.settings(model="openai/gpt-5.5-pro", model_args={"temperature": 0})).ask(HELLO)
    assert "drop_params" not in str(refusal.value)
    assert not str(refusal.value).endswith("...")


def test_token_ids_are_sent_and_logprobs_recorded(provider, record_llm, solution):
    logprobs = [{"token": "{", "logprob": -0.25, "bytes": [123], "top_logprobs": []}]
    provider.script(answer(completion({"content": json.dumps(solution[-1])}, logprobs={"content": logprobs})))
    settings = {"stop_token_ids": [2], "logprobs": True, "prompt_cache_key": "run", "eos_token_id": 2}
    record = record_llm(provider.settings(model_args=settings))
    assert provider.requests[0].body.items() >= settings.items()
    assert json.loads(record.model_dump_json())["steps"][0]["logprobs"] == logprobs
