"""That faults show in a dataset as they do in real recordings, and that its three kinds of data agree."""

import json

import numpy as np
import polars as pl
import pytest
from pytest import approx

from incident_env.aiops import open_dataset
from incident_env.aiops.generation import generate_dataset
from incident_env.aiops.generation.samples import Counters
from incident_env.aiops.plans import Plan, PlanError, PlanWarning, Schedule
from incident_env.catalog.loader import open_catalog

START = 1_767_571_200
# Each lasts two minutes, and they are four minutes apart.
FAULTS = {
    "cpu": ("adservice-0", "cpu_stress"),
    "memory": ("paymentservice", "memory_stress"),
    "delay": ("shippingservice", {"network_delay": {"latency": "500ms"}}),
    "loss": ("emailservice", "network_loss"),
    "failure": ("cartservice", "pod_failure"),
}
MINUTES = {"before": 0, **{name: 2 + 4 * place for place, name in enumerate(FAULTS)}, "after": 22}
TRACE_RATE = 0.005


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    faults = [
        {"target": target, "start": f"{MINUTES[name]}m", "duration": "2m", "behaviors": behaviors}
        for name, (target, behaviors) in FAULTS.items()
    ]
    plan = Plan.parse(topology="online-boutique", duration="24m", faults=faults)
    generate_dataset(plan, out := tmp_path_factory.mktemp("boutique"), trace_rate=TRACE_RATE)
    return out


def metric(folder, name, cmdb_id):
    """Summed over the series that match."""
    (path,) = folder.glob(f"metric/*/kpi_{name}.csv")
    rows = pl.read_csv(path)
    rows = rows.filter(pl.concat_str("cmdb_id", "kpi_name", separator=" ").str.contains(cmdb_id))
    return dict(rows.group_by("timestamp").agg(pl.col("value").sum()).iter_rows())


def rate(samples, spell):
    """In its second minute."""
    end = START + 60 * (MINUTES[spell] + 2)
    return (samples[end] - samples[end - 60]) / 60


def latency_ms(folder, cmdb_id, spell):
    names = ("istio_request_duration_milliseconds_sum", "istio_requests_total")
    spent, requests = (rate(metric(folder, name, cmdb_id), spell) for name in names)
    return spent / requests


def test_stress_on_a_pod_pins_that_pod_and_spares_its_sibling(folder):
    struck, sibling = (metric(folder, "container_cpu_usage_seconds_total", f"adservice-{n}") for n in (0, 1))
    assert 0.85 * 0.3 < rate(struck, "cpu") <= 0.3
    assert max(rate(sibling, "cpu"), rate(struck, "before"), rate(struck, "after")) < 0.5 * 0.3
    assert rate(metric(folder, "container_cpu_cfs_throttled_periods_total", "adservice-0"), "cpu") > 5


def test_a_memory_hog_takes_memory_and_pins_the_cpu_too(folder):
    memory = metric(folder, "container_memory_working_set_bytes", "paymentservice")
    shares = [memory[START + 60 * (MINUTES[spell] + 1)] / 2**27 for spell in ("before", "memory", "after")]
    assert shares == approx([0.5, 0.75, 0.5], abs=0.05)
    assert rate(metric(folder, "container_cpu_usage_seconds_total", "paymentservice"), "memory") > 0.8 * 0.2


def test_a_memory_hog_that_does_not_fit_gets_the_pod_killed(tmp_path):
    faults = [
        {"target": "paymentservice", "start": start, "duration": "3m", "behaviors": {"memory_stress": size}}
        for start, size in (("1m", {"size": "nearly-all"}), ("5m", {"size": "20GB"}))
    ]
    with pytest.warns(
        PlanWarning, match="more than the 64Mi that paymentservice has free, so the pod is killed"
    ):
        generate_dataset(
            Plan.parse(topology="online-boutique", duration="10m", faults=faults), tmp_path / "out"
        )
    memory = metric(tmp_path / "out", "container_memory_working_set_bytes", "paymentservice")
    fitting, killing = (
        [memory.get(START + at, 0) / 2**27 for at in range(first, first + 150, 15)] for first in (90, 330)
    )
    assert 0.9 < min(fitting) <= max(fitting) < 1
    assert min(killing) == 0
    assert memory[START + 585] / 2**27 == approx(0.5, abs=0.05)


@pytest.mark.parametrize(("spell", "least_ms"), [("delay", 450), ("loss", 150)])
def test_a_bad_network_shows_at_the_caller_alone(folder, spell, least_ms):
    edge = f"checkoutservice.{FAULTS[spell][0]}"
    assert latency_ms(folder, f"source.{edge}", spell) > least_ms
    assert latency_ms(folder, f"destination.{edge}", spell) < 15
    assert latency_ms(folder, f"source.{edge}", "after") < 15


def test_a_failed_pod_falls_silent_and_its_callers_complain(folder):
    first, last = (START + 60 * (MINUTES["failure"] + minutes) for minutes in (0, 2))
    spans = pl.read_csv(folder / "trace/trace.csv").filter(
        (pl.col("timestamp") / 1e6).is_between(first + 1, last)
    )
    lines = pl.read_csv(folder / "log/log.csv").filter(pl.col("timestamp").is_between(first, last))
    assert not any(table["cmdb_id"].str.starts_with("cartservice").any() for table in (spans, lines))
    assert set(spans.filter(pl.col("operation_name").str.starts_with("cartservice"))["status_code"]) == {503}
    assert lines["message"].str.contains("ERROR.*cartservice").sum() > 50
    failed = metric(folder, "istio_requests_total", r"source\.frontend\.cartservice .*\.500\.")
    assert rate(failed, "before") == rate(failed, "after") == 0 < 100 < rate(failed, "failure")


def test_counters_fall_only_when_their_pod_dies(folder):
    fallen = set()
    for path in folder.glob("metric/*/*_[ts][ou][tm]*.csv"):
        rows = pl.read_csv(path)
        fallen |= set(rows.filter(pl.col("value").diff().over("cmdb_id", "kpi_name") < 0)["cmdb_id"])
    assert sorted(name.rpartition(".")[2] for name in fallen) == [f"cartservice-{n}" for n in range(3)]


def test_traces_are_whole_trees_at_the_stated_rate(folder):
    spans = pl.read_csv(folder / "trace/trace.csv")
    roots = spans.filter(pl.col("parent_span").is_null())
    requests = max(metric(folder, "istio_requests_total", "destination.unknown.frontend").values())
    assert json.loads((folder / "manifest.json").read_text())["trace_rate"] == TRACE_RATE
    assert roots.height == spans["trace_id"].n_unique() == approx(TRACE_RATE * requests, rel=0.03)
    assert spans["span_id"].is_unique().all()
    nested = spans.join(spans, left_on=["trace_id", "parent_span"], right_on=["trace_id", "span_id"])
    assert nested.height == spans.height - roots.height
    assert (nested["timestamp"] >= nested["timestamp_right"]).all()
    calls = nested.filter(type="external", status_code_right=200)
    late_us = pl.col("timestamp") + pl.col("duration") - pl.col("timestamp_right") - pl.col("duration_right")
    assert calls.select(late_us.max()).item() <= 2


def test_spans_take_as_long_as_the_metrics_say(folder):
    spans = pl.read_csv(folder / "trace/trace.csv").filter(
        pl.col("timestamp") < (START + 60 * MINUTES["memory"]) * 10**6,
        pl.col("cmdb_id").str.starts_with("currencyservice"),
    )
    usual_ms = latency_ms(folder, r"destination\..*currencyservice", "before")
    assert spans["duration"].mean() / 1000 == approx(usual_ms, rel=0.2)


def test_whole_requests_add_up_to_their_rates():
    counters, expected = Counters(), np.tile([0.0, 0.02, 3.4, 5000.5], (500, 1))
    counts = np.vstack([counters.events("requests", part) for part in np.array_split(expected, 7)])
    assert counts.dtype == np.int64
    assert np.abs(counts.cumsum(axis=0) - expected.cumsum(axis=0)).max() <= 0.501


@pytest.mark.integration
@pytest.mark.usefixtures("workbench")
@pytest.mark.parametrize("topology", ["online-boutique", "sock-shop"])
def test_a_healthy_day_has_its_rush_hour_and_no_outage(topology, tmp_path):
    plan = Plan.parse(topology=topology, start="2026-01-05 02:00", duration="14h")
    hours = []
    for since, until in (("0h", "1h"), ("12h30m", "13h30m")):
        generate_dataset(plan, tmp_path / since, since=since, until=until, trace_rate=0, logs=False)
        hours.append(open_dataset(tmp_path / since).recordings[0].metrics)
    night, day = hours
    assert day["request_rate"].mean() / night["request_rate"].mean() == approx(1.25 / 0.75, rel=0.1)
    assert day["error_share"].fill_nan(None).max() < 0.01


def _every_fault():
    """Each with the first shipped system that it fits."""
    catalog = open_catalog()
    for behavior in catalog.files()["fault type"]:
        for topology in ("online-boutique", "classic", "sock-shop", "hotel-reservation"):
            campaign = {"count": 1, "behaviors": [behavior], "duration": "5m", "gap": "2m", "until": "7m"}
            plan = Plan.parse(name=behavior, topology=topology, duration="20m", campaigns=[campaign])
            try:
                Schedule(plan)
            except PlanError:
                continue
            yield plan
            break


def _failures_from_outside(plan, folder):
    """For each pod that has had any, how many there were in the last two minutes."""
    generate_dataset(plan, folder)
    rows = pl.read_csv(folder / "metric/istio/kpi_istio_requests_total.csv").filter(
        pl.col("cmdb_id").str.contains("unknown"),
        pl.col("kpi_name").str.contains(r"\.500\."),
        pl.col("value") > 0,
    )
    before = pl.col("value").filter(pl.col("timestamp") <= START + 1080).max().fill_null(0)
    return dict(rows.group_by("cmdb_id").agg(pl.col("value").max() - before).iter_rows())


@pytest.mark.integration
def test_every_fault_of_the_catalogue_that_fits_runs_and_is_over_afterwards(tmp_path):
    """Strays fail in a healthy system too, give or take the one that a counter has yet to round up to."""
    still_failing, healthy, plans = {}, {}, list(_every_fault())
    for plan in plans:
        if plan.topology not in healthy:
            healthy[plan.topology] = _failures_from_outside(
                plan.edited(campaigns=[]), tmp_path / plan.topology
            )
        for pod, lately in _failures_from_outside(plan, tmp_path / plan.name).items():
            if lately > healthy[plan.topology].get(pod, -1) + 1:
                still_failing[plan.name, pod] = lately
    assert len(plans) >= 40
    assert not still_failing
