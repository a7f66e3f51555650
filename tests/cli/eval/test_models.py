"""`eval --model` and `--judge`, through litellm, against scripted providers on loopback."""

import json
import pickle
import re
import signal
import threading
from pathlib import Path

import pytest

from incident_env.episode.arguments import Arguments
from incident_env.evaluation.agents import find_agent
from incident_env.evaluation.player import play
from incident_env.evaluation.runs import Job, Run

LOOK = {"action_type": "read_logs", "target": "auth-service"}
RIGHT = {"action_type": "declare_rca", "target": "auth-service"}
WRONG = {"action_type": "declare_rca", "target": "redis-cache"}
VERDICT = {"verdicts": [{"step": 1, "feedback": "Rash.", "score": 0.125}]}


@pytest.fixture
def line(provider):
    flags = "--task task_cpu_spike --attempts 1 --concurrency 1"
    return f"eval --model openai/scripted --api-base {provider.url} {flags}"


def test_replies_tokens_and_sampling_settings(cli, line, provider, recorded):
    provider.script("I would look at the logs.", LOOK, RIGHT)
    ran = cli(f"{line} --episodes 1 --model-arg temperature=.5 --model-arg stop=END --json")
    wanted = {"agent": "openai/scripted", "prompt_tokens": 300, "cost_usd": None, "format_errors": 1}
    assert ran.json.items() >= wanted.items()
    assert provider.requests[0].body.items() >= {"temperature": 0.5, "stop": "END"}.items()
    [record] = recorded()
    assert record["system_prompt"] == provider.requests[0].body["messages"][0]["content"]
    assert [step["reply"] for step in record["steps"]][:2] == ["I would look at the logs.", json.dumps(LOOK)]
    assert cli("replay sft_data/trajectories.jsonl").code == 0

    assert cli(f"{line} --episodes 1 --model-arg temperature=1 --json").json["run_id"] != record["run_id"]
    assert len(recorded()) == 2


def test_the_cost_of_a_model_with_a_known_price(cli, line, provider):
    provider.script(RIGHT)
    ran = cli(f"{line} --episodes 10 --model openai/gpt-4o")
    assert "Tokens: 1,000 in, 100 out. Cost: $0.0035." in ran.out


def test_an_outage_is_counted_apart_and_the_episode_played_again(cli, line, provider, recorded):
    provider.script(LOOK, 500, RIGHT, 429, RIGHT)
    ran = cli(f"{line} --episodes 3 --json")
    assert (ran.code, ran.json["episodes"], ran.json["provider_errors"]) == (0, 3, 2)
    assert [(len(record["steps"]), record["rca_correct"]) for record in recorded()] == [(1, True)] * 3


@pytest.mark.parametrize("death", ["SILENCE", "GARBAGE"])
def test_a_dead_provider_stops_the_run_early_and_it_resumes(cli, line, provider, recorded, death):
    provider.script(RIGHT)
    cli(f"{line} --episodes 1")
    provider.script(getattr(provider, death))
    ran = cli(f"{line} --episodes 20 --timeout 0.2 --json")
    assert (ran.code, ran.json["finished"], ran.json["episodes"], ran.json["provider_errors"]) == (
        1,
        False,
        1,
        3,
    )
    assert "error: the provider failed" in ran.err

    provider.script(RIGHT)
    assert cli(f"{line} --episodes 20 --concurrency 4 --json").json["finished"]
    assert sorted(record["seed"] for record in recorded()) == list(range(20))


def test_a_run_with_no_episode_has_no_score(cli, line, provider):
    provider.script(503)
    report = cli(f"{line} --json").json
    assert (report["episodes"], report["mean_score"], report["ci95"]) == (0, None, None)


def test_a_refused_key_stops_at_once(cli, line, provider, recorded, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-secret")
    provider.script(provider.error(401, "Incorrect key sk-secret"))
    ran = cli(f"{line} --episodes 50 --json")
    assert ran.refused("refused the API key")
    assert "sk-secret" not in ran.err
    assert (len(provider.requests), recorded()) == (1, [])


def test_the_fallbacks_episodes_are_not_credited_to_the_model(cli, line, provider, second_provider, recorded):
    provider.script(WRONG, 500, WRONG)
    second_provider.script(RIGHT)
    backed = f"{line} --episodes 3 --fallback openai/spare --fallback-api-base {second_provider.url}"
    report = cli(f"{backed} --json").json
    assert (report["finished"], report["episodes"], report["mean_score"]) == (True, 2, 0)
    assert report["fallback"]["episodes"] == 1
    assert report["fallback"]["mean_score"] == recorded()[1]["final_score"] > 0
    assert recorded()[1]["agent"] == "openai/scripted+openai/spare"
    assert "fallback (apart)" in cli(backed).out

    alone = cli(f"{line} --episodes 3 --json").json  # without the fallback, its episode is still to be played
    assert (alone["episodes"], alone["fallback"]["episodes"], len(recorded())) == (3, 0, 4)
    assert cli(f"{backed} --json").json == alone


def test_a_judge_changes_the_feedback_and_not_the_score(cli, line, provider, recorded):
    provider.script(RIGHT, RIGHT, VERDICT)
    plain = cli(f"{line} --episodes 1 --json").json
    judged = cli(f"{line} --episodes 1 --judge openai/wise --json").json
    assert judged["run_id"] != plain["run_id"]
    assert (judged["mean_score"], judged["prompt_tokens"]) == (plain["mean_score"], plain["prompt_tokens"])
    assert judged["judge_usage"]["prompt_tokens"] == 100
    assert (recorded()[1]["judge"], recorded()[1]["steps"][0]["judge_score"]) == ("openai/wise", 0.125)


def test_another_providers_judge_is_not_sent_to_the_players_address(cli, line, provider):
    provider.script(RIGHT)
    assert cli(f"{line} --episodes 1 --judge anthropic/wise").refused("needs an API key")
    assert not provider.requests


@pytest.mark.parametrize(
    ("answers", "code", "judges"),
    [
        ((500, VERDICT), 0, ["rules"] + ["openai/wise"] * 4),
        ((500,), 1, ["rules"] * 3),
        ((401,), 2, ["rules"]),
    ],
    ids=["outage", "dead", "refused key"],
)
def test_a_judges_failure_loses_no_played_episode(cli, provider, recorded, answers, code, judges):
    provider.script(*answers)
    flags = f"--judge openai/wise --api-base {provider.url} --attempts 1 --concurrency 1"
    ran = cli(f"eval --task task_cpu_spike --episodes 5 {flags} --json")
    assert (ran.code, [record["judge"] for record in recorded()]) == (code, judges)
    assert "wise" in ran.err
    assert code == 2 or ran.json["unjudged"] == ran.json["judge_errors"] == judges.count("rules")


@pytest.mark.usefixtures("interruptible")
def test_ctrl_c_while_the_judge_is_silent_keeps_the_episode(cli, line, provider, recorded):
    def interrupt(_):
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        return provider.SILENCE

    provider.script(RIGHT, interrupt)
    assert cli(f"{line} --judge openai/wise").code == 130
    assert [record["judge"] for record in recorded()] == ["rules"]


def test_the_unit_of_work_can_be_sent_to_another_process(provider):
    provider.script(RIGHT)
    work = (play, Run.of(find_agent("llm", provider.settings()), Arguments()), Job("task_cpu_spike", 3))
    function, *arguments = pickle.loads(pickle.dumps(work))
    assert function(*arguments) == play(*work[1:])
    assert not list(Path().iterdir())


def test_examples_name_one_hosted_model_in_one_place_and_it_runs(cli, provider):
    root = Path(__file__).parents[3]
    pages = [
        root / "README.md",
        root / "Makefile",
        *root.glob("docs/*.md"),
        *root.glob("incident_env/**/*.py"),
    ]
    named = r"\b(?:gpt-\d|claude-[a-z]+-\d|gemini-\d)"
    [example] = [
        line for page in pages for line in page.read_text("utf-8").splitlines() if re.search(named, line)
    ]
    provider.script(RIGHT)
    line = example.removeprefix("incident-env").replace("--suite classic", "--task easy --episodes 1")
    report = cli(f"{line} --api-base {provider.url} --max-steps 1 --json").json
    assert (report["finished"], report["format_errors"], report["cost_usd"] > 0) == (True, 0, True)
