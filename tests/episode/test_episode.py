import copy
import json
import pickle
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from incident_env import EpisodeOver, IncidentAction, InputError
from incident_env.catalog.actions import ACTION_TYPES
from incident_env.catalog.loader import open_catalog
from incident_env.episode.arguments import Arguments
from incident_env.episode.episode import Episode

TASKS = [task.id for task in open_catalog().tasks() if task.id != "oncall"]  # which has its own tests
LOGS = {"action_type": "read_logs", "target": "auth-service"}


def start(task_id="task_cpu_spike", seed=0, **arguments):
    return Episode(Arguments(task_id=task_id, **arguments), seed)


@pytest.mark.parametrize(
    "sent",
    [
        json.dumps(LOGS),
        f"\ufeff {json.dumps(LOGS)}\r\n",
        json.dumps(LOGS).encode(),
        IncidentAction(**LOGS),
        {" Action_Type": " READ_LOGS ", "TARGET": "\tAuth-Service\u00a0", "thought": {"any": ["thing"]}},
        LOGS | {"target": ["auth-service"], "fault_type": None},
    ],
)
def test_every_spelling_of_an_action_is_the_same_action(sent):
    assert start().step(sent) == start().step(LOGS)


@pytest.mark.parametrize(
    ("sent", "complaint"),
    [
        ({}, "action_type is missing"),
        ({"action_type": "read_log", "target": "auth-service"}, "did you mean 'read_logs'"),
        ({"action_type": "read_logs"}, "needs a target"),
        (
            {"action_type": "read_logs", "target": "billing"},
            "unknown service 'billing': choose from api-gateway",
        ),
        ({"action_type": "read_logs", "target": 7}, "unknown service '<int>'"),
        ({"action_type": "run_db_query", "target": "auth-service"}, "needs a database or a cache"),
        ({"action_type": "declare_rca"}, "needs a target"),
        ({"action_type": "declare_rca", "target": "auth-servic"}, "did you mean 'auth-service'"),
        ({"action_type": "declare_rca", "target": ["none", "auth-service"]}, "must stand alone"),
        ({"action_type": "declare_rca", "target": ["auth-service"] * 32 + ["redis-cache"]}, "at most 32"),
        ({"action_type": "declare_rca", "target": ["auth-service"] * 5000}, "at most 32"),
        ("[" * 10_000, "not valid JSON"),
        ("x" * 10_000_000, "at most 16384 characters"),
        ("[1]", "must be a JSON object"),
        (None, "must be a JSON object"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_action_says_what_is_wrong_and_costs_a_step(sent, complaint):
    episode = start()
    step = episode.step(sent)
    assert complaint in step.data["error"]
    assert step.data["error"] in step.message
    assert (step.reward, step.step, episode.done) == (0, 1, False)


@pytest.mark.parametrize(
    "wrapping",
    [
        '<think>\nNot {"action_type": "wait"} yet.\n</think>\n\n%s',
        "```json\n%s\n```",
        "Logs first.\r\n```\r\n%s\r\n```",
        f"<think>{'Hm. ' * 10_000}</think>%s",
    ],
    ids=lambda value: value[:12],
)
def test_an_action_may_come_with_reasoning_or_in_a_fence(wrapping):
    action = '{"action_type": "read_logs", "target": "auth-service"}'
    assert start().step(wrapping % action).data == start().step(action).data


@pytest.mark.parametrize(
    "wrapping", ["<think>%s", "<think>%s</think>Unsure.", "." * 300_000 + "</think>%s"], ids=len
)
def test_a_draft_or_an_endless_reply_is_not_played(wrapping):
    assert start().step(wrapping % '{"action_type": "wait"}').data["format_error"]


def test_a_reply_that_is_not_json_plays_the_gateways_metrics_for_no_reward():
    episode = start()
    first, second = episode.step("Let me think."), episode.step("Let me think.")
    asked = start().step({"action_type": "check_metrics", "target": "api-gateway"})
    assert first.message.endswith(asked.message)
    assert first.data == asked.data | {"error": "the action is not valid JSON", "format_error": True}
    assert (first.reward, second.reward) == (0, 0)


json_values = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(st.characters()),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=5,
)
services = st.sampled_from(list(open_catalog().topology("classic").services))
actions = json_values | st.fixed_dictionaries(
    {"action_type": st.sampled_from(list(ACTION_TYPES)) | json_values},
    optional={"target": services | json_values, "fault_type": json_values, "replicas": json_values},
)


@given(st.sampled_from(TASKS), st.integers(0, 2**64 - 1), st.lists(actions, min_size=6, max_size=6))
def test_anything_can_be_sent_and_its_record_plays_again(task_id, seed, sent):
    episode, again = start(task_id, seed, max_steps=6), start(task_id, seed, max_steps=6)
    for action in sent:
        if not episode.done:
            step = episode.step(action)
            assert re.fullmatch(r"[ -~\n]+", step.message)
            assert json.loads(json.dumps(step.data, allow_nan=False)) == step.data
    record = episode.record("fuzzer")
    for step in record.steps:
        again.step(step.played())
    assert again.record("fuzzer").model_dump_json() == record.model_dump_json()


def leaves(value):
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from leaves(item)
    elif not isinstance(value, bool | None):
        yield value


@pytest.mark.parametrize("task_id", TASKS)
def test_data_holds_nothing_that_the_text_does_not_say(task_id):
    episode = start(task_id, max_steps=500)
    steps = [episode.briefing]
    services = episode.briefing.data["services"]
    for action_type in episode.briefing.data["action_types"][:-1]:
        kinds, components = ACTION_TYPES[action_type].kinds, episode._game.scene.system.components
        fitting = [name for name in services if not kinds or components[name].spec.kind in kinds]
        steps += [episode.step({"action_type": action_type, "target": name}) for name in fitting[:8]]
    steps.append(episode.step({"action_type": "declare_rca", "target": [*services, "node/any"][0]}))
    for step in steps:
        data = step.data  # the text gives ages in minutes or days
        for aged in (
            data.get("release"),
            data.get("peak"),
            *data.get("changes", ()),
            *data.get("events", ()),
            *data.get("schemas", ()),
        ):
            (aged or {}).pop("age_s", None)
        for span in data.get("spans", ()):
            assert span.pop("calls") == 1 or " x" in step.message
        if "workflow of" in step.message:  # Its data has the keys of any rollback.
            del data["pods_replaced"]
        unsaid = [leaf for leaf in leaves(step.data) if str(leaf) not in step.message]
        assert unsaid in ([], [0]), step.message  # "no earlier release" is said of no pods


def test_a_remedy_says_what_it_did_and_not_whether_that_was_right():
    restart = {"action_type": "restart_service", "target": "auth-service"}
    right, wrong = start("task_cpu_spike").step(restart), start("task_disk_full").step(restart)
    assert right.data.pop("alerts") != wrong.data.pop("alerts")
    assert (right.message.splitlines()[0], right.data) == (wrong.message.splitlines()[0], wrong.data)


def test_no_step_follows_the_end():
    episode = start()
    episode.step({"action_type": "declare_rca", "target": "auth-service"})
    with pytest.raises(EpisodeOver):
        episode.step(LOGS)


@pytest.mark.parametrize("seed", [-1, 2**64, 1.5, "7"])
def test_a_bad_seed_is_refused(seed):
    with pytest.raises(InputError, match="seed must be"):
        start(seed=seed)


def test_split_and_salt_give_other_incidents_and_the_salt_is_not_recorded():
    variants = [{}, {"split": "test"}, {"split": "test", "salt": "pepper"}]
    episodes = [start(max_steps=1, **arguments) for arguments in variants]
    assert len({episode.briefing.message for episode in episodes}) == 3
    episodes[-1].step(LOGS)
    assert "pepper" not in episodes[-1].record("me").model_dump_json()


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda episode: pickle.loads(pickle.dumps(episode))])
def test_a_copy_goes_on_as_the_original_does(clone):
    episode = start("task_expert_long_horizon")
    episode.step(LOGS)
    twin = clone(episode)
    assert [twin.step(LOGS) for _ in range(49)] == [episode.step(LOGS) for _ in range(49)]


def test_an_agent_cannot_change_the_record_through_its_data():
    episode = start(max_steps=1)
    episode.briefing.data["services"].clear()
    episode.step(LOGS).data["lines"].clear()
    record = episode.record("vandal")
    assert record.briefing_data["services"]
    assert record.steps[0].data["lines"]


def test_the_judge_marks_each_step(script):
    lines = {
        "read_logs api-gateway": "Sound triage",
        "read_logs nowhere": "Wasted a step",
        "read_logs auth-service": "new kind of evidence",
        "READ_LOGS auth-service": "Repeated",
        "check_health redis-cache": "was healthy",
        "restart_service redis-cache": "not a cause",
        "rollback_deployment auth-service": "cleared nothing",
        "restart_service auth-service": "hardly looked",
        "declare_rca auth-service": "Right: the cause was cpu_spike in auth-service",
    }
    record = script("task_cpu_spike", *lines)[0].record("me")
    for step, feedback in zip(record.steps, lines.values(), strict=True):
        assert feedback in step.judge_feedback
    assert record.steps[2].judge_score > record.steps[0].judge_score > record.steps[5].judge_score
    assert (record.health["auth-service"], record.steps[-1].health["auth-service"]) == ("degraded", "healthy")
