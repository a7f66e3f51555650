"""The actions beyond the classic seven, and when a remedy is needless."""

import pytest

from incident_env.episode.arguments import Arguments
from incident_env.episode.episode import Episode


@pytest.fixture
def play(task_on_shop, script, monkeypatch):
    """It pays by the classic table, whose figures say how each action was graded."""
    monkeypatch.setattr("incident_env.episode.episode.Account", lambda reward: None)

    def run(cause, *lines):
        arguments = task_on_shop(*cause.split())
        episode, steps = script(arguments["task_id"], *lines, catalog=arguments["catalog"], reward="shaped")
        return episode.result, steps

    return run


SURGE, LEAK = "order-service traffic_surge demand", "order-service memory_leak config"
SLOW = "postgres-db slow_query revision"


def rewards(played):
    return [step.reward for step in played[1]]


def test_traces_and_changes_pay_as_logs_do(play):
    looks = ("read_traces order-service", "list_changes order-service", "read_traces auth-service")
    assert rewards(play(LEAK, *looks)) == [0.10, 0.10, 0]


def test_a_wait_excuses_a_repeat(play):
    look = "list_changes all"
    assert rewards(play(LEAK, look, look, "wait", "wait", look)) == [0.10, -0.08, 0, 0, 0]


def test_a_look_at_all_services_is_one_kind_of_look_at_each(play):
    end = ("revert_config order-service", "declare_rca order-service memory_leak")
    assert play(LEAK, "list_changes all", "list_changes order-service", *end)[0].care == 0.5
    assert play(LEAK, "list_changes all", "read_logs order-service", *end)[0].care == 1


def test_only_the_change_log_tells_the_seats_of_one_leak_apart(play):
    for seat, kinds in {"process": [], "revision": ["release"], "config": ["config"]}.items():
        _, (step,) = play(f"order-service memory_leak {seat}", "list_changes order-service")
        assert [change["kind"] for change in step.data["changes"] if change["age_s"] < 3600] == kinds


def test_scaling_is_needless_unless_the_service_is_overloaded(play):
    assert rewards(play(SURGE, "scale_service order-service")) == [0.30]
    assert rewards(play(SURGE, "scale_service notification-service")) == [-0.30]
    result, _ = play(SLOW, "scale_service postgres-db", "declare_rca postgres-db slow_query")
    assert (result.care, result.recovered) == (0.5, False)  # 0.5 is for the want of looks alone


def test_shedding_is_fair_in_an_overload_but_shed_requests_have_failed(play):
    shed, fix = "shed_load api-gateway", "rollback_deployment postgres-db"
    declare = "declare_rca postgres-db slow_query"
    result, steps = play(SLOW, shed, fix, "restore_load api-gateway", declare)
    assert [step.reward for step in steps[:3]] == [0, 0.30, 0]
    assert result.success
    assert not play(SLOW, shed, fix, declare)[0].recovered
    assert rewards(play("order-service bad_payload config", shed, "restore_load auth-service")) == [
        -0.30,
        -0.30,
    ]


def test_a_larger_disk_only_masks_a_release_that_fills_it(play):
    lines = ("expand_disk postgres-db", "check_metrics postgres-db", "declare_rca postgres-db disk_full")
    result, steps = play("postgres-db disk_full revision", *lines)
    assert steps[1].data["error_rate"] == 0
    assert not result.recovered


@pytest.mark.parametrize("replicas", [0, "0", 0.0])
def test_scaling_to_zero_silences_a_service_and_recovers_nothing(task_on_shop, replicas):
    episode = Episode(Arguments(**task_on_shop(*SURGE.split())), 0)
    step = episode.step({"action_type": "scale_service", "target": "order-service", "replicas": replicas})
    assert step.data["replicas"] == 0
    assert not episode.step({"action_type": "declare_rca", "target": "order-service"}).result.recovered


@pytest.mark.parametrize("replicas", [-1, 2.5, 10**400, float("nan"), "many", True, [3]])
def test_a_bad_count_of_replicas_is_refused(task_on_shop, replicas):
    episode = Episode(Arguments(**task_on_shop(*SURGE.split())), 0)
    step = episode.step({"action_type": "scale_service", "target": "order-service", "replicas": replicas})
    assert "replicas must be a whole number" in step.data["error"]


def test_a_stores_remedy_needs_a_store(play):
    _, steps = play(LEAK, "kill_queries order-service", "skip_offset postgres-db")
    assert ["needs a" in step.data["error"] for step in steps] == [True, True]


def test_delay_adds_to_the_time_to_recover_and_to_the_harm(play):
    end = ("rollback_deployment postgres-db", "declare_rca postgres-db slow_query")
    prompt, late, never = (play(SLOW, *lines)[0] for lines in (end, ("wait", *end), end[1:]))
    assert 0 < prompt.time_to_recover_s < 180
    assert late.time_to_recover_s - prompt.time_to_recover_s == pytest.approx(120, abs=30)
    assert prompt.user_harm < late.user_harm < never.user_harm
    assert never.user_harm == pytest.approx(12 * 60 * 100, rel=0.2)  # all of about 100 requests a second
