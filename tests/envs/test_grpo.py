"""The adapter, driven as TRL drives it. benchmarks/trl_check.py does the same with TRL itself."""

import inspect
import json
from itertools import islice

import gymnasium
import pytest

from incident_env import ChatEnv, Curriculum, GRPOAdapter, InputError
from incident_env.catalog.loader import open_catalog
from incident_env.cli import main
from incident_env.episode.trajectories import read_records

ID = "incident_env:IncidentResponse-v0"
TASKS = [task.id for task in open_catalog(None).tasks() if task.recipe] + ["task_cpu_spike"]
WRONG = {"action_type": "declare_rca", "target": "redis-cache"}


def start(adapter, row):
    rollout = adapter.environment_factory[row["environment"]]()
    return rollout, rollout.reset(**{name: value for name, value in row.items() if name != "environment"})


def call(rollout, action):
    fields = dict(action)
    return getattr(rollout, fields.pop("action_type"))(**fields)


def reward_of(actions, reward):
    adapter = GRPOAdapter("task_cpu_spike", reward)
    rollout, _ = start(adapter, next(adapter.rows()))
    for action in actions:
        call(rollout, action)
    return rollout.get_reward()


def schemas(rollout):
    """What the public methods declare, in the order in which TRL lists them."""
    for name, _ in inspect.getmembers(type(rollout), inspect.isfunction):
        if name.startswith("_") or name in ("reset", "get_reward"):
            continue
        method = getattr(rollout, name)
        summary, _, documented = inspect.getdoc(method).partition("\n\nArgs:\n")
        fields = dict(line.strip().split(": ", 1) for line in documented.splitlines())
        assert method.__annotations__ == dict.fromkeys(fields, str)
        parameters = {
            "type": "object",
            "properties": {field: {"type": "string", "description": text} for field, text in fields.items()},
        }
        declared = inspect.signature(method).parameters.values()
        if required := [each.name for each in declared if each.default is each.empty]:
            parameters["required"] = required
        function = {"name": method.__name__, "description": summary, "parameters": parameters}
        yield {"type": "function", "function": function}


def texts(messages):
    return [(message["role"], message["content"]) for message in messages if message["role"] != "assistant"]


@pytest.mark.parametrize("task_id", TASKS)
def test_the_adapter_eval_and_export_give_the_same_prompts_and_tools(
    task_id, provider, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    adapter = GRPOAdapter(task_id, "shaped", max_steps=3)
    (row,) = adapter.rows(1, first_seed=11)
    rollout, briefing = start(adapter, row)
    services = gymnasium.make(ID, task_id=task_id).reset(seed=11)[1]["data"]["services"]
    looks = [("check_metrics", {"target": service}) for service in services[:3]]
    heard = [("tool", getattr(rollout, name)(**fields)) for name, fields in looks]
    system, user = row["prompt"]
    trained = [*texts([system, user | {"content": user["content"] + briefing}]), *heard[:-1]]

    provider.script(*(provider.says(calls=(look,)) for look in looks))
    model = f"--model openai/scripted --api-base {provider.url} --mode tools --reward outcome"
    assert main(f"eval {model} --task {task_id} --seed 11 --episodes 1 --max-steps 3".split()) == 0
    assert main(["export", "sft_data/trajectories.jsonl", "--format=tools", "--out=tools.jsonl"]) == 0
    sent = provider.requests[-1].body
    exported = json.loads((tmp_path / "tools.jsonl").read_text())

    assert trained == texts(sent["messages"]) == texts(exported["messages"])
    assert json.dumps(list(schemas(rollout))) == json.dumps(sent["tools"]) == json.dumps(exported["tools"])


def test_a_group_shares_its_rows_incident_and_a_rollout_can_be_used_again(solution):
    adapter = GRPOAdapter({"task_cpu_spike": 1, "easy": 1}, "shaped")
    rows = list(adapter.rows(12, first_seed=100))
    assert [row["seed"] for row in rows] == list(range(100, 112))
    assert {row["environment"] for row in rows} == adapter.environment_factory.keys()
    assert len({start(adapter, row)[1] for row in rows}) == 12

    row = next(row for row in rows if row["environment"] == "task_cpu_spike")
    (used, briefing), (fresh, _) = start(adapter, row), start(adapter, row)
    for action in solution:
        call(used, action)
    assert used.reset(**row) == briefing
    assert used.get_reward() == fresh.get_reward()


def test_the_reward_is_the_score_alone_or_with_the_step_rewards(solution, record_actions):
    record = record_actions(solution, reward="shaped")
    assert reward_of(solution, "outcome") == record.final_score > 0
    assert reward_of(solution, "shaped") == pytest.approx(record.final_score + record.total_reward)


def test_shaping_tells_failures_apart_and_to_stop_is_no_escape(solution):
    failures = [solution[:2], solution[:1], [], [WRONG]]
    assert {reward_of(actions, "outcome") for actions in failures} == {0}
    two_looks, one_look, silent, wrong = (reward_of(actions, "shaped") for actions in failures)
    assert two_looks > one_look > silent
    assert silent <= wrong < 0


def test_a_bad_call_costs_a_step_and_one_after_the_end_changes_nothing():
    adapter = GRPOAdapter("task_cpu_spike", "shaped", max_steps=2)
    rollout, _ = start(adapter, next(adapter.rows()))
    assert "needs a target" in rollout.read_logs(self=1, action_type="declare_rca")
    assert "last step" in rollout.read_logs(target={"name": 3})
    before = rollout.get_reward()
    assert "is over" in rollout.declare_rca(target="auth-service")
    assert (rollout.get_reward(), adapter.max_steps) == (before, 2)


def test_rollouts_move_a_curriculum_on_and_later_rows_follow_it(solution):
    adapter = GRPOAdapter(Curriculum(["task_cpu_spike", "easy"], window=2))
    rows, tasks = adapter.rows(), []
    for row in islice(rows, 2):
        rollout, _ = start(adapter, row)
        for action in solution:
            call(rollout, action)
        assert rollout.get_reward() == rollout.get_reward()  # and is counted once
        tasks.append(row["environment"])
    assert [*tasks, next(rows)["environment"]] == ["task_cpu_spike", "task_cpu_spike", "easy"]


@pytest.mark.parametrize(
    ("make", "complaint"),
    [
        (lambda: GRPOAdapter("esy"), "did you mean 'easy'"),
        (lambda: GRPOAdapter("easy", "dense"), "reward"),
        (lambda: GRPOAdapter("easy", "shaped", split="test"), "allows only reward='outcome'"),
        (lambda: GRPOAdapter("easy", task_id="easy"), "first argument"),
        (lambda: GRPOAdapter("easy", knowledge=3), "knowledge must be a folder"),
        (lambda: GRPOAdapter("easy").rows(0), "episodes"),
        (lambda: GRPOAdapter("easy").rows(1, first_seed=-1), "seed"),
    ],
)
def test_bad_input_names_its_cause(make, complaint):
    with pytest.raises(InputError, match=complaint):
        make()


def test_no_row_holds_the_salt():
    adapter = GRPOAdapter("easy", salt="pepper")
    row = next(adapter.rows())
    assert "pepper" not in json.dumps(row)
    assert start(adapter, row)[1] == gymnasium.make(ID, task_id="easy", salt="pepper").reset(seed=0)[0]


def test_the_shell_is_a_tool():
    adapter = GRPOAdapter("task_cpu_spike", interface="shell")
    row = next(adapter.rows())
    assert "## The shell" in row["prompt"][0]["content"]
    assert start(adapter, row)[0].shell(command="echo Hello | wc -c") == "6"


def test_knowledge_reaches_the_prompt_and_a_skill_costs_no_step(tmp_path):
    adapter = GRPOAdapter("task_cpu_spike", knowledge="builtin", max_steps=1)
    chat = ChatEnv(knowledge="builtin", max_steps=1, record=tmp_path / "chat.jsonl")
    row = next(adapter.rows())
    rollout, _ = start(adapter, row)
    assert row["prompt"][0] == chat.reset(seed=0)[0]
    assert "first-response" in row["prompt"][0]["content"]
    assert list(schemas(rollout)) == chat.tools
    assert not hasattr(rollout, "save_note")

    call = {"function": {"name": "load_skill", "arguments": {"name": "first-response"}}}
    (answer,), reward, done, _ = chat.step({"role": "assistant", "tool_calls": [call]})
    assert (answer["content"], reward, done) == (rollout.load_skill(name="first-response"), 0, False)
    assert "last step" in rollout.read_logs(target="auth-service")
    assert chat.step(json.dumps(WRONG))[2]
    (record,) = read_records(tmp_path / "chat.jsonl")
    assert (record.knowledge.tools, record.steps[0].asides[0].result) == (["load_skill"], answer["content"])


def test_loading_skills_for_ever_uses_up_the_steps():
    chat = ChatEnv(mode="json", knowledge="builtin", max_steps=1)
    chat.reset(seed=0)
    request = json.dumps({"action_type": "load_skill", "name": "first-response"})
    assert [chat.step(request)[2] for _ in range(6)] == [False] * 5 + [True]
