import json
from collections import Counter
from pathlib import Path

import pytest

from incident_env.catalog.actions import ACTION_TYPES
from incident_env.episode.trajectories import append_record, read_records

PLAYED, BRANCHES = "sft_data/trajectories.jsonl", "sft_data/branches.jsonl"


def pairs(cli, *flags):
    assert cli(f"export {PLAYED} {BRANCHES} --format dpo --out dpo.jsonl", *flags).code == 0
    return [json.loads(line) for line in Path("dpo.jsonl").read_text().splitlines()]


def action(message):
    return json.loads(message["content"].rpartition("</think>")[2])


def test_each_branch_shares_a_prefix_scores_lower_and_gives_one_pair(cli):
    cli("eval --task easy --episodes 3")
    counts = cli(f"branch {PLAYED} --min-score 0 --json").json
    sources = {record.seed: record for record in read_records(PLAYED)}
    expected = []
    for branch in read_records(BRANCHES):
        source, shared = sources[branch.seed], branch.branched_at - 1
        heard = [step.observation for step in branch.steps[:shared]]
        assert heard == [step.observation for step in source.steps[:shared]]
        mistake = branch.steps[shared].action
        assert (branch.final_score, -len(branch.steps)) < (source.final_score, -len(source.steps))
        assert (branch.agent, branch.run_id != source.run_id) == ("runbook+branch", True)
        expected.append(
            [[source.briefing, *heard], source.steps[shared].action["action_type"], mistake["action_type"]]
        )
    found = [
        [
            [message["content"] for message in row["prompt"][1::2]],
            action(row["chosen"][0])["action_type"],
            action(row["rejected"][0])["action_type"],
        ]
        for row in pairs(cli)
    ]
    assert sorted(found) == sorted(expected)
    assert len(found) == counts["added"]
    assert len({len(prefix) for prefix, *_ in found}) > 2
    assert cli(f"replay {BRANCHES}").code == 0


def test_a_remedy_that_does_as_well_sooner_is_no_mistake(cli, record_actions, solution):
    spare_look = {"action_type": "check_health", "target": "auth-service"}
    append_record(PLAYED, record_actions([*solution[:2], spare_look, *solution[2:]]))
    cli(f"branch {PLAYED} --tries 20")
    too_soon = {
        branch.branched_at
        for branch in read_records(BRANCHES)
        if branch.steps[branch.branched_at - 1].action == solution[2]
    }
    assert too_soon == {1, 2}


def test_a_branch_is_never_chosen_and_never_a_demonstration(cli, record_actions, solution):
    append_record(PLAYED, record_actions(["not JSON", *solution]))
    made = cli(f"branch {PLAYED} --tries 6 --json").json["added"]
    rows = pairs(cli)
    assert len(rows) == made
    assert all(action(row["chosen"][0]) == solution[len(row["prompt"]) // 2 - 1] for row in rows)
    assert cli(f"export {BRANCHES} --format dpo --out alone.jsonl").refused("no preference pairs")
    chat = cli(f"export {PLAYED} {BRANCHES} --out chat.jsonl --json").json
    assert (chat["rows"], chat["left_out"]) == (1, {"branch": made})


def test_a_teachers_pairs_differ_in_their_reasoning_and_at_every_kind_of_decision(cli):
    cli("eval --task medium --seed 1 --episodes 1")
    cli(f"branch {PLAYED} --tries 9")
    sides = [(row["chosen"][0], row["rejected"][0]) for row in pairs(cli, "--reasoning")]
    for side in zip(*sides, strict=True):
        roles = Counter(ACTION_TYPES[action(message)["action_type"]].role for message in side)
        assert roles.keys() == {"look", "pause", "remedy", "declaration"}
    assert roles["declaration"] < len(sides) / 4
    for chosen, rejected in sides:
        assert chosen["content"].split("</think>")[0] != rejected["content"].split("</think>")[0]
        assert chosen["content"][:30] == rejected["content"][:30]  # Both begin by quoting what was seen.


def test_a_record_cannot_name_a_module_to_be_run(cli, record_actions, solution):
    Path("planted.py").write_text("open('ran', 'w').close()")
    append_record(PLAYED, record_actions(solution).model_copy(update={"agent": "planted:Agent"}))
    assert cli(f"branch {PLAYED}").code == 0
    assert not Path("ran").exists()


def test_another_agents_reasoning_does_not_give_the_chosen_side_away(cli, record_actions, solution):
    record = record_actions(solution)
    for step in record.steps:
        step.reasoning = f"My thought at step {step.step}."
    append_record(PLAYED, record.model_copy(update={"agent": "runbook"}))  # whose actions these are not
    cli(f"branch {PLAYED}")
    for row in pairs(cli, "--reasoning"):
        (chosen,), (rejected,) = row["chosen"], row["rejected"]
        assert chosen["content"].split("</think>")[0] == rejected["content"].split("</think>")[0]
        assert action(chosen) != action(rejected)


def test_a_second_run_adds_only_what_is_missing(cli, record_actions, solution):
    append_record(PLAYED, record_actions(solution))
    first, again, more = (cli(f"branch {PLAYED} --json --tries {tries}").json for tries in (1, 1, 5))
    assert (again["branches"], again["added"]) == (first["added"], 0)
    assert len(list(read_records(BRANCHES))) == more["branches"] == first["added"] + more["added"]


def test_a_salt_is_needed_and_reaches_no_branch(cli, record_actions, solution):
    append_record(PLAYED, record_actions(solution, salt="pepper"))
    assert cli(f"branch {PLAYED}").refused("line 1: this episode was played with a salt")
    assert cli(f"branch {PLAYED} --salt pepper").code == 0
    assert "pepper" not in Path(BRANCHES).read_text()
    assert cli(f"branch {BRANCHES}").refused("the file that branches are added to")


@pytest.mark.parametrize(
    ("change", "flags", "cause"),
    [
        ({"final_score": 0.5}, "", "has no episode"),
        ({"world_version": 0}, "", "has no episode"),
        ({"seed": 1}, "", "line 1: the episode does not replay"),
        ({}, "--min-score 90", "--min-score"),
        ({}, "--tries 0", "--tries"),
    ],
)
def test_bad_input_is_one_line_and_writes_nothing(cli, record_actions, solution, change, flags, cause):
    append_record(PLAYED, record_actions(solution).model_copy(update=change))
    assert cli(f"branch {PLAYED} {flags}").refused(cause)
    assert not Path(BRANCHES).exists()
