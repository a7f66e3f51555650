"""score = found x (0.5 + 0.5 x recovered) x care x pace"""

import pytest
from pytest import approx

from incident_env import InputError

LOOKS = ("check_metrics auth-service", "read_logs auth-service")
FIX, DECLARE = "restart_service auth-service", "declare_rca auth-service"


@pytest.fixture
def result(script):
    return lambda *lines, task="task_cpu_spike", **given: script(task, *lines, **given)[0].result


@pytest.fixture
def strict(write_catalog):
    """A task outside the classic rules, whose leak is too slow to hurt again within the recovery window."""
    actions = ["check_metrics", "read_logs", "restart_service", "rollback_deployment", "declare_rca"]
    leak = {"service": "order-service", "fault_type": "memory_leak", "seat": "revision"}
    task = {"family": "strict", "difficulty": "hard", "max_steps": 20, "topology": "classic"}
    folder = write_catalog(
        {
            "families/strict.yaml": {"actions": actions, "fault_types": ["cpu_spike", "memory_leak"]},
            "tasks/slow_leak.yaml": task | {"causes": [leak | {"levers": {"memory_leak": 0.015}}]},
        }
    )
    return {"task": "slow_leak", "catalog": folder}


@pytest.mark.parametrize(
    ("targets", "found"),
    [
        ("redis-cache,auth-service", 1),
        ("auth-service,redis-cache,auth-service", 1),
        ("redis-cache", 2 / 3),
        ("redis-cache,postgres-db", 1 / 2),
        ("redis-cache,auth-service,postgres-db,api-gateway", 2 / 3),
        ("none", 0),
    ],
)
def test_found_is_the_f1_of_claims_and_causes(result, targets, found):
    outcome = result(f"declare_rca {targets}", task="task_expert")
    assert (outcome.found, outcome.rca_correct) == (approx(found, abs=1e-6), found == 1)


def test_classic_tasks_ask_only_for_the_service(result):
    assert result(*LOOKS, FIX, f"{DECLARE} deadlock").score == 1


@pytest.mark.parametrize(
    ("claims", "found"),
    [
        ("order-service memory_leak", 1),
        ("order-service cpu_spike", 0.5),
        ("order-service", 0.5),
        ("order-service,order-service cpu_spike,memory_leak", 2 / 3),
        ("order-service,order-service memory_leak,memory_leak", 1),
        ("auth-service memory_leak", 0),
    ],
)
def test_elsewhere_the_fault_type_is_half_the_credit(result, strict, claims, found):
    assert result(f"declare_rca {claims}", **strict).found == approx(found, abs=1e-6)


def test_elsewhere_the_test_split_has_no_shaped_rewards(result, strict):
    with pytest.raises(InputError, match="only reward='outcome'"):
        result(**strict, split="test", reward="shaped")


def test_no_recovery_halves_the_score(result):
    outcome = result(*LOOKS, DECLARE)
    assert (outcome.score, outcome.recovered, outcome.success, outcome.rca_correct) == (
        0.5,
        False,
        False,
        True,
    )


def test_masking_a_leak_is_no_recovery(result, strict):
    declare = "declare_rca order-service memory_leak"
    assert not result("restart_service order-service", declare, **strict).recovered
    assert result("rollback_deployment order-service", declare, **strict).recovered


def test_mending_one_of_two_causes_is_no_recovery(result):
    lines = ("rollback_deployment postgres-db", "declare_rca postgres-db")
    assert not result(*lines, task="task_expert_long_horizon").recovered


def test_a_query_stands_in_for_recovery_only_where_the_task_says_so(result):
    lines = ("read_logs order-service", "run_db_query postgres-db", "declare_rca order-service")
    assert result(*lines, task="task_db_connection_leak").score == 1
    lines = ("read_logs postgres-db", "run_db_query postgres-db", "declare_rca postgres-db")
    assert result(*lines, task="task_deadlock_order_service").score == 1
    assert result(*lines, task="task_disk_full").score == 0.5


@pytest.mark.parametrize(
    ("lines", "care", "success"),
    [
        ((LOOKS[0], LOOKS[0], FIX), 0.5, True),
        ((LOOKS[0], FIX, LOOKS[1]), 0.5, True),
        (("read_logs api-gateway", LOOKS[0], FIX), 0.5, True),
        ((*LOOKS, "rollback_deployment auth-service", FIX), 0.8, True),
        ((*LOOKS, FIX, FIX), 0.8, True),
        ((*LOOKS, "restart_service order-service", FIX), 0.7, False),
        (("restart_service order-service", "restart_service api-gateway", FIX), 0.5 * 0.7 * 0.7, False),
    ],
)
def test_care(result, lines, care, success):
    outcome = result(*lines, DECLARE)
    assert (outcome.care, outcome.score, outcome.success) == (approx(care), approx(care), success)


@pytest.mark.parametrize(("steps", "pace"), [(5, 1), (6, 0.96), (10, 0.8)])
def test_pace(result, steps, pace):
    outcome = result(*LOOKS, FIX, *["check_health api-gateway"] * (steps - 4), DECLARE)
    assert (outcome.pace, outcome.score) == (approx(pace), approx(pace))
