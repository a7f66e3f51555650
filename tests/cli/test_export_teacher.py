"""The teacher's reasoning in an export, and its labels for another agent's episodes."""

import json
from pathlib import Path

import pytest

from incident_env import ChatEnv
from incident_env.episode.trajectories import append_record

PLAYED = "sft_data/trajectories.jsonl"


def rows():
    return [json.loads(line) for line in Path("rows.jsonl").read_text().splitlines()]


@pytest.mark.parametrize("episodes", [4, pytest.param(200, marks=pytest.mark.integration)])
def test_exported_reasoning_quotes_what_was_seen_and_nothing_else(cli, episodes):
    cli("eval --task medium --episodes 4" if episodes == 4 else "eval --suite bench --salt pepper")
    checked = cli(
        f"export {PLAYED} --include-test --reasoning --out rows.jsonl --card README.md --json"
    ).json["reasoning"]
    assert checked["quoting_more_than_names"] >= 0.9 * checked["steps"] > 4 * episodes
    assert checked["unseen"] == 0
    assert f"| With reasoning | {checked['steps']} |" in Path("README.md").read_text()


def test_a_label_completes_the_very_prompt_that_the_student_had(cli):
    student = ChatEnv("task_cpu_spike", "json", record=PLAYED)
    looks = [
        json.dumps({"action_type": "check_metrics", "target": name})
        for name in ("api-gateway", "auth-service")
    ]
    prompts = [student.reset(seed=0)]
    for reply in (
        "no idea",
        f"<think>Mine.</think>{looks[0]}",
        looks[1],
        '{"action_type": "declare_rca", "target": "none"}',
    ):
        student.step(reply)
        prompts.append(student.messages)
    assert cli(f"export {PLAYED} --teacher runbook --reasoning --out rows.jsonl").code == 0
    assert [row["prompt"] for row in rows()] == prompts[:-1]
    labels = [row["completion"][0]["content"] for row in rows()]
    assert [label.rpartition("\n")[2] for label in labels[:3]] == [looks[1]] * 3
    assert "cpu_spike in auth-service" in labels[3]

    assert cli(f"export {PLAYED} --teacher runbook --format tools --out rows.jsonl").code == 0
    (call,) = rows()[2]["completion"][0]["tool_calls"]
    assert call["function"] == {"name": "check_metrics", "arguments": {"target": "auth-service"}}


@pytest.mark.parametrize(
    ("change", "flags", "cause"),
    [
        ({}, "--teacher random", "cannot teach"),
        ({}, "--teacher runbok", "did you mean 'runbook'"),
        ({}, "--teacher runbook --format dpo", "formats chat and tools"),
        ({"world_version": 1}, "--teacher runbook", "not 1"),
    ],
)
def test_bad_input_is_one_line_and_writes_nothing(cli, record_actions, solution, change, flags, cause):
    append_record(PLAYED, record_actions(solution).model_copy(update=change))
    assert cli(f"export {PLAYED} --out rows.jsonl {flags}").refused(cause)
    assert not Path("rows.jsonl").exists()


def test_a_record_that_the_teacher_cannot_read_is_named(cli, record_actions, solution):
    record = record_actions(solution)
    record.steps[0].data = {}
    append_record(PLAYED, record)
    assert cli(f"export {PLAYED} --out rows.jsonl --teacher runbook").refused("'runbook' failed at step 2")
