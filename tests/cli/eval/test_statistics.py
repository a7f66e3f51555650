"""Trials, groupings and the figures of the report."""

import pytest
from pytest import approx
from scipy import stats

from incident_env.cli import terminal

TASK = "eval --task task_cpu_spike"


@pytest.fixture
def suite(write_catalog):
    folder = write_catalog({"suites/mine.yaml": {"tasks": {"task_cpu_spike": 4, "task_expert": 2}}})
    return f"eval --suite mine --catalog {folder}"


def test_raising_the_trials_plays_only_what_is_missing(cli, recorded):
    once, thrice = (cli(f"{TASK} --episodes 2 --trials {trials} --json").json for trials in (1, 3))
    assert (thrice["run_id"], thrice["episodes"], thrice["incidents"]) == (once["run_id"], 6, 2)
    assert cli(f"{TASK} --episodes 2 --json").json == once
    assert [(each["trial"], each["seed"]) for each in recorded()] == [
        (t, s) for t in range(3) for s in (0, 1)
    ]


def test_repeating_an_incident_narrows_no_interval(cli):
    once, often = (cli(f"{TASK} --agent random --episodes 6 --trials {k} --json").json for k in (1, 5))
    assert often["episodes"] == 30
    for key in ("ci95", "success_ci95", "steps_ci95"):
        assert often[key] == approx(once[key])
    assert often["user_harm"]["ci95"] == approx(once["user_harm"]["ci95"])


def test_pass_k_by_a_worked_example(cli, provider):
    """Three incidents succeed in 3, 2 and 0 of three trials."""
    win = [{"action_type": name, "target": "auth-service"} for name in ("restart_service", "declare_rca")]
    loss = [{"action_type": "declare_rca", "target": "redis-cache"}]
    provider.script(*win, *win, *loss, *win, *loss, *loss, *win, *win, *loss)
    line = f"{TASK} --model openai/scripted --api-base {provider.url} --concurrency 1 --episodes 3 --trials 3"
    report = cli(f"{line} --json").json
    chances = {k: chance["mean"] for k, chance in report["pass_k"].items()}
    assert chances == approx({"1": (1 + 2 / 3) / 3, "2": (1 + 1 / 3) / 3, "3": 1 / 3})
    assert report["success_rate"] == approx(5 / 9)
    assert report["pass_k"]["3"]["ci95"] == approx(stats.binomtest(1, 3).proportion_ci(method="exact"))
    assert "Over 3 incidents: pass^1 56%, pass^2 44%, pass^3 33%." in cli(line).out


def test_an_unfinished_run_is_a_marked_and_fair_sample(cli, suite, agent, recorded):
    line = f"{suite} --trials 3 --agent {agent('calls.extend([1] * first); assert len(calls) <= 8')}"
    ran = cli(f"{line} --json")
    tasks = ["task_cpu_spike", "task_expert", "task_cpu_spike"] * 3
    assert [(each["task_id"], each["trial"]) for each in recorded()] == [(tasks[i], i // 6) for i in range(8)]
    assert ran.json.items() >= {"finished": False, "stopped": "failures", "planned": 18}.items()
    assert [chance["incidents"] for chance in ran.json["pass_k"].values()] == [6, 2, 0]
    assert ran.json["pass_k"]["3"]["mean"] is None
    assert ran.json["success_rate"] == approx(4 / 6)  # by incident: by episode it would be 5 of 8
    assert "trial 1" in ran.err
    assert "UNFINISHED: 10 of 18" in cli(line).out


def test_groups(cli, suite, rewrite):
    def edit(record):
        if record["task_id"] == "task_cpu_spike":
            record["topology"] = ["shop", "shop", "hotel", None][record["seed"]]
            record["result"]["causes"] *= [1, 2, 0, 0][record["seed"]]
            record["withheld"] = record["seed"] == 3

    cli(suite)
    rewrite(edit)
    report = cli(f"{suite} --json").json
    sizes = {
        key: {name: row["episodes"] for name, row in report[key].items()} for key in report.keys() & GROUPS
    }
    assert sizes == GROUPS
    assert report["withheld"] == 1
    assert report["mechanisms"]["bad_deployment"] == report["tasks"]["task_expert"]
    assert "bad_deployment" not in cli(suite).out
    assert all(name in cli(f"{suite} --by Mechanism,topology").out for name in ("bad_deployment", "hotel"))


GROUPS = {
    "tasks": {"task_cpu_spike": 4, "task_expert": 2},
    "mechanisms": {"cpu_spike": 2, "none": 1, "bad_deployment": 2, "connection_pool_exhausted": 2},
    "topologies": {"classic": 2, "shop": 2, "hotel": 1},
}


def test_recovery_and_harm_count_only_the_records_that_have_them(cli, rewrite):
    figures = [(60, 100), (90, 200), (180, 300), (None, 1000), (None, None)]

    def edit(record):
        record["result"]["time_to_recover_s"], record["result"]["user_harm"] = figures[record["seed"]]

    assert cli(f"{TASK} --episodes 5 --json").json["user_harm"]["mean"] > 0
    rewrite(edit)
    report = cli(f"{TASK} --episodes 5 --json").json
    means = {
        key: (report[key]["mean"], report[key]["incidents"]) for key in ("restored", "time_to_recover_s")
    }
    assert means == {"restored": (0.75, 4), "time_to_recover_s": (110, 3)}
    high = stats.ttest_1samp([100, 200, 300, 1000], 0).confidence_interval().high
    assert report["user_harm"] == {"mean": 400, "ci95": [0, approx(high)], "incidents": 4}
    assert (
        "restored in 75% of episodes, and there the time to recover was 110 s"
        in cli(f"{TASK} --episodes 5").out
    )


def test_a_narrow_terminal_loses_no_column(cli, suite, monkeypatch):
    monkeypatch.setattr(terminal, "_UNWRAPPED_COLUMNS", 70)
    out = cli(f"{suite} --trials 2").out
    assert out.count("task_cpu_spike") == 2
    assert all(heading in out for heading in ("95% interval", "pass^2", "recovery", "harm"))
    assert "…" not in out
