import json
from pathlib import Path

import pytest


@pytest.fixture
def record(cli, agent, recorded):
    cli(f"eval --agent {agent()} --task task_cpu_spike --episodes 1")
    return recorded()[0]


@pytest.fixture
def replay(cli):
    def run(*records):
        Path("edited.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
        return cli("replay edited.jsonl")

    return run


def test_records_replay_bad_actions_and_all(cli, agent):
    junk = "if len(calls) < 4: return calls.append(1) or ['?', None, {'a': 1}, 'x' * 99999][len(calls) - 1]"
    cli(f"eval --agent {agent(junk)} --task task_cpu_spike --episodes 2")
    cli("eval --agent random --task task_expert --episodes 3 --reward outcome --max-steps 7 --split test")
    assert cli("replay sft_data/trajectories.jsonl") == (0, "5 identical, 0 different\n", "")


@pytest.mark.parametrize(
    ("edit", "named"),
    [
        (lambda r: r.update(briefing=r["briefing"] + " "), "briefing was"),
        (lambda r: r.update(seed=1), "briefing"),
        (lambda r: r.update(task_id="task_expert"), "task_id was"),
        (lambda r: r["briefing_data"].update(max_steps=11), "briefing_data max_steps was 11 but is now 10"),
        (lambda r: r["steps"][1].update(observation="all is well"), 'step 2 observation was "all is well"'),
        (lambda r: r["steps"][0]["data"].update(cpu_pct=1), "step 1 data cpu_pct was 1 "),
        (lambda r: r["steps"][2].update(reward=0.31), "step 3 reward was 0.31 but is now 0.3"),
        (lambda r: r["steps"][0]["health"].update({"postgres-db": "down"}), "step 1 health postgres-db"),
        (lambda r: r["steps"][0].update(action="text"), "step 1 has text"),
        (lambda r: r["steps"].pop(), "the record ends at step 3"),
        (lambda r: r["steps"].append(r["steps"][0]), "the episode ends at step 4"),
        (lambda r: r.update(total_reward=9), "total_reward was 9"),
        (lambda r: r.update(final_score=0.99), "final_score was 0.99"),
        (lambda r: r["result"].update(recovered=False), "result recovered was false"),
    ],
)
def test_any_difference_fails_and_is_placed(replay, record, edit, named):
    edited = json.loads(json.dumps(record))
    edit(edited)
    ran = replay(record, edited)
    assert ran.code == 1
    assert ran.out.startswith("edited.jsonl, line 2 ")
    assert named in ran.out
    assert ran.out.endswith("1 identical, 1 different\n")


def test_what_the_agent_and_the_judge_said_is_not_the_worlds_to_repeat(replay, record):
    record["steps"][0] |= {"reply": "...", "judge_score": 0.123, "judge_feedback": "Hm."}
    assert replay(record | {"judge": "a model", "system_prompt": "..."}).code == 0


def test_another_world_version_is_not_comparable_but_hides_no_difference(cli, replay, record):
    other = record | {"world_version": 0}
    ran = replay(record, other)
    assert ran.code == 3
    assert "1 not comparable" in ran.out
    assert replay(other, record | {"final_score": 0}).code == 1
    counts = cli("replay edited.jsonl --json").json
    assert (counts["identical"], counts["different"], counts["not_comparable"]) == (0, 1, 1)


def test_salted_records_need_their_salt(cli, record):
    cli("eval --agent random --task task_cpu_spike --episodes 1 --split test --salt pepper")
    assert "pepper" not in Path("sft_data/trajectories.jsonl").read_text()
    line = "replay sft_data/trajectories.jsonl"
    assert cli(line).refused("line 2: this episode was played with a salt")
    assert cli(line, "--salt", "sugar").refused("not the salt")
    assert cli(line, "--salt", "pepper").code == 0


def test_an_empty_file_proves_nothing(replay):
    assert replay().refused("no records")
