"""What `eval` says of a run that went badly, or that is too short to trust."""

import pytest

from tests.fixtures.strict_models import answer, completion

TASK = "eval --task task_cpu_spike"
RIGHT = {"action_type": "declare_rca", "target": "auth-service"}
FILTERED = answer(completion({"content": None}, "content_filter"))


@pytest.fixture
def line(provider):
    return f"{TASK} --model openai/scripted --api-base {provider.url} --episodes 1"


def test_a_run_with_no_valid_action_says_so_and_why(cli, agent):
    name = agent("return {'action_type': 'read_logs', 'target': 'auth-servise'}")
    line = f"{TASK} --agent {name} --episodes 2 --max-steps 3"
    out = cli(line).out
    assert "No action was valid" in out
    assert "Invalid actions: 6 of 6. The first: unknown service 'auth-servise'" in out
    assert (
        cli(f"{line} --json").json.items() >= {"actions": 6, "invalid_actions": 6, "format_errors": 0}.items()
    )


def test_replies_that_hit_the_token_limit_are_counted(cli, line, provider, recorded):
    provider.script(answer(completion({"content": None, "reasoning_content": "First I"}, "length")), RIGHT)
    out = cli(line).out
    assert "Replies that hit the token limit: 1 of 2." in out
    assert "No action was valid" not in out
    assert [step["finish_reason"] for step in recorded()[0]["steps"]] == ["length", "stop"]
    assert cli(f"{line} --json").json.items() >= {"cut_off_replies": 1, "invalid_actions": 0}.items()


def test_a_filtered_reply_is_counted_and_never_scored(cli, line, provider, second_provider, recorded):
    provider.script(FILTERED)
    ran = cli(line)
    assert (ran.code, recorded()) == (1, [])
    assert "refusals or content filters, which --fallback may get past: 3." in ran.out

    second_provider.script(RIGHT)
    backed = f"{line} --fallback openai/spare --fallback-api-base {second_provider.url}"
    assert "refused or filtered, and the other answered: 1." in cli(backed).out
    report = cli(f"{backed} --json").json
    assert (report["mean_score"], report["fallback"]["refusals"]) == (None, 1)


def test_a_wide_interval_is_explained_until_it_is_narrow(cli, agent):
    line = f"{TASK} --agent {agent()}"
    out = cli(f"{line} --episodes 4").out
    assert all(words in out for words in ("0.40 to 1.00", "rests on 4 incidents", "About 36 like these"))
    out = cli(f"{line} --episodes 36").out
    assert ("0.90 to 1.00" in out, "is wide" in out) == (True, False)


def test_easys_test_split_is_said_to_overlap_train(cli):
    assert "can answer from memory" in cli("eval --task easy --split test --episodes 1").out
    assert "from memory" not in cli("eval --task easy --episodes 1").out
