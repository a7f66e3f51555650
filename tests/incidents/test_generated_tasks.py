from collections import Counter
from functools import cache

import pytest

from incident_env import InputError
from incident_env.catalog.loader import open_catalog
from incident_env.catalog.mechanism import Seat
from incident_env.engine.tables import array
from incident_env.episode.arguments import Arguments
from incident_env.episode.episode import Episode
from tests.fixtures.worlds import REMEDY

CATALOG = open_catalog()
TASKS = [task.id for task in CATALOG.tasks() if task.recipe]
SEEDS = range(150)


def start(task_id, seed, **arguments):
    return Episode(Arguments.parse(task_id=task_id, **arguments), seed)


def act(episode, action_type, target="", fault_type=""):
    return episode.step({"action_type": action_type, "target": target, "fault_type": fault_type})


@cache
def answers(task_id, split):
    """For each seed, the record of doing nothing, and the seat of its fault."""
    found = []
    for seed in SEEDS:
        episode = start(task_id, seed, split=split)
        act(episode, "declare_rca", "none")
        found.append((episode.record("idle"), Seat(array(episode._sandbox.scene.world.faults)["seat"][0])))
    return found


@pytest.mark.parametrize("task_id", TASKS)
def test_each_incident_hurts_and_lasts_unless_it_is_a_false_alarm(task_id):
    for record, _ in answers(task_id, "test"):
        assert record.briefing_data["alerts"]
        assert record.result.recovered == (not record.result.causes), record.seed
        alerting = {alert["service"] for alert in record.briefing_data["alerts"]}
        assert not alerting & {cause.service for cause in record.result.causes}


@pytest.mark.parametrize("task_id", TASKS)
def test_each_has_a_short_plan_that_scores_in_full(task_id):
    for record, seat in answers(task_id, "test"):
        episode = start(task_id, record.seed, split="test")
        service, fault_type = next(((c.service, c.fault_type) for c in record.result.causes), ("none", ""))
        somewhere = service if record.result.causes else record.briefing_data["services"][0]
        for action_type in ("check_metrics", "read_logs", *([REMEDY[seat]] if record.result.causes else [])):
            act(episode, action_type, somewhere)
        assert act(episode, "declare_rca", service, fault_type).result.score == 1, record.seed


def test_a_false_alarm_needs_two_kinds_of_look_and_no_remedy():
    alarms = [record for record, _ in answers("medium", "test") if not record.result.causes]
    assert len(alarms) / len(SEEDS) == pytest.approx(0.1, abs=0.06)
    assert {record.final_score for record in alarms} == {0.5}
    episode = start("medium", alarms[0].seed, split="test")
    service = episode.briefing.data["services"][0]
    for action_type in ("list_changes", "read_logs", "restart_service"):
        act(episode, action_type, service)
    result = act(episode, "declare_rca", "none").result
    assert (result.care, result.success) == (0.7, False)


def test_any_cause_can_strike_anywhere():
    causes = [cause for record, _ in answers("easy", "test") for cause in record.result.causes]
    assert len({cause.fault_type for cause in causes}) >= 22
    assert max(Counter(cause.service for cause in causes).values()) < 0.35 * len(SEEDS)


@pytest.mark.parametrize("task_id", TASKS)
def test_train_never_shows_what_is_held_out_and_test_marks_it(task_id):
    held_out = CATALOG.task(task_id).recipe.held_out

    def is_held_out(record, seat):
        pair = any(held_out.faults.get(cause.fault_type) == seat for cause in record.result.causes)
        return pair or record.topology in held_out.topologies

    train, test = answers(task_id, "train"), answers(task_id, "test")
    assert not any(is_held_out(record, seat) or record.unseen for record, seat in train)
    assert any(is_held_out(*answer) for answer in test)
    for record, seat in test:
        assert record.unseen == (is_held_out(record, seat) or record.topology == "generated")
    assert not {record.briefing for record, _ in train} & {record.briefing for record, _ in test}


def test_topology_and_faults_narrow_a_task():
    for seed in range(10):
        episode = start("medium", seed, topology="Hotel-Reservation", faults="network_delay, cpu_stress")
        (cause,) = act(episode, "declare_rca", "none").result.causes
        assert cause.fault_type in ("network_delay", "cpu_stress")
        assert cause.service in CATALOG.topology("hotel-reservation").services


@pytest.mark.parametrize(
    ("task_id", "arguments", "complaint"),
    [
        ("medium", {"topology": "sock-shp"}, "did you mean 'sock-shop'"),
        ("medium", {"faults": ["deadlok"]}, "did you mean 'deadlock'"),
        ("medium", {"topology": "online-boutique", "faults": ["disk_full"]}, "none of these fault types"),
        ("medium", {"split": "test", "reward": "shaped"}, "only reward='outcome'"),
        ("task_cpu_spike", {"topology": "sock-shop"}, "is not one"),
    ],
)
def test_a_narrowing_that_cannot_be_is_refused(task_id, arguments, complaint):
    with pytest.raises(InputError, match=complaint):
        start(task_id, 0, **arguments)
