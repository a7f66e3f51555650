import re
from collections import Counter
from datetime import datetime
from itertools import pairwise

import pytest

from incident_env.catalog.conditions import Condition
from incident_env.catalog.loader import open_catalog
from incident_env.engine.tables import array
from incident_env.episode.arguments import Arguments
from incident_env.episode.episode import Episode
from tests.fixtures.worlds import logged

CATALOG = open_catalog()
SERVICES = CATALOG.topology("classic").services


def test_an_application_has_a_wording_for_every_condition():
    unnoticed = {Condition.DOWN, Condition.BAD_PAYLOAD}
    of_brokers = {Condition.UNDER_REPLICATED, Condition.MANY_TOPICS}
    assert set(CATALOG.runtime("generic").wordings) == set(Condition) - of_brokers - unnoticed
    assert of_brokers <= set(CATALOG.runtime("kafka").wordings)


@pytest.mark.parametrize("runtime", sorted({service.runtime for service in SERVICES.values()}))
def test_no_wording_names_a_remedy_or_a_fault_type(runtime):
    types = "|".join(mechanism.name for mechanism in CATALOG.mechanisms() if "_" in mechanism.name)
    for wordings in CATALOG.runtime(runtime).wordings.values():
        assert not re.search(f"restart|roll ?back|root cause|{types}", " ".join(wordings), re.IGNORECASE)


@pytest.mark.parametrize("task", [task for task in CATALOG.tasks() if task.classic], ids=lambda task: task.id)
def test_every_placeholder_is_filled(task, script):
    for seed in range(5):
        _, steps = script(task.id, *[f"read_logs {name}" for name in SERVICES], seed=seed)
        for step in steps:
            assert step.data["lines"]
            assert not re.search(r"[{}]|[ (=/]-(ms|s\b|%|/|\)|,|$)", step.message, re.MULTILINE), step.message


def test_a_victim_logs_what_its_calls_ran_into(script):
    for task, told in [
        ("task_k8s_pod_crashloop", "refused|no live"),
        ("task_ssl_cert_expired", "has expired"),
    ]:
        _, (logs,) = script(task, "read_logs api-gateway")
        assert re.search(told, logs.message)


def test_a_skewed_clock_stamps_its_own_lines(script):
    lines = ("read_logs api-gateway", "read_logs auth-service", "check_metrics auth-service")
    _, (gateway, auth, metrics) = script("task_clock_skew", *lines)
    true, skewed = (datetime.fromisoformat(step.data["lines"][-1][:23]) for step in (gateway, auth))
    assert (skewed - true).total_seconds() == pytest.approx(30 + metrics.data["clock_offset_s"], abs=3)


def test_logs_and_metrics_agree_on_the_share_of_failures(script):
    logged, measured = [], []
    for seed in range(60):
        _, (logs,) = script("task_auth_service_500", "read_logs api-gateway", seed=seed)
        _, (metrics,) = script("task_auth_service_500", "check_metrics api-gateway", seed=seed)
        logged += [status != "200" for status in re.findall(r'HTTP/1.1" (\d+)', logs.message)]
        measured.append(metrics.data["error_rate"])
    assert sum(logged) / len(logged) == pytest.approx(sum(measured) / len(measured), abs=0.06)


@pytest.mark.parametrize(
    ("task", "status"),
    [
        ("cpu_spike", 504),
        ("ssl_cert_expired", 502),
        ("api_rate_limit", 429),
        ("clock_skew", 401),
        ("disk_full", 500),
    ],
)
def test_the_gateway_answers_with_the_status_that_its_calls_earned(script, task, status):
    logs = "".join(
        script(f"task_{task}", "read_logs api-gateway", seed=seed)[1][0].message for seed in range(5)
    )
    assert set(re.findall(r'HTTP/1.1" (\d+)', logs)) - {"200"} == {str(status)}


def test_a_crash_loops_lines_are_as_far_apart_as_its_back_off(script):
    _, (*_, logs) = script("task_k8s_pod_crashloop", *["read_logs notification-service"] * 10)
    crashes = [datetime.fromisoformat(line[:23]) for line in logs.data["lines"] if "FATAL" in line]
    gaps_s = [(later - earlier).total_seconds() for earlier, later in pairwise(crashes)]
    assert gaps_s == sorted(gaps_s)
    assert len(gaps_s) >= 2
    assert gaps_s[0] > 30


def test_a_request_that_timed_out_has_waited_for_its_timeout(rig):
    front = {"operations": {"get": {"rate": 40, "calls": [{"to": "back", "timeout_ms": 500}]}}}
    world = rig({"front": front, "back": {"operations": {"get": {}}}}, ("back", {"network_loss": 0.2}))
    world.advance(20)
    records = logged(world.scene, world.system.components["front"], 10, 20, share=1.0)
    timed_out = records[(records["condition"] == Condition.REQUEST_FAILED) & (records["status"] == 504)]
    assert len(timed_out) > 100
    assert timed_out["ms"].min() >= 500


def test_an_empty_pool_is_not_logged_as_a_chronic_refusal():
    episode = Episode(Arguments(task_id="task_db_connection_leak"), 0)
    scene = episode.scene
    array(scene.wiring.services)["chronic"] |= 1 << Condition.CALL_DENIED
    for _ in range(6):
        episode.step({"action_type": "check_health", "target": "api-gateway"})
    records = logged(scene, scene.system.components["order-service"], scene.tick - 8, scene.tick)
    met = Counter(records["condition"].tolist())
    assert met[Condition.POOL_EMPTY] > met[Condition.CALL_DENIED]
