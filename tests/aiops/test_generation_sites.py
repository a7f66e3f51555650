"""Sites that differ in size, traffic and monitoring."""

import polars as pl
import pytest
from polars.testing import assert_frame_equal
from pytest import approx

from incident_env.aiops import open_dataset
from incident_env.aiops.generation import generate_dataset
from incident_env.aiops.generation.dataset import generate_sites
from incident_env.aiops.plans import Plan, PlanError, Schedule, load_plan

pytestmark = pytest.mark.usefixtures("workbench")

STRESS = {"target": "adservice", "start": "10m", "duration": "5m", "behaviors": "cpu_stress"}
POOR = {
    "scrape_interval": "1m",
    "noise": 0.3,
    "sampled_requests": 30,
    "gaps": 0.4,
    "untraced": 0.3,
    "unlogged": 0.3,
    "logging_steps": 1,
    "logging_delays": 0,
    "call_metrics": False,
    "span_statuses": False,
    "store_spans": False,
}


def plan_with(monitoring):
    failure = STRESS | {"target": "cartservice", "start": "20m", "behaviors": "pod_failure"}
    return Plan.parse(
        topology="online-boutique", duration="30m", faults=[STRESS, failure], monitoring=monitoring
    )


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sites")
    generate_dataset(plan_with({"sampled_requests": 30}), folder / "full", layout="parquet")
    generate_dataset(plan_with(POOR), folder / "poor", layout="parquet")
    return folder


def table(folder, name):
    return pl.read_parquet(folder / f"{name}.parquet")


def test_a_poor_monitor_loses_spans_and_statuses_and_invents_nothing(folder):
    full, poor = (table(folder / each, "trace/trace") for each in ("full", "poor"))
    assert full["trace_id"].n_unique() == approx(30 * 30, rel=0.25)
    assert set(poor["span_id"]) < set(full["span_id"])
    assert set(poor["status_code"]) == {200} < set(full["status_code"])
    lost = {pod.rpartition("-")[0] for pod in set(full["cmdb_id"]) - set(poor["cmdb_id"])}
    assert {"redis-cart"} < lost
    assert 5 < (poor["timestamp"] // 60e6).n_unique() < 26


def test_its_programs_log_their_steps_and_never_their_slowness(folder):
    full, poor = (table(folder / each, "log/log")["message"] for each in ("full", "poor"))
    for pattern, had in (
        ("prepared the result", (False, True)),
        ("slow request|latency budget", (True, False)),
    ):
        assert (full.str.contains(pattern).any(), poor.str.contains(pattern).any()) == had


def test_its_metrics_are_sparse_and_noisy_around_the_true_ones(folder):
    full, poor = (open_dataset(folder / each).recordings[0] for each in ("full", "poor"))
    assert (full.step_s, poor.step_s, poor.metrics["request_rate"].count()) == (15, 60, 0)
    true, seen = (each.metrics.filter(service="emailservice")["cpu_cores"] for each in (full, poor))
    assert seen.mean() == approx(true.mean(), rel=0.2)
    assert seen.std() > 1.5 * true.rolling_mean(4).std()


def test_a_window_has_the_rows_of_the_whole_run(folder, tmp_path):
    made = generate_dataset(plan_with(POOR), tmp_path / "part", layout="parquet", since="11m", until="19m")
    for name in ("metric/container/kpi_container_cpu_usage_seconds_total", "log/log"):
        whole = table(folder / "poor", name).filter(
            pl.col("timestamp").is_between(made.start, made.end, "right")
        )
        assert_frame_equal(table(tmp_path / "part", name), whole)


def test_each_seed_draws_a_site_of_its_own(tmp_path):
    plan = load_plan("training", topology="generated").edited(services=[8, 14])
    sites = [Schedule(plan.edited(seed=seed)) for seed in range(4)]
    assert len({len(each.system.components) for each in sites}) > 1
    assert len({(each.traffic, each.instruments.noise) for each in sites}) == 4
    made = generate_sites(plan, 2, tmp_path / "sites", until="5m", layout="parquet")
    assert made.cases == ["cases/site-4", "cases/site-5"]


@pytest.mark.parametrize(
    "wrong", [{"scrape_interval": "20s"}, {"gaps": 2}, {"noise": [0.5, 0.1]}, {"nois": 1}]
)
def test_wrong_monitoring_is_refused(wrong):
    with pytest.raises(PlanError, match="monitoring"):
        plan_with(wrong)
