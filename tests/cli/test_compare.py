import subprocess
import sys
from pathlib import Path

import pytest
from pytest import approx
from scipy import stats

TASK = "eval --task task_cpu_spike"
BOTH = "compare a/trajectories.jsonl b/trajectories.jsonl"
PAIR = f"{BOTH} --run runbook --run random"


@pytest.fixture
def play(cli):
    def both(a="--episodes 2", b="--episodes 2"):
        return cli(f"{TASK} --out a --json {a}").json, cli(f"{TASK} --out b --json --agent random {b}").json

    return both


def test_it_lists_the_runs_when_none_is_named(cli, play):
    reports = play("--episodes 2 --trials 2", "--episodes 3")
    keys = ("run_id", "agent", "episodes", "incidents", "mean_score")
    runs = cli(f"{BOTH} a/trajectories.jsonl --json").json["runs"]
    assert [[run[key] for key in keys] for run in runs] == [
        [report[key] for key in keys] for report in reports
    ]
    assert all(report["run_id"] in cli(BOTH).out for report in reports)


def test_a_worked_example(cli, play, rewrite):
    """A has two trials of seeds 0 to 4, and B one of seeds 1 to 6."""
    a, b = play("--episodes 5 --trials 2", "--episodes 6 --seed 1")
    scores = {
        "runbook": [(0, 0), (1, 0.5), (0.1, 0.2), (0, 0.5), (1, 1)],
        "random": [(), (0.25,), (0.15,), (0.5,)],
    }
    scores["random"] += [(0,)] * 3

    def edit(record):
        record["final_score"] = scores[record["agent"]][record["seed"]][record["trial"]]
        record["result"]["user_harm"] = record["seed"] ** 2 if record["agent"] == "random" else 0

    rewrite(edit, "a")
    rewrite(edit, "b")
    found = cli(f"{PAIR} --json").json
    assert [found[key] for key in ("incidents", "wins", "ties", "losses")] == [4, 2, 1, 1]
    assert (found["mean_score_a"], found["mean_score_b"]) == approx((2.15 / 4, 0.9 / 4))
    assert found["mean_difference"] == approx((0.5 + 0 - 0.25 + 1) / 4)
    assert (found["a"]["unshared_incidents"], found["b"]["unshared_incidents"]) == (1, 2)
    paired = stats.ttest_rel([0] * 4, [1, 4, 9, 16]).confidence_interval()
    assert found["differences"]["user_harm"]["ci95"] == approx(paired)
    assert found["tasks"]["task_cpu_spike"] == found["mechanisms"]["cpu_spike"]
    assert found["tasks"]["task_cpu_spike"].items() <= found.items()

    mirrored = cli(f"{BOTH} --run {b['run_id'][:6]} --run {a['run_id']} --json").json
    assert [-end for end in reversed(mirrored["ci95"])] == approx(found["ci95"])
    out = cli(f"{PAIR} --by topology").out
    assert all(words in out for words in ("No difference is shown", "2/1/1", "classic", "only B played"))


def test_pairing_shows_a_small_steady_gain_that_separate_intervals_hide(cli, play, rewrite):
    def edit(record):
        record["final_score"] = record["seed"] % 2 * 0.85 + (0.15 if record["agent"] == "runbook" else 0)

    play("--episodes 40", "--episodes 40")
    rewrite(edit, "a")
    rewrite(edit, "b")
    a, b = play("--episodes 40", "--episodes 40")
    assert a["ci95"][0] < b["ci95"][1]
    assert "A scores higher: A - B is +0.150" in cli(PAIR).out


def test_it_says_how_many_incidents_would_show_a_difference(cli, play, rewrite):
    def edit(record):
        record["final_score"] = 0.97 if record["agent"] == "runbook" else float(record["seed"] % 5 > 0)

    def compared(episodes):
        play(f"--episodes {episodes}", f"--episodes {episodes}")
        rewrite(edit, "a")
        rewrite(edit, "b")
        return cli(PAIR).out

    out = compared(10)
    needed = cli(f"{PAIR} --json").json["incidents_needed"]
    assert "No difference is shown" in out
    assert f"{needed} shared incidents would show it" in out
    out = compared(needed)
    assert ("A scores higher" in out, "would show it" in out) == (True, False)


def test_equal_runs_are_not_promised_a_difference(cli, play, rewrite):
    play()
    for folder in "ab":
        rewrite(lambda record: record.update(final_score=0.5), folder)
    assert "too small for even 1,000,000 incidents" in cli(PAIR).out


@pytest.mark.parametrize(
    ("a", "b", "cause"),
    [
        ("", "--seed 5", "no task and seed in common"),
        ("", "--split test", "differ in split"),
        ("--split test --salt one", "--split test --salt two", "differ in salt_hash"),
        ("", "--max-steps 9", "differ in max_steps"),
    ],
)
def test_other_incidents_are_never_paired(cli, play, a, b, cause):
    play(f"--episodes 1 {a}", f"--episodes 1 {b}")
    assert cli(PAIR).refused(cause)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"world_version": 0}, "not comparable: world_version"),
        ({"briefing": "Another."}, "a catalogue was edited"),
        ({"final_score": 7}, "line 1: final_score"),
    ],
)
def test_nor_are_other_worlds(cli, play, rewrite, change, cause):
    play()
    rewrite(lambda record: record.update(change), "b")
    assert cli(PAIR).refused(cause)


def test_versions_under_one_id_are_not_pooled(cli, play, rewrite):
    play()
    rewrite(lambda record: record.update(world_version=100 + record["seed"]), "b")
    assert len(cli(f"{BOTH} --json").json["runs"]) == 3
    assert cli(PAIR).refused("'random' fits 2 runs")


def test_a_fallbacks_episodes_are_left_out(cli, play, rewrite):
    play()
    rewrite(lambda record: record["steps"][0].update(fallback=record["seed"] == 0), "b")
    found = cli(f"{PAIR} --json").json
    assert (found["incidents"], found["b"]["fallback_episodes"]) == (1, 1)


def test_bad_input(cli, play):
    play()
    Path("empty").touch()
    assert cli("compare empty").refused("no records")
    assert cli("compare absent").refused("No such file")
    assert cli(f"{BOTH} --run runbook").refused("--run twice")
    assert cli(f"{BOTH} --run runbook --run runbook").refused("both names")
    assert cli(f"{BOTH} --run runbok --run random").refused("did you mean 'runbook'")
    assert cli(f"{BOTH} --by topology").refused("--by needs")


def test_it_never_simulates(play):
    play()
    code = f"import sys; from incident_env.cli import main; main({PAIR.split()}); print(*sys.modules)"
    out = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert "A - B" in out
    assert not {"numba", "litellm", "incident_env.engine"} & set(out.split())


def test_each_interface_is_a_run_of_its_own_on_the_same_incidents(cli):
    a, b = (cli(f"{TASK} --episodes 2 --json --interface {name}").json for name in ("json", "shell"))
    file = "compare sft_data/trajectories.jsonl"
    assert [run["interface"] for run in cli(f"{file} --json").json["runs"]] == ["json", "shell"]
    out = cli(f"{file} --run {a['run_id']} --run {b['run_id']}").out
    assert "B: runbook with the shell interface" in out
    assert "0/2/0" in out
