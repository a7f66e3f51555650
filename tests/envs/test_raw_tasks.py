"""Raw tasks in each form of the environment, and what a model is told of them."""

import copy
import json
import pickle

import gymnasium
import jsonschema
import pytest

from incident_env import ChatEnv, GRPOAdapter, InputError
from incident_env.catalog.loader import open_catalog
from incident_env.llm.manual import system_prompt
from incident_env.llm.schemas import action_format

ID = "incident_env:IncidentResponse-v0"
BRIEFING = {"action_types": ["wait", "declare_rca", "shell"], "services": [], "fault_types": []}


def call(action):
    fields = {name: value for name, value in action.items() if name != "action_type"}
    function = {"name": action["action_type"], "arguments": json.dumps(fields)}
    return {"role": "assistant", "tool_calls": [{"id": "a", "function": function}]}


def test_gymnasium_plays_one_and_its_frames_name_the_cause_only_at_the_end(raw_case):
    env = gymnasium.make(ID, render_mode="ansi", **raw_case.arguments)
    env.reset(seed=0)
    for action in raw_case.actions:
        assert "scaled_to_zero" not in env.render()
        _, reward, done, _, info = env.step(action)
    (cause,) = info["result"]["causes"]
    assert (done, reward, cause["object"], cause["field"]) == (True, 1.0, raw_case.target, raw_case.field)
    assert f"scaled_to_zero in {raw_case.target} (spec.replicas)" in env.render()


@pytest.mark.integration
def test_a_picture_of_a_healthy_cluster():
    env = gymnasium.make(ID, task_id="sandbox", render_mode="rgb_array")
    env.reset(seed=0)
    first = env.render()
    env.step({"action_type": "declare_rca", "target": "none"})
    assert first.shape == env.render().shape
    assert (first != env.render()).any()


@pytest.mark.integration
@pytest.mark.parametrize("snapshot", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_goes_on_as_the_original(raw_case, snapshot):
    env = gymnasium.make(ID, **raw_case.arguments)
    env.reset(seed=0)
    first, *rest = raw_case.actions
    env.step(first)
    twin = snapshot(env)
    assert [*map(env.step, rest)] == [*map(twin.step, rest)]


@pytest.mark.integration
def test_a_chat_keeps_the_field_and_the_summary(raw_case):
    env = ChatEnv(**raw_case.arguments)
    env.reset(seed=0)
    tools = {
        each["function"]["name"]: list(each["function"]["parameters"]["properties"]) for each in env.tools
    }
    assert tools == {"declare_rca": ["target", "field", "summary"], "shell": ["command"], "wait": []}
    *_, (_, reward, done, _) = (env.step(call(action)) for action in raw_case.actions)
    assert (reward, done) == (1.0, True)
    assert (
        env.messages[-2]["tool_calls"][0]["function"]
        == call(raw_case.actions[-1])["tool_calls"][0]["function"]
    )


@pytest.mark.integration
def test_a_trainers_rollout_is_scored(raw_case):
    arguments = dict(raw_case.arguments)
    adapter = GRPOAdapter(arguments.pop("task_id"), **arguments)
    rollout = adapter.environment_factory["kubernetes"]()
    rollout.reset(seed=0)
    for action in raw_case.actions:
        getattr(rollout, action.pop("action_type"))(**action)
    assert rollout.get_reward() == 1.0


@pytest.mark.parametrize("make", [gymnasium.make, gymnasium.make_vec])
def test_the_array_form_refuses(make):
    with pytest.raises(InputError, match="'sandbox' is played in a shell"):
        make("incident_env:IncidentResponseArray-v0", task_id="sandbox")


@pytest.mark.parametrize("mode", ["json", "schema", "tools"])
def test_the_manual_gives_the_rules_and_no_fault(mode):
    full, short = (system_prompt(BRIEFING, mode, False, prompt=each) for each in ("full", "short"))
    for told in (
        "A step takes 30 s",
        "`wait` takes 120 s",
        "up to 300 s",
        "`field`",
        "0.5 for the object alone",
    ):
        assert told in full
    files = open_catalog().files()
    faults = [name for name in (*files["Kubernetes fault"], *files["fault type"]) if "_" in name]
    assert not [word for word in (*faults, "fault_type", "Strategy") if word in full + short]
    assert ("one tool" in full, "one tool" in short, len(short) < 400) == (
        mode == "tools",
        mode == "tools",
        True,
    )


def test_the_response_format_takes_any_object():
    schema = action_format(BRIEFING)["json_schema"]["schema"]
    said = {
        "action_type": "declare_rca",
        "command": "",
        "target": ["cm/a", "node/b"],
        "field": ["data.X", ""],
    }
    jsonschema.validate(said | {"summary": "Two causes."}, schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(said | {"summary": "", "action_type": "restart_service"}, schema)
