"""The adapters for Inspect AI and skyrl-gym, run by the real packages in an environment of their own."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from incident_env import ChatEnv
from incident_env.episode.trajectories import read_records
from tests.fixtures.tools import require

pytestmark = pytest.mark.integration

ROOT = Path(__file__).parents[2]
ADAPTERS, BIN = ROOT / "examples/adapters", ROOT / ".venv/adapters/bin"

# The calls that SkyRL's generator makes of an environment, with scripted replies in place of a model's.
ROLLOUT = """
import json, sys, skyrl_env, skyrl_gym
from omegaconf import DictConfig
from skyrl_gym.metrics import aggregate_for_environment

row = json.loads(open("rows.jsonl").readlines()[1])
for config in json.loads(sys.argv[1]):
    env = skyrl_gym.make(row["env_class"], env_config=DictConfig(config), extras=row | {"max_turns": 10})
    history, _ = env.init(row["prompt"])
    rewards, replies, done = [], iter(json.loads(sys.argv[2])), False
    while not done:
        step = env.step(reply := next(replies))
        history += [{"role": "assistant", "content": reply}, *step["observations"]]
        rewards, done = [*rewards, step["reward"]], step["done"]
    metrics = aggregate_for_environment(row["env_class"], [env.get_metrics()])
    env.close()
    print(json.dumps({"prompt": row["prompt"], "history": history, "rewards": rewards, "metrics": metrics}))
"""


@pytest.fixture
def run(tmp_path):
    require((BIN / "inspect").exists(), "the adapters' environment")

    def in_its_environment(program, *arguments, **variables):
        here = {"PYTHONPATH": str(ADAPTERS), "XDG_DATA_HOME": str(tmp_path), "no_proxy": "127.0.0.1"}
        done = subprocess.run(
            [BIN / program, *arguments],
            cwd=tmp_path,
            env=os.environ | here | variables,
            capture_output=True,
            text=True,
            timeout=300,
            check=False,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return in_its_environment


def test_inspect_sends_our_prompt_and_tools_and_logs_the_episodes_score(run, provider, solution, tmp_path):
    calls = [(action["action_type"], {"target": action["target"]}) for action in solution]
    replies = [
        "Let me think.",
        *(provider.says(calls=(call,)) for call in [("read_logs", "{broken"), *calls]),
    ]
    stalled = ChatEnv("task_cpu_spike", split="test").reset(seed=1)[1]["content"]

    def reply(request):
        messages = request.body["messages"]
        return replies[0 if messages[1]["content"] == stalled else len(messages) // 2 - 1]

    provider.script(reply)
    flags = "--model openai-api/local/scripted --display none --log-format json --message-limit 15"
    task = "-T task_id=task_cpu_spike -T episodes=2 -T record=played.jsonl"
    served = {"LOCAL_BASE_URL": provider.url, "LOCAL_API_KEY": "none"}
    run(
        "inspect",
        "eval",
        os.path.relpath(ADAPTERS / "inspect_task.py", tmp_path),
        *f"{flags} {task}".split(),
        **served,
    )

    (log,) = (json.loads(path.read_text()) for path in (tmp_path / "logs").glob("*.json"))
    assert log["status"] == "success", log.get("error")
    (record,) = read_records(tmp_path / "played.jsonl")
    assert [step.format_error for step in record.steps] == [True, True, *[False] * 4]
    assert record.result.success
    scores = {sample["id"]: sample["scores"]["episode_result"]["value"]["score"] for sample in log["samples"]}
    assert scores == {"0": record.final_score, "1": 0}

    ours = ChatEnv("task_cpu_spike", split="test")
    opening = [message["content"] for message in ours.reset(seed=0)]
    sent = [
        request.body for request in provider.requests if request.body["messages"][1]["content"] != stalled
    ][-1]
    heard = [message["content"] for message in sent["messages"] if message["role"] != "assistant"]
    assert heard == [*opening, *(step.observation for step in record.steps[:-1])]
    for theirs, own in zip(sent["tools"], ours.tools, strict=True):
        assert theirs["function"]["description"] == own["function"]["description"]
        assert theirs["function"]["parameters"]["properties"] == own["function"]["parameters"]["properties"]


def test_skyrl_gym_plays_a_row_and_pays_its_last_turn(run, solution):
    run("python", ADAPTERS / "skyrl_env.py", "rows.jsonl", "--task", "task_cpu_spike", "--episodes", "2")
    replies = [f"<think>\nNext.\n</think>\n\n{json.dumps(action)}" for action in solution]
    configs = [
        {"reward": "outcome"},
        {"reward": "shaped"},
        {"reward": "outcome", "prompt": "short", "token_budget": 900},
    ]
    printed = run("python", "-c", ROLLOUT, json.dumps(configs), json.dumps(replies))
    outcome, shaped, cut_short = map(json.loads, printed.splitlines())

    ours = ChatEnv("task_cpu_spike", "json")
    assert outcome["prompt"] == ours.reset(seed=1)
    earned = sum(ours.step(reply)[1] for reply in replies)
    assert outcome["history"] == ours.messages[:-1]
    assert (outcome["rewards"], shaped["rewards"]) == ([0, 0, 0, 1], [0, 0, 0, pytest.approx(earned)])
    assert outcome["metrics"] == {"score": 1, "success": 1, "recovered": 1, "turns": 4}
    assert (cut_short["metrics"]["score"], cut_short["metrics"]["turns"] < 4) == (0, True)
