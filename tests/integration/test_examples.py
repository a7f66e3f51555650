"""The examples that need no model, run as a user runs them. verifiers has an environment of its own."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from incident_env.episode.trajectories import read_records
from tests.fixtures.tools import require

pytestmark = pytest.mark.integration

ROOT = Path(__file__).parents[2]
RECIPE = ROOT / "examples/verifiers_recipe"
VF_EVAL = ROOT / ".venv/verifiers/bin/vf-eval"


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=300, check=False, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_the_gym_loop_reaches_its_second_stage():
    assert "stage 1" in run(sys.executable, ROOT / "examples/gym_loop.py")


def test_the_http_client_solves_its_task(served):
    assert run(sys.executable, ROOT / "examples/http_client.py", served.url).endswith("score 1.00\n")


@pytest.fixture
def vf_eval(served, provider, tmp_path):
    """Run the recipe against the scripted model. Returns verifiers' rewards, and the server's new records."""
    require(VF_EVAL.exists(), "verifiers")

    def evaluate(*flags):
        earlier = len(list(read_records(served.trajectories))) if served.trajectories.exists() else 0
        command = [VF_EVAL, "@", RECIPE / "eval.toml", "--no-rich", "--run.name", "run", *flags]
        command += ["--client.base-url", provider.url, "--env.taskset.url", served.url]
        command += ["--env.taskset.task-id", "task_cpu_spike", "--env.taskset.episodes", "2"]
        here = {"PYTHONPATH": str(RECIPE), "HOME": str(tmp_path), "no_proxy": "127.0.0.1"}
        run(*command, cwd=tmp_path, env=os.environ | here)
        episodes = map(json.loads, (tmp_path / "outputs/run/traces.jsonl").read_text().splitlines())
        rewards = [trace["rewards"]["score"]["score"] for episode in episodes for trace in episode["traces"]]
        return rewards, list(read_records(served.trajectories))[earlier:]

    return evaluate


def test_verifiers_plays_groups_and_is_paid_the_servers_score(vf_eval, provider, solution):
    first, second = map(json.dumps, solution[:2])
    replies = ["Let me think.", f"```json\n{first}\n```", f"<think>Logs next.</think>{second}", *solution[2:]]
    provider.script(lambda request: replies[len(request.body["messages"]) // 2])
    rewards, records = vf_eval("--num-rollouts", "2")
    assert sorted(record.seed for record in records) == [0, 0, 1, 1]
    assert rewards == [record.final_score for record in records]
    assert all(record.result.success for record in records)
    assert [step.format_error for step in records[0].steps] == [True, False, False, False, False]
    heard = [
        [message["content"] for message in request.body["messages"][::2]] for request in provider.requests
    ]
    assert [records[0].briefing, *(step.observation for step in records[0].steps[:-1])] in heard


def test_a_rollout_that_verifiers_cuts_short_scores_zero(vf_eval, provider, solution):
    provider.script(solution[0])
    assert vf_eval("--env.player.max-turns", "2") == ([0, 0], [])
