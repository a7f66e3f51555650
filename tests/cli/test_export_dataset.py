"""`export` as the maker of a dataset: its balance, its splits, its card and its overlap with `test`."""

import json
from pathlib import Path

import pytest
import yaml

from incident_env.episode.records import Cause
from incident_env.episode.trajectories import append_record
from incident_env.evaluation.export import overlap

NOTHING = [{"action_type": "declare_rca", "target": "none"}]


@pytest.fixture
def add(record_actions, solution):
    """Add an episode of its own seed for each entry, relabelled with those fault types."""
    seeds = iter(range(1000))

    def write(*entries, actions=solution, agent="listed"):
        for entry in entries:
            record = record_actions(actions, agent, next(seeds))
            record.result.causes = [Cause(service="a", fault_type=name) for name in entry.split()]
            append_record("in.jsonl", record)

    return write


def seeds_in(path):
    return [json.loads(line)["seed"] for line in Path(path).read_text().splitlines()]


def kept(counts):
    return {name: each["kept"] for name, each in counts["fault_types"].items()}


@pytest.mark.parametrize("flags", ["--min-score 0.9", "--success", "--success --balance"])
def test_a_filter_that_loses_a_fault_type_warns(cli, add, flags):
    add("leak", "")
    add("leak", "deadlock", actions=NOTHING)
    ran = cli(f"export in.jsonl --out o {flags} --json")
    assert (ran.code, ran.json["lost_fault_types"]) == (0, ["deadlock"])
    assert kept(ran.json) == {"deadlock": 0, "leak": 1, "none": 1}
    assert "no episode is left of these fault types: deadlock." in ran.err
    assert "leak 2 1" in " ".join(cli(f"export in.jsonl --out o {flags}").out.split())
    assert cli("export in.jsonl --out o").err == ""


def test_balance_keeps_as_many_of_each_type_as_the_rarest_has(cli, add):
    add(*["leak"] * 9, *["spike"] * 2, *["deadlock"] * 4)
    counts = cli("export in.jsonl in.jsonl --balance --out o --json").json
    assert kept(counts) == {"deadlock": 2, "leak": 2, "spike": 2}
    assert (counts["rows"], counts["left_out"]) == (6, {"surplus": 24})
    Path("back.jsonl").write_text("".join(reversed(Path("in.jsonl").read_text().splitlines(keepends=True))))
    cli("export back.jsonl --balance --out p")
    assert seeds_in("o") == seeds_in("p")[::-1]


def test_balance_counts_each_cause_and_loses_no_type(cli, add):
    add("a common", "b common", "c", *["c common"] * 5, *["common"] * 5)
    counts = cli("export in.jsonl --balance --out o --json").json
    assert kept(counts) == {"a": 1, "b": 1, "c": 1, "common": 2}


def test_an_incident_is_in_one_split_and_stays_there(cli, add):
    add(*["leak"] * 30)
    line = "export in.jsonl --per-step --validation 0.3 --out rows.jsonl --json"
    counts = cli(line).json
    train, held_out = seeds_in("rows.jsonl"), seeds_in("rows.validation.jsonl")
    assert sorted([*set(train), *set(held_out)]) == list(range(30))
    assert 4 <= len(set(held_out)) <= 14
    assert (counts["rows"], counts["validation_rows"]) == (len(train + held_out), len(held_out))
    add(*["leak"] * 5)
    cli(line)
    assert [seed for seed in seeds_in("rows.validation.jsonl") if seed < 30] == held_out


def test_the_card_describes_the_files_and_replaces_only_a_card(cli, add):
    add(*["leak"] * 10, agent="`a|b\n# c")
    line = "export in.jsonl --success --validation 0.5 --out set/data/rows.jsonl --card"
    assert cli(line, "set/README.md").code == cli(line, "set/README.md").code == 0
    _, header, body = Path("set/README.md").read_text().split("---\n", 2)
    files = yaml.safe_load(header)["configs"][0]["data_files"]
    assert [each["split"] for each in files] == ["train", "validation"]
    for each in files:
        assert f"| {each['split']} | `{each['path']}` | {len(seeds_in('set/' + each['path']))} |" in body
    wanted = {"| `leak` | 10 | 10 |", "| `?a?b # c` | 10 | 10 |", "| `task_cpu_spike` | 10 | not checked |"}
    assert wanted <= set(body.splitlines())

    Path("README.md").write_text("My project")
    assert cli(line, "README.md").refused("would be lost")
    assert Path("README.md").read_text() == "My project"


def test_overlap_counts_test_incidents_with_the_same_services_and_causes(cli, record_actions, monkeypatch):
    monkeypatch.setattr(overlap, "TEST_INCIDENTS", 3)
    append_record("in.jsonl", record_actions(NOTHING))  # a classic task has one answer on both splits
    other_cause = record_actions(NOTHING, task_id="task_disk_full")
    other_cause.result.causes[0].service = "elsewhere"
    other_services = record_actions(NOTHING, task_id="task_memory_leak")
    other_services.briefing_data["services"].append("another")
    append_record("in.jsonl", other_cause)
    append_record("in.jsonl", other_services)
    counts = cli("export in.jsonl --check-overlap --out o --json").json
    assert counts["test_overlap"] == {"task_cpu_spike": 3, "task_disk_full": 0, "task_memory_leak": 0}

    append_record("in.jsonl", other_cause.model_copy(update={"task_id": "mine"}))
    assert cli("export in.jsonl --check-overlap --out p").refused("--check-overlap: unknown task 'mine'")
    assert not Path("p").exists()


def test_an_earlier_validation_file_is_not_left_to_overlap_new_rows(cli, add):
    add(*["leak"] * 12)
    assert cli("export in.jsonl --validation 0.3 --out rows.jsonl").code == 0
    before = seeds_in("rows.jsonl")
    assert cli("export in.jsonl --out rows.jsonl").refused("rows.validation.jsonl could overlap")
    assert seeds_in("rows.jsonl") == before
