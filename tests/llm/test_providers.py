"""Whole episodes with models that enforce their provider's rules."""

import json

import pytest

from incident_env import InputError, ModelChat, Observation
from incident_env.episode.arguments import Arguments
from incident_env.episode.episode import Episode
from incident_env.llm import exchange
from tests.fixtures.strict_models import Claude, CompatibleGemini, Gemini, Responses, Thinker

CLAUDE = "anthropic/claude-sonnet-5-5"
SERVICES = ["api-gateway", "order-service", "redis-cache"]
TOUR = [{"action_type": look, "target": name} for name in SERVICES for look in ("read_logs", "check_metrics")]
REASONERS = {
    "deepseek": ("deepseek/deepseek-v4-pro", Thinker, {}),
    "compatible": ("openai/thinker", Thinker, {}),
    "two calls at once": ("openai/thinker", Thinker, {"calls": 2}),
    "vllm": ("openai/thinker", Thinker, {"field": "reasoning"}),
    "openrouter": ("openrouter/org/m", Thinker, {"field": "reasoning_details"}),
    "compatible gemini": ("openai/signed", CompatibleGemini, {}),
    "gemini": ("gemini/gemini-3.8-flash", Gemini, {}),
    "responses": ("openai/responses/m", Responses, {}),
    "claude": (CLAUDE, Claude, {}),
}


@pytest.mark.parametrize("name", REASONERS)
def test_reasoning_and_signatures_go_back(provider, record_llm, solution, name):
    model, rules, habits = REASONERS[name]
    provider.script(rules(solution, **habits))
    record = record_llm(provider.settings(model=model, mode="tools"))
    assert (record.final_score, len(provider.requests)) == (1.0, 4)


@pytest.mark.parametrize("name", ["compatible", "compatible gemini", "responses", "claude"])
def test_the_rules_refuse_a_history_without_them(provider, record_llm, solution, monkeypatch, name):
    monkeypatch.setattr(exchange, "original_message", lambda *_: None)
    model, rules, habits = REASONERS[name]
    provider.script(rules(solution, **habits))
    with pytest.raises(InputError, match="rejected the request"):
        record_llm(provider.settings(model=model, mode="tools"))


@pytest.mark.parametrize("name", ["compatible", "compatible gemini", "claude"])
def test_a_shortened_history_keeps_to_the_rules(provider, record_llm, solution, name):
    model, rules, _ = REASONERS[name]
    provider.script(rules([*TOUR, *solution], max_earlier_replies=3))
    record = record_llm(provider.settings(model=model, mode="tools"))
    assert (record.result.success, len(record.steps)) == (True, 10)
    assert "left out for length" in json.dumps(provider.requests[-1].body)


def test_one_models_signatures_never_reach_the_other(provider, second_provider, record_llm, solution):
    first = CompatibleGemini([solution[0], solution[3]])
    second = Claude(solution[1:3])
    provider.script(first, 500, first)
    second_provider.script(second, second, 500)
    spare = {"fallback": CLAUDE, "fallback_api_base": second_provider.url}
    record = record_llm(provider.settings(mode="tools", attempts=1, **spare))
    assert record.final_score == 1.0
    assert [step.fallback for step in record.steps] == [False, True, True, False]
    assert first.given[0] not in repr(second_provider.requests)
    assert "I wonder" not in repr(provider.requests)


def test_an_agent_may_play_its_own_action_among_the_models(provider, solution):
    provider.script(Claude([solution[1], TOUR[0], solution[3]]))
    chat, episode = ModelChat(provider.settings(model=CLAUDE, mode="tools")), Episode(Arguments(), 0)
    with pytest.raises(InputError, match="observe the briefing"):
        chat.ask()
    latest = episode.briefing
    for step, action in enumerate(solution):
        chat.observe(Observation(latest.message, latest.data))
        if step == 0 or chat.ask() != action:
            chat.override(action)
        latest = episode.step(action)
    assert [turn.model for turn in chat.turns] == [None, CLAUDE, CLAUDE, CLAUDE]
    history = [each for each in provider.requests[-1].body["messages"] if each["role"] == "assistant"]
    assert [json.loads(history[step]["content"][0]["text"]) for step in (0, 2)] == solution[0:3:2]


@pytest.mark.parametrize("mode", ["json", "schema", "tools"])
def test_ten_steps_with_claude_are_marked_for_the_cache_and_read_from_it(
    provider, record_llm, solution, mode
):
    claude = Claude([*TOUR, *solution])
    provider.script(claude)
    record = record_llm(provider.settings(model=CLAUDE, mode=mode))
    assert len(record.steps) == 10
    assert claude.marked_tokens / claude.input_tokens >= 0.8
    assert claude.read_tokens / claude.input_tokens >= 0.8
    assert sum(step.cached_tokens for step in record.steps) == claude.read_tokens
    assert sum(step.prompt_tokens for step in record.steps) == claude.input_tokens
    assert record.steps[-1].cost_usd < record.steps[0].cost_usd / 2


@pytest.mark.parametrize(
    ("model", "marked"), [("openrouter/anthropic/claude-sonnet-5.5", True), ("openrouter/org/m", False)]
)
def test_only_claude_is_sent_marks_whoever_serves_it(provider, record_llm, solution, model, marked):
    provider.script(solution[-1])
    record_llm(provider.settings(model=model))
    assert ("cache_control" in json.dumps(provider.requests[0].body)) == marked


def test_a_user_may_turn_the_marks_off(provider, record_llm, solution):
    provider.script(solution[-1])
    record_llm(provider.settings(model=CLAUDE, model_args={"cache_control_injection_points": []}))
    assert "cache_control" not in json.dumps(provider.requests[0].body)
