"""The real loop and the real litellm, with a scripted model on loopback."""

import json

import pytest

from incident_agents.llm import LLMAgent
from incident_env import InputError, Observation, ProviderOutage
from incident_env.episode.arguments import Arguments
from incident_env.episode.episode import Episode

TOO_LONG = "This model's maximum context length is 4096 tokens."
SERVICES = ["api-gateway", "order-service", "notification-service", "redis-cache"]
TOUR = [{"action_type": look, "target": name} for name in SERVICES for look in ("read_logs", "check_metrics")]


def as_call(provider, action):
    return provider.says(calls=[(action["action_type"], {"target": action["target"]})])


@pytest.mark.parametrize("mode", ["json", "schema", "tools"])
@pytest.mark.parametrize(
    ("model", "sent", "variable"),
    [
        ("gpt-4o-mini", "gpt-4o-mini", "OPENAI_API_KEY"),
        ("groq/openai/gpt-oss-120b", "openai/gpt-oss-120b", "GROQ_API_KEY"),
        ("huggingface/openai/gpt-oss-120b", "openai/gpt-oss-120b", "HF_TOKEN"),
        ("hosted_vllm/org/m", "org/m", "HOSTED_VLLM_API_KEY"),
    ],
)
def test_providers_in_openais_format(
    provider, record_llm, solution, monkeypatch, model, sent, variable, mode
):
    monkeypatch.setenv(variable, "made-up-key")
    provider.script(*(as_call(provider, action) if mode == "tools" else action for action in solution))
    record = record_llm(provider.settings(model=model, mode=mode, model_args={"temperature": 0.25}))
    assert record.final_score == 1.0
    assert {(step.model, step.prompt_tokens) for step in record.steps} == {(model, 100)}
    assert "made-up-key" not in record.model_dump_json()

    path, headers, body = provider.requests[1]
    assert (path, headers["authorization"]) == ("/v1/chat/completions", "Bearer made-up-key")
    assert (body["model"], body["temperature"]) == (sent, 0.25)
    assert ("tools" in body, "response_format" in body) == (mode == "tools", mode == "schema")
    system, briefing, action, observation = body["messages"]
    assert (system["content"], briefing["content"]) == (record.system_prompt, record.briefing)
    assert observation["content"].startswith(record.steps[0].observation)
    if mode == "tools":
        assert observation["tool_call_id"] == action["tool_calls"][0]["id"]
    else:
        assert json.loads(action["content"]) == solution[0]


@pytest.mark.parametrize("mode", ["json", "schema", "tools"])
def test_anthropics_format(provider, record_llm, solution, monkeypatch, mode):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "made-up-key")
    provider.script(*(as_call(provider, action) if mode == "tools" else action for action in solution))
    record = record_llm(provider.settings(model="anthropic/claude-sonnet-5-5", mode=mode))
    assert record.final_score == 1.0
    assert all(step.cost_usd > 0 for step in record.steps)

    path, headers, body = provider.requests[1]
    assert (path, headers["x-api-key"]) == ("/v1/messages", "made-up-key")
    assert body["system"][0]["text"] == record.system_prompt
    blocks = [message["content"][0]["type"] for message in body["messages"]]
    assert blocks == (["text", "tool_use", "tool_result"] if mode == "tools" else ["text"] * 3)
    assert ('"enum"' in json.dumps(body)) == (mode == "schema")


def test_reasoning_is_recorded_and_what_the_reply_held_is_sent_back(provider, record_llm, solution):
    texts = [json.dumps(action) for action in solution]
    chatty = f"Hunch three.\n```json\n{texts[2]}\n```"
    provider.script(
        provider.says(texts[0], "Hunch one."), f"<think>Hunch two.</think>{texts[1]}", chatty, texts[3]
    )
    record = record_llm(provider.settings())
    assert record.final_score == 1.0
    assert [step.reasoning for step in record.steps] == ["Hunch one.", "Hunch two.", "Hunch three.", None]
    assert record.steps[2].reply == chatty
    assert [message["content"] for message in provider.requests[-1].body["messages"][2::2]] == [
        texts[0],
        f"<think>\nHunch two.\n</think>\n\n{texts[1]}",
        f"<think>\nHunch three.\n</think>\n\n{texts[2]}",
    ]


def test_a_long_history_loses_its_reasoning_before_any_step(provider, record_llm, solution):
    provider.script(*(f"<think>{'Hm. ' * 3000}</think>{json.dumps(action)}" for action in solution))
    record_llm(provider.settings(history_chars=10_000))
    history = provider.requests[-1].body["messages"][2::2]
    assert [json.loads(message["content"]) for message in history] == solution[:3]


@pytest.mark.parametrize("mode", ["json", "tools"])
def test_a_reply_with_no_action_is_a_format_error(provider, record_llm, solution, mode):
    broken_call = provider.says(calls=[("read_logs", '{"target": "auth')])
    provider.script("Let me think \ud800 about it.", "", provider.says(None), broken_call, solution[-1])
    record = record_llm(provider.settings(mode=mode))
    assert [step.format_error for step in record.steps] == [True, True, True, True, False]
    history = provider.requests[-1].body["messages"][2:]
    assert [message["role"] for message in history] == ["assistant", "user"] * 4
    assert all(message["content"] for message in history)


def test_only_the_first_call_is_played_and_an_unknown_tool_is_answered(provider, record_llm, solution):
    two = provider.says(calls=[("read_logs", {"target": name}) for name in SERVICES[:2]])
    provider.script(two, provider.says(calls=[("ask a friend", {})]), as_call(provider, solution[-1]))
    record = record_llm(provider.settings(mode="tools"))
    assert record.steps[0].action == TOUR[0]
    assert "error" in record.steps[1].data
    calls = [
        call for message in provider.requests[-1].body["messages"] for call in message.get("tool_calls", [])
    ]
    assert [call["function"]["name"] for call in calls] == ["read_logs"]


@pytest.mark.parametrize(("reward", "shown"), [("shaped", True), ("outcome", False)])
def test_rewards_reach_the_model_only_when_shown(provider, record_llm, solution, reward, shown):
    provider.script(*solution)
    record = record_llm(provider.settings(), reward=reward)
    assert provider.requests[1].body["messages"][-1]["content"].endswith("Reward: +0.08") == shown
    assert ("reward" in json.dumps(provider.requests[-1].body).lower()) == shown
    assert ("| +0.30 |" in record.system_prompt) == shown


def test_a_long_history_loses_its_older_half(provider, record_llm, solution):
    provider.script(*TOUR, solution[-1])
    record = record_llm(provider.settings(history_chars=1000))
    _, briefing, *history = provider.requests[-1].body["messages"]
    assert briefing["content"].startswith(record.briefing)
    assert "Actions taken: read_logs api-gateway; check_metrics api-gateway;" in briefing["content"]
    assert history[-1]["content"].startswith(record.steps[-2].observation)
    assert len(history) == 2 or sum(len(message["content"]) for message in history) <= 1000


def test_the_same_rule_holds_when_the_provider_says_that_the_context_is_full(provider, record_llm, solution):
    full = provider.error(400, TOO_LONG)
    provider.script(*TOUR, full, full, solution[-1])
    record = record_llm(provider.settings())
    assert len(record.steps) == 9
    assert [len(request.body["messages"][2:]) // 2 for request in provider.requests[-3:]] == [8, 4, 2]


def test_a_context_too_small_for_one_step_stops_the_run(provider, record_llm):
    provider.script(*TOUR[:2], provider.error(400, TOO_LONG))
    with pytest.raises(InputError, match="does not fit the context of openai/scripted"):
        record_llm(provider.settings())


def test_acting_again_after_an_outage_sends_the_same_request(provider, solution):
    provider.script(solution[0], 500, solution[1])
    agent, episode = LLMAgent(provider.settings(attempts=1)), Episode(Arguments(), 0)
    latest = episode.step(agent.act(Observation(episode.briefing.message, episode.briefing.data)))
    with pytest.raises(ProviderOutage):
        agent.act(Observation(latest.message, latest.data))
    assert agent.act(Observation(latest.message, latest.data)) == solution[1]
    assert provider.requests[1].body == provider.requests[2].body
    assert len(agent.turns) == 2


def test_steps_that_the_fallback_answered_are_marked(provider, second_provider, record_llm, solution):
    provider.script(solution[0], 500)
    second_provider.script(*solution[1:])
    record = record_llm(provider.settings(fallback="openai/spare", fallback_api_base=second_provider.url))
    assert [step.fallback for step in record.steps] == [False, True, True, True]
    assert second_provider.requests[0].body["messages"] == provider.requests[1].body["messages"]


@pytest.mark.parametrize("mode", ["json", "schema", "tools"])
def test_a_model_types_commands(provider, mode):
    action = {"action_type": "shell", "command": "echo '{\"A\": 1}' |\n grep A"}
    reply = provider.says(calls=[("shell", {"command": action["command"]})]) if mode == "tools" else action
    provider.script(reply, reply)
    agent, episode = LLMAgent(provider.settings(mode=mode)), Episode(Arguments(interface="shell"), 0)
    shown = episode.step(agent.act(Observation(episode.briefing.message, episode.briefing.data)))
    assert agent.act(Observation(shown.message, shown.data)) == action
    body = provider.requests[1][2]
    assert body["messages"][-1]["content"] == '{"A": 1}'
    assert "command" in json.dumps(body.get("tools") or body.get("response_format") or body["messages"][2])
