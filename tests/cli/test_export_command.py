import json
from pathlib import Path

import pytest

from incident_env.episode.trajectories import append_record


@pytest.fixture
def played(record_actions, solution):
    append_record("in.jsonl", record_actions(solution, "[bold]good\x1b[2J"))
    append_record("in.jsonl", record_actions(["Hm.", solution[-1]], "hasty"))
    append_record("in.jsonl", record_actions(solution, "tester", split="test"))


@pytest.mark.usefixtures("played")
def test_counts_are_printed_by_agent(cli):
    ran = cli("export in.jsonl in.jsonl --out data/chat.jsonl")
    lines = [" ".join(line.split()) for line in ran.out.splitlines()]
    assert ran.code == 0
    assert {"[bold]good?[2J 2 1", "hasty 2 1", "Duplicate rows dropped: 2"} <= set(lines)
    assert "2 of the test split" in ran.out
    assert len(Path("data/chat.jsonl").read_text().splitlines()) == 2


@pytest.mark.usefixtures("played")
def test_json_counts(cli):
    assert cli("export in.jsonl --format OpenAI --agent hasty --task task_cpu_spike --out o --json").json == {
        "format": "openai",
        "out": "o",
        "read": 3,
        "episodes": 1,
        "rows": 1,
        "left_out": {"other_agent": 2},
        "unusable_steps": 1,
        "duplicate_rows": 0,
        "agents": {"hasty": {"episodes": 1, "rows": 1}},
        "validation_rows": 0,
        "fault_types": {"cpu_spike": {"available": 1, "kept": 1}},
        "lost_fault_types": [],
        "test_overlap": {},
        "reasoning": None,
    }


@pytest.mark.usefixtures("played")
@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("missing.jsonl", "missing.jsonl: No such file"),
        ("empty.jsonl", "empty.jsonl holds no records"),
        ("in.jsonl --format csv", "csv"),
        ("in.jsonl --min-score 90", "from 0 to 1"),
        ("in.jsonl --min-score nan", "from 0 to 1"),
        ("in.jsonl --validation 10", "such as 0.1"),
        ("in.jsonl --validation 0.5", "leaves a split empty"),
        ("in.jsonl --format dpo --balance", "not for dpo"),
        ("in.jsonl --card out.jsonl", "where the rows go"),
        ("in.jsonl --card in.jsonl", "one of the inputs"),
        ("in.jsonl --card .", "not a regular file"),
        ("in.jsonl --agent nobody", "3 not of --agent"),
        ("in.jsonl --format openai --per-step", "--per-step is for"),
        ("in.jsonl --format dpo --agent hasty", "no preference pairs"),
    ],
)
def test_what_gives_no_file_says_why(cli, line, cause):
    Path("empty.jsonl").touch()
    assert cli(f"export {line} --out out.jsonl").refused(cause)
    assert not Path("out.jsonl").exists()


@pytest.mark.parametrize("damage", [{}, {"action_types": 3}])
def test_a_damaged_briefing_is_refused(cli, record_actions, solution, damage):
    append_record("in.jsonl", record_actions(solution).model_copy(update={"briefing_data": damage}))
    assert cli("export in.jsonl --out out.jsonl").refused("line 1: briefing_data.action_types")


@pytest.mark.usefixtures("played")
def test_a_file_saved_on_windows_gives_the_same_export(cli):
    Path("saved.jsonl").write_bytes(
        b"\xef\xbb\xbf" + Path("in.jsonl").read_bytes().replace(b"\n", b"\r\n\r\n")
    )
    cli("export in.jsonl --out a")
    cli("export saved.jsonl --out b")
    assert Path("a").read_bytes() == Path("b").read_bytes()


def test_runbook_against_random_gives_pairs(cli):
    for name in ("runbook", "random"):
        cli(f"eval --agent {name} --task task_memory_leak --episodes 5")
    counts = cli("export sft_data/trajectories.jsonl --format dpo --out dpo.jsonl --json").json
    rows = [json.loads(line) for line in Path("dpo.jsonl").read_text().splitlines()]
    assert counts["agents"]["runbook"]["rows"] == len(rows) > 0
    assert all(row["chosen"] != row["rejected"] for row in rows)
