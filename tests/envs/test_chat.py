import json
import pickle

import gymnasium
import pytest
from openai.types.chat import ChatCompletionMessage

from incident_env import ChatEnv, EpisodeOver, GRPOAdapter, InputError
from incident_env.cli import main
from incident_env.episode.trajectories import read_records

LOOK = {"action_type": "read_logs", "target": "auth-service"}


def calling(*actions, content=None):
    calls = [
        {
            "id": f"id{place}",
            "type": "function",
            "function": {"name": each["action_type"], "arguments": json.dumps({"target": each["target"]})},
        }
        for place, each in enumerate(actions)
    ]
    return {"role": "assistant", "content": content, "tool_calls": calls}


def saying(action, mode, thought=""):
    if mode == "tools":
        return calling(action, content=thought)
    return {"role": "assistant", "content": thought + json.dumps(action)}


def started(**arguments):
    env = ChatEnv(**arguments)
    env.reset(seed=0)
    return env


@pytest.mark.parametrize("mode", ["tools", "json"])
def test_it_plays_the_text_environments_episode(solution, mode):
    env, plain = ChatEnv("task_cpu_spike", mode), gymnasium.make("IncidentResponse-v0")
    tools = env.tools
    system, briefing = env.reset(seed=7)
    assert (system["role"], briefing) == ("system", {"role": "user", "content": plain.reset(seed=7)[0]})
    assert (env.tools, bool(tools)) == (tools, mode == "tools")
    sender = {"role": "tool", "tool_call_id": "id0"} if mode == "tools" else {"role": "user"}
    for action in solution:
        answers, reward, done, info = env.step(saying(action, mode))
        text, paid, declared, _, plain_info = plain.step(action)
        assert (answers, reward, done) == ([sender | {"content": text}], paid, declared)
        assert info.items() >= plain_info.items()
    assert (info["result"]["score"], info["truncated"]) == (1.0, False)
    assert "reward" not in json.dumps(env.messages).lower()
    with pytest.raises(EpisodeOver):
        env.step(saying(LOOK, mode))


@pytest.mark.parametrize("prompt", ["full", "short"])
@pytest.mark.parametrize(("mode", "format"), [("json", "chat"), ("tools", "openai")])
def test_eval_and_export_have_the_same_messages(
    provider, record_llm, solution, tmp_path, mode, format, prompt
):
    played, out = tmp_path / "played.jsonl", tmp_path / "out.jsonl"
    env = started(mode=mode, prompt=prompt, reward="outcome", record=played)
    answers, prompts = [], []
    for step, action in enumerate(solution):
        reply = saying(action, mode, f"<think>Hunch {step}.</think>")
        calls = [(action["action_type"], {"target": action["target"]})] if mode == "tools" else ()
        answers.append(provider.says(reply["content"], calls=calls))
        prompts.append(env.messages)
        env.step(reply)
    provider.script(*answers)
    record_llm(provider.settings(mode=mode, prompt=prompt), reward="outcome")
    assert [request.body["messages"] for request in provider.requests] == prompts
    assert provider.requests[0].body.get("tools", []) == env.tools
    assert prompts[-1][2]["content"].startswith("<think>\nHunch 0.\n</think>")

    line = ["export", str(played), "--reasoning", f"--format={format}", f"--prompt={prompt}", f"--out={out}"]
    assert main(line) == 0
    assert json.loads(out.read_text())["messages"] == env.messages[:-1]


def test_the_short_prompt_is_short_and_is_trls_too():
    full, short = (ChatEnv(prompt=prompt).reset(seed=0)[0] for prompt in ("full", "short"))
    assert len(short["content"]) * 10 < len(full["content"])
    assert next(GRPOAdapter("task_cpu_spike", prompt="short").rows())["prompt"][0] == short


def test_eval_takes_the_short_prompt(provider, solution, tmp_path):
    provider.script(solution[-1])
    model = f"--model openai/scripted --api-base {provider.url} --prompt short"
    assert main([*f"eval {model} --task task_cpu_spike --episodes 1".split(), f"--out={tmp_path}"]) == 0
    assert provider.requests[0].body["messages"] == started(mode="json", prompt="short").messages


@pytest.mark.parametrize(
    "reply",
    [
        json.dumps(LOOK),
        {"role": "assistant", "content": f"Logs first.\n```json\n{json.dumps(LOOK)}\n```", "tool_calls": []},
        {"role": "assistant", "content": [{"type": "text", "text": json.dumps(LOOK)}]},
        {"role": "assistant", "tool_calls": [{"function": {"name": "read_logs", "arguments": LOOK}}]},
        ChatCompletionMessage(**calling(LOOK)),
    ],
)
def test_a_reply_may_come_in_any_usual_form(reply):
    assert started().step(reply)[3]["data"] == started().step(calling(LOOK))[3]["data"]


def test_every_call_is_answered_and_only_the_first_is_played(solution):
    answers, _, done, _ = started().step(calling(LOOK, solution[-1]))
    assert [(each["tool_call_id"], each["content"][:7] == "Not run") for each in answers] == [
        ("id0", False),
        ("id1", True),
    ]
    assert not done


def test_a_models_mistake_costs_a_step_and_a_callers_costs_none():
    env = started(max_steps=3)
    for wrong in (None, LOOK, [calling(LOOK)], {"role": "user"}, {"role": "assistant", "tool_calls": [{}]}):
        with pytest.raises(InputError, match="an assistant's message"):
            env.step(wrong)
    broken = calling(LOOK)
    broken["tool_calls"][0]["function"]["arguments"] = '{"target": "auth'
    mistakes = [{"role": "assistant", "content": None}, broken, calling(LOOK | {"action_type": "ask"})]
    answers, _, dones, infos = zip(*map(env.step, mistakes), strict=True)
    assert [each[0]["role"] for each in answers] == ["user", "tool", "tool"]
    assert all(info["data"]["error"] for info in infos)
    assert (dones, infos[-1]["truncated"], infos[-1]["out_of_tokens"]) == ((False, False, True), True, False)


@pytest.mark.parametrize(
    "wrong",
    [{"mode": "xml"}, {"prompt": "tiny"}, {"token_budget": 0}, {"count_tokens": 3}, {"tasks": "easy"}],
)
def test_a_bad_argument_is_named(wrong):
    with pytest.raises(InputError, match=next(iter(wrong))):
        ChatEnv(**wrong)


def test_a_step_needs_a_reset():
    with pytest.raises(InputError, match="call reset"):
        ChatEnv().step(calling(LOOK))


def test_the_budget_counts_every_message_and_ends_the_episode(solution, tmp_path):
    counted = {"mode": "json", "count_tokens": len, "reward": "outcome"}
    free = started(**counted)
    used = [free.step(saying(action, "json"))[3]["tokens"] for action in solution]
    assert used[-1] == sum(len(message["content"]) for message in free.messages)

    tight = started(token_budget=used[1], record=tmp_path / "cut.jsonl", **counted)
    assert not tight.step(saying(solution[0], "json"))[2]
    _, reward, done, info = tight.step(saying(solution[1], "json"))
    assert (done, info["truncated"], info["out_of_tokens"]) == (True, True, True)
    assert reward == info["result"]["score"] == next(read_records(tmp_path / "cut.jsonl")).final_score == 0

    enough = started(token_budget=used[2] + 1, **counted)
    assert [enough.step(saying(action, "json"))[1] for action in solution] == [0, 0, 0, 1.0]
    with pytest.raises(InputError, match="the first prompt alone"):
        started(token_budget=100)


@pytest.mark.parametrize("copied", [ChatEnv.fork, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_fork_goes_on_alike_and_apart(solution, tmp_path, copied):
    env = started(record=tmp_path / "tree.jsonl")
    env.step(calling(solution[0], content="CPU first."))
    before, twin = env.messages, copied(env)
    assert env.fork().step(calling(solution[-1] | {"target": "redis-cache"}))[2]
    assert env.messages == twin.messages == before
    for action in solution[1:]:
        assert twin.step(calling(action)) == env.step(calling(action))
    records = read_records(tmp_path / "tree.jsonl")
    assert [(each.final_score, each.steps[0].reasoning) for each in records] == [
        (score, "CPU first.") for score in (0, 1, 1)
    ]
