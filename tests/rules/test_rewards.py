"""Each row of the reward table."""

import numpy as np
import pytest
from pytest import approx

from incident_env.catalog.vocabulary import Look
from incident_env.engine.tables import array, table
from incident_env.rules.ledger import SURVEYED, LooksTaken

GUIDE = (
    "check_metrics auth-service",
    "read_logs auth-service",
    "restart_service auth-service",
    "declare_rca auth-service",
)


@pytest.fixture
def rewards(script):
    return lambda *lines, task="task_cpu_spike", **given: [
        step.reward for step in script(task, *lines, **given)[1]
    ]


@pytest.mark.parametrize("seed", range(5))
def test_the_guides_example(script, seed):
    episode, steps = script("task_cpu_spike", *GUIDE, seed=seed)
    assert [step.reward for step in steps] == [0.08, 0.10, 0.30, 0.85]
    assert episode.result.score == 1.0


def test_evidence_pays_once_per_kind(rewards):
    looks = ("check_metrics postgres-db", "read_logs postgres-db", "run_db_query postgres-db")
    paid = rewards(*looks, "restart_service postgres-db", *looks, task="task_slow_query_postgres")
    assert paid == [0.08, 0.10, 0.18, 0, 0, 0, 0]


def test_there_is_no_evidence_on_a_cause_that_has_been_cleared(rewards):
    assert rewards(GUIDE[2], *GUIDE[:2], "check_health auth-service") == [0.30, 0, 0, 0]


def test_a_query_pays_only_if_it_shows_the_fault(rewards):
    leak, query = "task_db_connection_leak", "run_db_query postgres-db"
    assert rewards("run_db_query redis-cache", query, task=leak) == [0, 0.18]
    assert rewards("restart_service order-service", query, task=leak) == [0.30, 0]
    assert rewards(query) == [0]


def test_weak_signals_pay_once_each(rewards):
    looks = ("read_logs api-gateway", "check_health api-gateway", "check_health auth-service")
    assert rewards(*looks, "rollback_deployment auth-service", *looks) == [0.05, 0.05, 0.05, 0, 0, 0, 0]


def test_no_signal_pays_nothing(rewards):
    assert rewards("check_metrics api-gateway", "read_logs order-service", "check_health redis-cache") == [
        0,
        0,
        0,
    ]


def test_an_invalid_action_pays_nothing_however_often(rewards):
    assert rewards("dance auth-service", "read_logs nowhere", "read_logs nowhere") == [0, 0, 0]


def test_a_repeat_costs_more_past_half_the_limit(rewards):
    assert rewards(*["read_logs order-service"] * 7) == [0, -0.08, -0.08, -0.08, -0.08, -0.20, -0.20]


def test_a_look_in_between_excuses_no_repeat_but_a_remedy_does(rewards):
    look = "read_logs order-service"
    assert rewards(look, "read_logs redis-cache", look, "restart_service auth-service", look) == [
        0,
        0,
        -0.08,
        0.3,
        0,
    ]


def test_clearing_pays_once_per_cause(rewards):
    restart, rollback = "restart_service redis-cache", "rollback_deployment auth-service"
    assert rewards(restart, restart, rollback, restart, task="task_expert") == [0.30, -0.08, 0.30, 0]


def test_a_remedy_on_a_wrong_service_costs_every_time(rewards):
    restart = "restart_service order-service"
    assert rewards(restart, restart, "rollback_deployment api-gateway") == [-0.30, -0.30, -0.30]


def test_a_right_declaration_follows_the_score_and_the_steps(rewards):
    assert rewards("declare_rca auth-service") == [approx(0.5 + 0.5 * 0.25)]
    assert rewards(*GUIDE, max_steps=500)[-1] == 0.99


def test_any_other_declaration_costs_what_was_not_found(rewards):
    assert rewards("declare_rca api-gateway") == [-0.40]
    assert rewards("declare_rca none") == [-0.40]
    assert rewards("declare_rca redis-cache", task="task_expert") == [approx(-0.40 / 3, abs=1e-6)]


def test_running_out_of_steps(script):
    episode, steps = script("task_cpu_spike", *GUIDE[:3], max_steps=3)
    assert (steps[-1].reward, steps[-1].truncated, steps[-1].terminated) == (-0.40, True, False)
    assert (episode.result.score, episode.result.recovered) == (0, True)


def test_outcome_rewards_are_zero_until_the_score(rewards):
    assert rewards(*GUIDE, reward="outcome") == [0, 0, 0, 1]
    assert rewards(*GUIDE[1:], reward="outcome") == [0, 0, 0.5]
    assert rewards(*GUIDE[:2], reward="outcome", max_steps=2) == [0, 0]


def test_the_reward_mode_changes_no_observation(script):
    shaped, outcome = (script("task_cpu_spike", *GUIDE, reward=mode)[1] for mode in ("shaped", "outcome"))
    assert [(step.message, step.data) for step in shaped] == [(step.message, step.data) for step in outcome]


def test_the_ledger_has_a_bit_for_each_kind_of_look_and_of_survey():
    taken = array(table(LooksTaken, 1))
    assert 1 << max(Look) + SURVEYED <= np.iinfo(taken["looks"].dtype).max
