"""`--max-cost`, `--price`, `--rpm` and `--dry-run`, against scripted providers on loopback."""

import json
import signal
import threading
from pathlib import Path

import pytest
from pytest import approx

from incident_env.llm import client
from incident_env.llm.litellm_import import load_litellm

LOOK = {"action_type": "read_logs", "target": "auth-service"}
DECLARE = {"action_type": "declare_rca", "target": "auth-service"}
VERDICT = {"verdicts": [{"step": 1, "feedback": "Rash.", "score": 0.125}]}
DOLLAR = "5000,50000"  # for a scripted reply, which is 100 tokens in and 10 out


@pytest.fixture
def line(provider):
    provider.script(DECLARE)
    return f"eval --model openai/scripted --api-base {provider.url} --task task_cpu_spike --attempts 1"


def by_role(request):
    return VERDICT if request.body["model"] == "wise" else DECLARE


@pytest.mark.parametrize("concurrency", [1, 8])
def test_max_cost_stops_in_time_and_a_higher_one_resumes(cli, line, provider, recorded, concurrency):
    line += f" --price {DOLLAR} --concurrency {concurrency}"
    ran = cli(f"{line} --max-cost 3.5 --json")
    assert (ran.code, len(provider.requests)) == (1, 3)
    assert ran.json.items() >= {"finished": False, "stopped": "max_cost", "spent_usd": 3}.items()
    assert "spent $3.00 of --max-cost $3.50" in ran.err

    assert "UNFINISHED" in cli(f"{line} --max-cost 3.5").out
    assert cli(f"{line} --max-cost 3.5 --seed 100 --json").json["episodes"] == 0  # the same run
    done = cli(f"{line} --max-cost 10 --json")
    assert (done.code, done.json["stopped"], done.json["cost_usd"], len(provider.requests)) == (
        0,
        None,
        10,
        10,
    )
    assert sorted(record["seed"] for record in recorded()) == list(range(10))


def test_a_listed_price_needs_no_stating(cli, line):
    report = cli(f"{line} --model openai/gpt-4o --max-cost 0.0014 --json").json
    assert (report["episodes"], report["spent_usd"]) == (4, approx(0.0014))


def test_the_judge_and_the_fallback_count(cli, line, provider, second_provider):
    provider.script(500, by_role)
    second_provider.script(DECLARE)
    line += f" --judge openai/wise --fallback openai/spare --fallback-api-base {second_provider.url}"
    line += f" --price {DOLLAR} --price openai/wise=20000,0 --price openai/spare=40000,0"
    report = cli(f"{line} --max-cost 15 --json").json
    assert (report["fallback"]["cost_usd"], report["cost_usd"], report["judge_usage"]["cost_usd"]) == (
        4,
        2,
        6,
    )
    assert (report["spent_usd"], report["stopped"]) == (12, "max_cost")
    assert "Spent on this run in all: $12.00." in cli(f"{line} --max-cost 15").out


def test_episodes_that_were_cut_short_count_then_and_later(cli, line, provider):
    provider.script(LOOK, LOOK, 500, DECLARE)
    line += f" --price {DOLLAR} --max-cost 4 --json"
    assert [(report["episodes"], report["spent_usd"]) for report in (cli(line).json, cli(line).json)] == [
        (2, 4)
    ] * 2
    with Path("sft_data/trajectories.jsonl.spent").open("a") as file:
        file.write('{"run_id": "cut sh')
    assert cli(line).json["spent_usd"] == 4
    assert cli(f"{line} --model-arg seed=1").json["episodes"] == 4  # another run owes none of it


@pytest.mark.usefixtures("interruptible")
def test_so_does_one_that_was_interrupted(cli, line, provider):
    def interrupt(_):
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        return provider.SILENCE

    provider.script(LOOK, interrupt)
    report = cli(f"{line} --episodes 1 --price {DOLLAR} --json").json
    assert (report["stopped"], report["spent_usd"]) == ("interrupted", 1)


def test_a_price_covers_what_was_played_before_it_was_stated(cli, line):
    plain = cli(f"{line} --episodes 2 --json").json
    limited = cli(f"{line} --price {DOLLAR} --max-cost 3 --rpm 1e6 --json").json
    assert (plain["spent_usd"], limited["spent_usd"], limited["episodes"]) == (None, 3, 3)
    assert limited["run_id"] == plain["run_id"] == cli(f"{line} --dry-run --json").json["run_id"]


@pytest.mark.parametrize("flag", ["--model", "--fallback", "--judge"])
def test_an_unknown_price_is_refused(cli, line, provider, flag):
    assert cli(f"{line} --model openai/gpt-4o {flag} openai/odd --max-cost 1").refused(
        "--price openai/odd=IN,OUT"
    )
    assert not provider.requests
    assert not Path("sft_data").exists()


def test_a_provider_that_counts_no_tokens_does_not_look_free(cli, line, provider):
    choice = {"index": 0, "message": {"role": "assistant", "content": json.dumps(DECLARE)}}
    provider.script(provider.raw(200, json.dumps({"model": "scripted", "choices": [choice]}).encode()))
    ran = cli(f"{line} --price {DOLLAR} --max-cost 5 --json")
    assert (ran.code, ran.json["episodes"], ran.json["spent_usd"]) == (1, 1, None)
    assert "no tokens were reported" in ran.err


class Clock:
    """Passes only by sleeping, so that it adds up the waits."""

    now_s = 0.0

    def monotonic(self):
        return self.now_s

    def sleep(self, seconds):
        self.now_s += seconds


@pytest.fixture
def clock(monkeypatch):
    monkeypatch.setattr(client, "time", Clock())
    monkeypatch.setattr(client, "_turnstiles", {})
    return client.time


def test_rpm_spaces_all_requests_to_a_provider(cli, line, provider, clock):
    provider.script(429, by_role)
    assert cli(f"{line} --episodes 6 --judge openai/wise --attempts 2 --concurrency 4 --rpm 20").code == 0
    assert (len(provider.requests), clock.now_s) == (13, 12 * 3)


def test_another_provider_has_its_own_allowance(cli, line, second_provider, clock):
    second_provider.script(VERDICT)
    cli(f"{line} --episodes 1 --judge openai/wise --judge-api-base {second_provider.url} --rpm 1")
    assert (len(second_provider.requests), clock.now_s) == (1, 0)


@pytest.mark.parametrize("mode", ["json", "tools"])
def test_a_dry_run_foresees_the_prompts_of_a_model_that_plays_like_runbook(
    cli, line, provider, recorded, mode
):
    line += f" --episodes 3 --concurrency 1 --mode {mode} --price 2,10"
    forecast = cli(f"{line} --dry-run --json").json
    assert not provider.requests
    assert not list(Path().iterdir())

    cli("eval --task task_cpu_spike --episodes 3 --out expert")
    provider.script(*(step["action"] for record in recorded("expert") for step in record["steps"]))
    cli(line)
    count = load_litellm().token_counter
    sent = sum(count(messages=each.body["messages"]) for each in provider.requests)
    sent += sum(count(text=json.dumps(each.body["tools"])) for each in provider.requests if mode == "tools")
    expected, longest = forecast["expected"], forecast["at_step_limit"]
    assert (expected["requests"], longest["requests"]) == (len(provider.requests), 30)
    assert expected["prompt_tokens"] == approx(sent, rel=0.05)
    assert expected["cost_usd"] == approx(
        (2 * expected["prompt_tokens"] + 10 * 150 * expected["requests"]) / 1e6
    )
    assert longest["cost_usd"] > expected["cost_usd"]


def test_a_dry_run_goes_by_the_runs_own_records_and_covers_what_is_missing(cli, line, provider):
    provider.script(by_role)
    line += f" --judge openai/wise --price {DOLLAR} --price openai/wise={DOLLAR}"
    cli(f"{line} --episodes 3")
    forecast = cli(f"{line} --trials 2 --dry-run --json").json
    assert (forecast["missing"], forecast["spent_usd"], len(provider.requests)) == (17, 6, 6)
    assert forecast["expected"] == {
        "requests": 34,
        "prompt_tokens": 3400,
        "completion_tokens": 340,
        "cost_usd": 34,
    }
    out = cli(f"{line} --trials 2 --dry-run --max-cost 39 --rpm 17").out
    assert all(words in out for words in ("own records", "likely to stop", "2.0 minutes"))


@pytest.mark.usefixtures("no_provider_keys")
def test_a_dry_run_needs_no_key_and_makes_up_no_price(cli):
    line = "eval --task task_cpu_spike --episodes 1 --dry-run"
    assert cli(f"{line} --model gpt-4o-mini --judge gpt-4o --json").json["expected"]["cost_usd"] > 0
    assert cli(f"{line} --model openai/odd --json").json["expected"]["cost_usd"] is None
    assert "No model would be asked." in cli(line).out
