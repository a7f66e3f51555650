import json
import tracemalloc

import pytest

from incident_env import InputError
from incident_env.episode.episode import Episode
from incident_env.episode.trajectories import append_record
from incident_env.evaluation.branch_marks import marked
from incident_env.evaluation.export.training_file import Selection, export_records

FORMATS = ["chat", "tools", "openai", "dpo"]
BLAME = {"action_type": "declare_rca", "target": "redis-cache"}
DETOUR = {"action_type": "read_logs", "target": "redis-cache"}


@pytest.fixture
def export(tmp_path):
    """Export records, and return the rows and the counts."""

    def run(records, format="chat", reasoning=False, per_step=False, **selection):
        source, out = tmp_path / "in.jsonl", tmp_path / "out.jsonl"
        source.write_text("".join(json.dumps(record.model_dump()) + "\n" for record in records))
        out.unlink(missing_ok=True)
        counts = export_records(
            [source], out, format, Selection(**selection), reasoning=reasoning, per_step=per_step
        )
        return [json.loads(line) for line in out.read_text().splitlines()] if out.exists() else [], counts

    return run


@pytest.fixture
def good(record_actions, solution):
    return record_actions(solution, "good")


@pytest.fixture
def bad(record_actions, solution):
    return record_actions([solution[0], BLAME], "bad")


def actions(messages):
    return [json.loads(message["content"]) for message in messages if message["role"] == "assistant"]


def test_chat_alternates_and_ends_on_the_declaration(export, good, solution):
    (row,), _ = export([good])
    assert list(row) == ["messages", "task_id", "seed", "score"]
    assert [message["role"] for message in row["messages"]] == ["system", *["user", "assistant"] * 4]
    assert actions(row["messages"]) == solution
    heard = [message["content"] for message in row["messages"][1::2]]
    assert heard == [good.briefing, *(step.observation for step in good.steps[:-1])]


@pytest.mark.parametrize(
    ("format", "arguments"), [("tools", {"target": "auth-service"}), ("openai", '{"target": "auth-service"}')]
)
def test_tool_calls_take_the_trainers_form(export, good, format, arguments):
    (row,), _ = export([good], format)
    calls = [message["tool_calls"][0] for message in row["messages"][2::2]]
    assert [call["function"]["arguments"] for call in calls] == [arguments] * 4
    assert [message["tool_call_id"] for message in row["messages"][3::2]] == [
        call["id"] for call in calls[:-1]
    ]
    assert len({call["id"] for call in calls}) == 4
    assert {call["function"]["name"] for call in calls} <= {tool["function"]["name"] for tool in row["tools"]}


@pytest.mark.parametrize(("mode", "format"), [("json", "chat"), ("tools", "openai")])
def test_prompts_are_those_that_the_agent_sent(export, provider, record_llm, solution, mode, format):
    provider.script(*solution)
    (row,), _ = export([record_llm(provider.settings(mode=mode), reward="outcome")], format)
    sent = provider.requests[-1].body
    assert (row["messages"][:-1], row.get("tools")) == (sent["messages"], sent.get("tools"))


def test_per_step_rows_hold_no_later_observation(export, good):
    (whole,), _ = export([good])
    rows, _ = export([good], per_step=True)
    assert [row["prompt"] + row["completion"] for row in rows] == [
        whole["messages"][:end] for end in (3, 5, 7, 9)
    ]


@pytest.mark.parametrize("format", FORMATS)
def test_nothing_that_only_the_grader_knows_is_exported(export, good, bad, format, monkeypatch):
    monkeypatch.delattr(Episode, "step")  # and nothing is simulated
    clean, _ = export([good, bad], format)
    for record in (good, bad):
        record.system_prompt = record.steps[-1].observation = record.result.causes[0].service = "SECRET"
        for step in record.steps:
            step.judge_feedback, step.reward, step.health = "SECRET", 0.123, {"SECRET": "down"}
    assert export([good, bad], format)[0] == clean != []


@pytest.mark.parametrize("format", FORMATS)
def test_rewards_that_the_agent_was_shown_are_not_exported(
    export, provider, record_llm, solution, bad, format
):
    thoughts = ["CPU first.", "That paid +0.08, go on.", "The reward confirms it.", "Errors fell to 0.4."]
    provider.script(
        *(provider.says(json.dumps(act), why) for act, why in zip(solution, thoughts, strict=True))
    )
    record = record_llm(provider.settings())
    assert "Reward: +0.08" in json.dumps(provider.requests[-1].body)
    text = json.dumps(export([record, bad], format, reasoning=True)[0])
    assert "reward" not in text.lower()
    assert "+0.08" not in text
    assert "<think>\\nCPU first.\\n</think>" in text
    assert ("Errors fell to 0.4." in text) == (format != "dpo")
    assert "CPU first" not in json.dumps(export([record, bad], format)[0])


@pytest.mark.parametrize("arguments", [{"reward": "outcome"}, {"task_id": "easy", "reward": "shaped"}])
def test_reasoning_may_speak_of_penalties_where_no_reward_was_shown(export, record_actions, arguments):
    record = record_actions([{"action_type": "declare_rca", "target": "none"}], **arguments)
    record.steps[0].reasoning = "A needless restart has a penalty."
    assert "has a penalty" in json.dumps(export([record], reasoning=True)[0])


def test_the_environment_takes_what_was_exported(export, good, record_actions):
    for step in good.steps:
        step.reasoning = f'Step {step.step} is not {{"action_type": "wait"}}.'
    (row,), _ = export([good], reasoning=True)
    replies = [message["content"] for message in row["messages"][2::2]]
    assert all(reply.startswith("<think>") for reply in replies)
    assert record_actions(replies).result == good.result


def test_format_errors_and_invalid_actions_are_left_out(export, record_actions, solution):
    slips = ["Let me see.", {"action_type": "read_logs", "target": "nowhere"}]
    (row,), counts = export([record_actions([solution[0], *slips, *solution[1:]]), record_actions(slips * 5)])
    assert actions(row["messages"]) == solution
    assert "nowhere" not in json.dumps(row)
    assert (counts.unusable_steps, counts.left_out) == (2, {"no_usable_step": 1})


def test_a_forced_ending_is_not_taught(export, record_actions, solution):
    (row,), _ = export([record_actions([solution[0], {"action_type": "give_up"}])])
    assert actions(row["messages"]) == solution[:1]


@pytest.mark.parametrize("format", FORMATS)
def test_test_episodes_are_left_out_unless_asked_for(export, record_actions, solution, format):
    records = [record_actions(played, split="test") for played in (solution, [BLAME])]
    rows, counts = export(records, format)
    assert (rows, counts.left_out) == ([], {"test_split": 2})
    assert export(records, format, include_test=True)[0]


def test_filters_and_duplicates(export, good, bad):
    twin = good.model_copy(update={"agent": "twin", "run_id": "other"})
    _, counts = export([good, bad, twin])
    assert (counts.rows, counts.duplicate_rows) == ({"good": 1, "bad": 1}, 1)
    assert export([good, bad], min_score=1.0)[1].rows == {"good": 1}
    assert export([good, bad], agents=[" BAD "])[1].rows == {"bad": 1}
    assert export([good, twin], runs=["other"])[1].rows == {"twin": 1}
    assert export([good], tasks=["task_disk_full"])[1].left_out == {"other_task": 1}


@pytest.mark.parametrize("format", FORMATS)
def test_rows_name_their_episode_where_the_format_allows(export, record_actions, solution, format):
    records = [record_actions(played, seed=5) for played in (solution, [BLAME])]
    row = export(records, format)[0][0]
    labels = {name: row[name] for name in ("task_id", "seed", "score") if name in row}
    assert labels == ({} if format == "openai" else {"task_id": "task_cpu_spike", "seed": 5, "score": 1.0})


def test_success_keeps_a_slow_success_and_holds_for_the_chosen_side(
    export, good, bad, record_actions, solution
):
    slow, unrepaired = record_actions([DETOUR] * 5 + solution), record_actions([DETOUR, solution[-1]])
    rows, counts = export([good, slow, unrepaired], success=True)
    assert ([row["score"] < 0.9 for row in rows], counts.left_out) == ([False, True], {"no_success": 1})
    assert export([bad, unrepaired], "dpo")[0] != export([bad, unrepaired], "dpo", success=True)[0] == []
    assert export([bad, good], "dpo", success=True)[0]


def test_a_pair_is_the_step_where_two_episodes_part(export, good, bad, solution):
    (row,), counts = export([bad, good], "dpo", min_score=0.9)
    assert list(row) == ["prompt", "chosen", "rejected", "task_id", "seed", "score"]
    assert actions(row["prompt"]) == solution[:1]
    assert row["prompt"][-1] == {"role": "user", "content": good.steps[0].observation}
    assert (actions(row["chosen"]), actions(row["rejected"])) == ([solution[1]], [BLAME])
    assert counts.rows == {"good": 1}


def test_an_action_is_worth_the_best_that_came_of_it(export, good, bad, record_actions, solution):
    middling = record_actions([DETOUR, solution[-1]])
    assert bad.final_score < middling.final_score < good.final_score
    rows, _ = export([bad, middling, good], "dpo")
    assert [(*actions(row["chosen"]), *actions(row["rejected"])) for row in rows] == [
        (solution[0], DETOUR),
        (solution[1], BLAME),
    ]


def test_a_branch_gives_way_to_an_agent_that_took_its_action(export, bad, record_actions, solution):
    hasty = record_actions([solution[0], *solution[2:]])
    branch = marked(hasty, bad, step=2)
    assert export([branch, bad], "dpo")[0] == []
    for records in ([branch, hasty, bad], [hasty, branch, bad]):
        assert export(records, "dpo")[0] == export([hasty, bad], "dpo")[0] != []


def test_no_pair_without_one_incident_and_two_scores(export, good, bad, record_actions, solution):
    tied = record_actions([solution[1], solution[0], *solution[2:]])
    others = [bad.model_copy(update=change) for change in ({"seed": 1}, {"world_version": 99})]
    for other in (good, tied, *others):
        assert export([good, other], "dpo")[0] == []
    assert export([bad, record_actions([DETOUR, solution[-1]])], "dpo", min_score=0.9)[0] == []


def test_trajectories_are_never_overwritten(tmp_path, good):
    source, link, other = (tmp_path / name for name in ("in.jsonl", "link.jsonl", "other.jsonl"))
    append_record(source, good)
    append_record(other, good)
    link.symlink_to(source)
    before = source.read_bytes()
    for out, cause in [
        (source, "one of the inputs"),
        (link, "one of the inputs"),
        (other, "holds trajectories"),
        (tmp_path, "not a regular file"),
    ]:
        with pytest.raises(InputError, match=cause):
            export_records([source], out, "chat", Selection())
    assert source.read_bytes() == other.read_bytes() == before


def test_a_failure_leaves_the_earlier_export_and_no_draft(tmp_path, good):
    source, out = tmp_path / "in.jsonl", tmp_path / "out.jsonl"
    source.write_text(good.model_dump_json() + "\nnot a record\n")
    out.write_text("earlier")
    with pytest.raises(InputError, match="line 2"):
        export_records([source], out, "chat", Selection())
    assert out.read_text() == "earlier"
    assert sorted(tmp_path.iterdir()) == [source, out]


@pytest.mark.parametrize("format", ["chat", "dpo"])
def test_memory_stays_flat(tmp_path, record_actions, solution, format):
    def peak_bytes(seeds):
        source = tmp_path / f"{seeds}.jsonl"
        records = (
            record_actions(played, seed=seed) for seed in range(seeds) for played in (solution, [BLAME])
        )
        source.write_text("".join(record.model_dump_json() + "\n" for record in records))
        tracemalloc.start()
        counts = export_records([source], tmp_path / f"{seeds}.out", format, Selection())
        _, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        assert counts.rows.total() > seeds / 2
        return peak

    assert peak_bytes(20) * 2 > peak_bytes(200)
