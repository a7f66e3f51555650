import json
import re
import sys
from pathlib import Path

import pytest
from pytest import approx

from incident_env.cli import terminal

TASK = "eval --task task_cpu_spike --json"


def calls_of(agent):
    return sys.modules[agent.partition(":")[0]].calls


def test_runbook_passes_the_classic_suite_and_the_guides_way_of_loading_works(cli):
    report = cli("eval --suite classic --json").json
    assert (report["agent"], report["finished"], len(report["tasks"])) == ("runbook", True, 16)
    assert report["ci95"][0] < report["mean_score"] <= report["ci95"][1]
    assert report["mean_score"] >= 0.90

    with open("sft_data/trajectories.jsonl") as f:  # noqa: PTH123
        episodes = [json.loads(line) for line in f]
    best = [e for e in episodes if e["final_score"] > 0.9]
    assert len(episodes) == report["episodes"]
    assert len(best) > len(episodes) / 2
    assert sum(e["final_score"] for e in episodes) / len(episodes) == pytest.approx(report["mean_score"])


def test_random_fails_the_classic_suite(cli):
    assert cli("eval --suite classic --agent random --json").json["mean_score"] <= 0.15


def test_the_table(cli, agent):
    lines = cli(f"eval --task task_cpu_spike --episodes 5 --agent {agent()}").out.splitlines()
    assert " ".join(lines[4].split()).startswith("task_cpu_spike 5 1.000 0.48 to 1.00 100% 4.0 100% ")


def test_resuming_plays_only_what_is_missing_and_reports_the_whole(cli, agent, recorded):
    name = agent("if first: calls.append(1)")
    first = cli(f"{TASK} --agent {name} --episodes 3 --seed 5").json
    assert cli(f"{TASK} --agent {name} --episodes 3 --seed 5 --concurrency 2").json == first
    assert cli(f"{TASK} --agent {name} --episodes 5 --seed 5").json["episodes"] == 5
    assert cli(f"{TASK} --agent {name} --episodes 3 --seed 5").json == first
    assert len(calls_of(name)) == 5
    assert [record["seed"] for record in recorded()] == [5, 6, 7, 8, 9]


def test_resuming_mends_a_torn_record_and_plays_it_again(cli):
    cli(f"{TASK} --episodes 3")
    path = Path("sft_data/trajectories.jsonl")
    whole = path.read_bytes()
    path.write_bytes(whole[:-100])
    assert cli(f"{TASK} --episodes 3").json["episodes"] == 3
    assert path.read_bytes() == whole


def test_runs_that_share_a_file_never_mix(cli, agent, recorded):
    name = agent()
    Path("mine/suites").mkdir(parents=True)
    Path("mine/suites/mine.yaml").write_text("tasks: {task_cpu_spike: 2}\n")
    changes = ["", "--max-steps 9", "--reward outcome", "--split test", "--split test --salt a"]
    changes += ["--split test --salt b", "--catalog mine", "--agent random"]
    reports = [cli(f"{TASK} --episodes 2 --agent {name} {change}").json for change in changes]
    with Path(name.replace(":Agent", ".py")).open("a") as source:
        source.write("# edited\n")
    reports.append(cli(f"{TASK} --episodes 2 --agent {name}").json)
    assert {report["episodes"] for report in reports} == {2}
    assert len({report["run_id"] for report in reports}) == len(reports) == len(recorded()) / 2


def test_a_record_that_is_there_twice_counts_once(cli):
    first = cli(f"{TASK} --episodes 2").json
    path = Path("sft_data/trajectories.jsonl")
    path.write_text(path.read_text() * 2)
    assert cli(f"{TASK} --episodes 2").json == first


def test_concurrency_changes_no_record(cli, recorded):
    alone = cli(f"{TASK} --agent random --episodes 20 --out a").json
    together = cli(f"{TASK} --agent random --episodes 20 --out b --concurrency 8").json
    assert together == alone | {"trajectories": "b/trajectories.jsonl"}
    assert sorted(recorded("b"), key=lambda record: record["seed"]) == recorded("a")


def test_episodes_really_overlap(cli, agent):
    name = agent("calls.append(__import__('threading').Barrier(4)); calls[0].wait(timeout=30)")
    assert cli(f"{TASK} --agent {name} --episodes 4 --concurrency 4").json["episodes"] == 4


@pytest.mark.parametrize(("reward", "seen"), [("shaped", [0, 0.08, 0.10, 0.30]), ("outcome", [None] * 4)])
def test_an_agent_sees_only_observations_and_cannot_edit_the_record(cli, agent, recorded, reward, seen):
    name = agent("calls.append(observation); observation.data.clear()")
    cli(f"{TASK} --agent {name} --episodes 1 --reward {reward}")
    assert {type(observation).__name__ for observation in calls_of(name)} == {"Observation"}
    assert [observation.reward for observation in calls_of(name)] == pytest.approx(seen)
    assert recorded()[0]["briefing_data"]["services"]


@pytest.mark.parametrize(
    ("failure", "said"), [("{}['cpu']", "KeyError: 'cpu'"), ("sys.exit(0)", "SystemExit: 0")]
)
def test_an_exception_in_the_agent_is_reported_and_not_done(cli, agent, recorded, failure, said):
    name = agent(f"calls.append(1)\nif len(calls) == 6: {failure}")
    ran = cli(f"{TASK} --agent {name} --episodes 3")
    assert ran.code == 1
    assert f"task_cpu_spike seed 1, step 2: {said}" in ran.err
    assert f"{name.replace(':Agent', '.py')}, line 15" in ran.err
    wanted = {"finished": False, "episodes": 2, "agent_errors": 1, "provider_errors": 0, "mean_score": 1}
    assert ran.json.items() >= wanted.items()

    assert cli(f"{TASK} --agent {name} --episodes 3").code == 0
    assert [record["seed"] for record in recorded()] == [0, 2, 1]


def test_an_agent_that_always_raises_stops_the_run_early(cli, agent):
    name = agent("calls.append(1); 1 / 0")
    ran = cli(f"eval --suite classic --agent {name}")
    assert (ran.code, len(calls_of(name))) == (1, 3)
    assert "UNFINISHED" in ran.out


def test_one_episode_that_always_meets_an_outage_holds_up_no_other(cli, agent):
    name = agent("calls.append(observation.message)\nif calls[-1] == calls[0]: raise ProviderOutage('503')")
    ran = cli(f"{TASK} --agent {name} --episodes 4")
    assert (ran.code, ran.json["episodes"], ran.json["provider_errors"]) == (1, 3, 3)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("", "either --suite NAME or --task ID"),
        ("--suite classic --task task_cpu_spike", "either --suite"),
        ("--suite clasic", "classic"),
        ("--suite classic --episodes 3", "--episodes goes with --task"),
        ("--task task_cpu", "unknown task"),
        ("--task task_cpu_spike --episodes 0", "episodes must be from 1"),
        ("--task task_cpu_spike --episodes 99999999999", "episodes must be from 1"),
        ("--task task_cpu_spike --seed -1", "seed must be"),
        (f"--task task_cpu_spike --seed {2**64 - 1} --episodes 2", "seed must be"),
        ("--suite classic --split dev", "split"),
        ("--suite classic --concurrency 0", "--concurrency"),
        ("--suite classic --workers 0", "--workers"),
        ("--suite classic --agent runbok", "did you mean 'runbook'"),
        ("--suite classic --agent llm", "needs --model"),
        ("--suite classic --agent random --model gpt-4o", "must take the model's settings"),
        ("--suite classic --agent absent:Agent", "No module named 'absent'"),
        ("--suite classic --agent json:Agent", "no attribute 'Agent'"),
        ("--suite classic --agent json:JSONDecoder", "is not an agent"),
        ("--suite classic --agent ./mine.py:Agent", "is not module:Class"),
        ("--suite classic --fallback gpt-4o", "--fallback needs --model"),
        ("--suite classic --model gpt-4o --model-arg temperature", "KEY=VALUE"),
        ("--suite classic --trials 0", "trials must be from 1"),
        ("--task task_cpu_spike --episodes 2000 --trials 1000", "at most 1,000,000 episodes"),
        ("--suite classic --by mechanisms", "did you mean 'mechanism'"),
        ("--suite classic --rpm 10", "--rpm needs --model"),
        ("--suite classic --model gpt-4o --rpm 0", "rpm"),
        ("--suite classic --model gpt-4o --rpm nan", "rpm"),
        ("--suite classic --max-cost 1", "--max-cost needs --model or --judge"),
        ("--suite classic --model gpt-4o --max-cost 0", "above 0"),
        ("--suite classic --model gpt-4o --max-cost nan", "above 0"),
        ("--suite classic --price 1,2", "--price needs --model or --judge"),
        ("--suite classic --model gpt-4o --price 1", "IN,OUT"),
        ("--suite classic --model gpt-4o --price 1,-2", "IN,OUT"),
        ("--suite classic --model gpt-4o --price gpt4o=1,2", "is not the --model"),
        ("--suite classic --url localhost:8000", "--url must be like"),
    ],
)
def test_bad_flags_are_refused_before_anything_is_written(cli, flags, cause):
    assert cli(f"eval {flags}").refused(cause)
    assert not Path("sft_data").exists()


def test_a_folder_that_cannot_take_records_is_refused_before_anyone_plays(cli, agent):
    Path("taken").touch()
    name = agent("calls.append(1)")
    assert cli(f"{TASK} --agent {name} --out taken").refused("taken")
    assert not calls_of(name)


ASYNC_AGENT = """
import asyncio, sys
from incident_env import ProviderOutage

loops = set()

class Agent:
    def __init__(self):
        self.plan = ["check_metrics", "read_logs", "restart_service", "declare_rca"]

    async def act(self, observation):
        await asyncio.sleep(0)
        loops.add(asyncio.get_running_loop())
        assert len(loops) == 1, "a shared client would break"
        FAILURE
        return {"action_type": self.plan.pop(0), "target": "auth-service"}
"""


@pytest.mark.parametrize(
    ("failure", "wanted"),
    [
        ("sys.exit(3)", {"agent_errors": 2, "episodes": 0}),
        ("raise asyncio.CancelledError", {"agent_errors": 2, "episodes": 0}),
        # The run stops at the fourth outage. A fifth counts too, if it ends at the same moment.
        ("raise ProviderOutage('down')", {"provider_errors": approx(4.5, abs=0.5), "episodes": 0}),
        ("pass", {"mean_score": 1, "episodes": 2}),
    ],
)
def test_an_async_agent_plays_and_fails_like_any_other(cli, agent, failure, wanted):
    name = agent()
    Path(name.replace(":Agent", ".py")).write_text(ASYNC_AGENT.replace("FAILURE", failure))
    report = cli(f"eval --task task_cpu_spike --episodes 2 --concurrency 2 --agent {name} --json").json
    assert {key: report[key] for key in wanted} == wanted


def test_progress_shows_in_a_log_file(cli, agent, monkeypatch):
    monkeypatch.setattr(terminal, "_LOG_EVERY_S", 0.001)
    logged = []
    monkeypatch.setattr(terminal, "note", logged.append)
    monkeypatch.setattr(sys, "logged", logged, raising=False)
    waits_for_the_log = """
    calls.append(1)
    deadline = time.monotonic() + 30
    while len(calls) == 5 and "1/2" not in str(sys.logged) and time.monotonic() < deadline:
        time.sleep(0.01)
    """
    assert cli(f"eval --task task_cpu_spike --episodes 2 --agent {agent(waits_for_the_log)}").code == 0
    assert sum(bool(re.fullmatch(r"\[0:\d\d:\d\d\] 1/2 episodes", line)) for line in logged) == 1
