"""The series tell what the other views tell, and their past has no seam."""

import copy

import numpy as np
import pytest
from pytest import approx

from incident_env.backends.prometheus import targets
from incident_env.catalog.vocabulary import Spec
from incident_env.engine.state import NONE, Fault
from incident_env.engine.tables import fill, table, table_of
from incident_env.kube.visit import Visit
from incident_env.shell.kubectl.command import kubectl
from incident_env.telemetry.cgroups import throttled_periods
from incident_env.telemetry.series import Source, samples_in
from incident_env.telemetry.sight import lacks
from incident_env.views.metrics import dashboard
from incident_env.views.traces import traces
from incident_env.world import past
from incident_env.world.pods import pods_at, pods_since
from incident_env.world.simulation import Simulation

SERVICES = {
    "api": {"replicas": 2, "pool": 100, "operations": {"GET /": {"rate": 200, "calls": ["db"]}}},
    "db": {"kind": "database", "operations": {"SELECT": {"cpu_ms": 0.5}}},
}
INCIDENTS = [
    *(("medium", key, "sock-shop") for key in range(3)),
    *((task, 1, None) for task in ("hard", "kafka", "cicd", "task_canary_poison", "task_db_connection_leak")),
]


@pytest.fixture(params=INCIDENTS, ids=str)
def site(monitored, request):
    site = monitored.incident(*request.param)
    site.advance(4)
    return site


@pytest.fixture
def shop(monitored):
    return monitored.incident("medium", 1, "sock-shop", ("cpu_spike",))


def noisy(rig, **clock):
    """A healthy system with old pods. The past is made from the world as it settles, so that comes last."""
    system = rig(SERVICES).system
    world = system.new_world(table(Fault, 0))
    fill(world.clock, 0, noise=1, **clock)
    world.services["edited_s"], world.groups["born_s"] = -1e6, -1e6
    return Simulation(system, world)


def steady(site):
    """The services with all their pods up at the last two scrapes, with their matchers and dashboards."""
    scene, label = site.scene, site.cluster.site.conventions.job_label
    for component, package in site.cluster.site.packages.items():
        before, now = (pods_at(site.scene, component, scene.tick - ago) for ago in (1, 0))
        if [pod.pod.name for pod in before] == [pod.pod.name for pod in now] and all(
            pod.ready for pod in before + now
        ):
            yield component, f'{label}="{package.job}"', dashboard(scene, component)


def histogram_of(site, component):
    kind = component.spec.kind
    if kind in ("database", "cache", "broker", "consumer"):
        name = "db_operation" if kind in ("database", "cache") else "messaging"
        return f"{name}_duration_seconds", 'outcome!="success"'
    conventions = site.cluster.site.conventions
    return conventions.latency_histogram, f'{conventions.status_label}!="200"'


def last_tick_of(series):
    """A second's worth. Unlike `irate`, it takes in a series that has only just appeared."""
    return f"((sum({series}) or vector(0)) - (sum({series} offset 15s) or vector(0))) / 15"


def test_requests_errors_and_calls_are_those_of_the_dashboard(site):
    for component, job, figures in steady(site):
        name, failed = histogram_of(site, component)
        rounding = 0.05 + component.spec.replicas * max(len(component.endpoints), 2) / 15
        rate = figures["request_rate"]
        assert site.value(last_tick_of(f"{name}_count{{{job}}}")) == approx(rate, abs=rounding)
        errors = site.value(last_tick_of(f"{name}_count{{{job}, {failed}}}"))
        assert errors == approx(rate * figures["error_rate"], abs=rounding + 0.001 * rate, rel=0.02)
        for call in figures["calls"]:
            calls, seconds = (
                site.value(
                    last_tick_of(f'client_request_duration_seconds_{part}{{{job}, peer="{call["service"]}"}}')
                )
                for part in ("count", "sum")
            )
            assert calls == approx(call["request_rate"], abs=rounding)
            if calls and call["request_rate"]:  # a dashboard has no latency for next to no calls
                assert 1000 * seconds / calls == approx(call["latency_ms"], abs=0.06, rel=0.01)


def test_the_dashboards_p99_lies_in_the_bucket_that_the_histogram_says_or_the_next(site):
    for component, job, figures in steady(site):
        if figures["request_rate"] > 20 and not figures["error_rate"]:
            counts = site.by(
                "le", f"sum by (le) (irate({histogram_of(site, component)[0]}_bucket{{{job}}}[1m]))"
            )
            bounds = [0, 0, *map(float, counts), np.inf]
            bucket = 2 + np.searchsorted(list(counts.values()), 0.99 * counts["+Inf"])
            assert bounds[bucket - 2] <= figures["latency_p99_ms"] / 1000 <= bounds[bucket + 1]


def test_cpu_and_memory_are_those_of_the_dashboard_and_of_kubectl_top(site):
    cores = site.by("pod", "irate(container_cpu_usage_seconds_total[1m])")
    mebibytes = site.by("pod", "container_memory_working_set_bytes / 2^20")
    top = kubectl(Visit(site.cluster), ["top", "pods", "-n", site.cluster.site.namespace, "--no-headers"], "")
    shown = {pod: (cpu, memory) for pod, cpu, memory in map(str.split, top.stdout.splitlines())}
    for component, _, figures in steady(site):
        pods = [pod.pod.name for pod in pods_at(site.scene, component, site.scene.tick)]
        for pod in pods:
            assert 1000 * cores[pod] == approx(int(shown[pod][0].removesuffix("m")), abs=1)
            assert mebibytes[pod] == approx(int(shown[pod][1].removesuffix("Mi")), abs=1)
        for used, limit, name in ((cores, "cpu", "cpu_pct"), (mebibytes, "memory_mb", "memory_pct")):
            share = np.mean([used[pod] for pod in pods]) / getattr(component.spec, limit)
            assert 100 * share == approx(
                figures[name], abs=0.06 if len(figures.get("versions", ())) < 2 else 1
            )


def test_spans_take_as_long_as_the_histogram_says(monitored, rig):
    site = monitored(rig(SERVICES, ("db", {"lock_wait": 0.2}, 30, 900)))
    site.advance(8)
    took, count = (f"sum(irate(db_operation_duration_seconds_{part}[1m]" for part in ("sum", "count"))
    now_s, before_s = (site.value(f"{took}{ago})) / {count}{ago}))") for ago in ("", " offset 1h"))
    spans = traces(site.scene, site.scene.system.components["db"])["spans"]
    spans = [span for span in spans if span["service"] == "db"]
    assert spans
    for span in spans:
        assert span["usual_ms"] == approx(1000 * before_s, abs=0.06)
        assert 0.7 < span["duration_ms"] / (1000 * now_s) < 2.5  # the sampler keeps the slowest
    assert now_s > 50 * before_s


def test_a_service_that_does_not_measure_its_calls_has_no_series_of_them(site):
    label, packages = site.cluster.site.conventions.job_label, site.cluster.site.packages
    measured = {
        packages[each].job for each in packages if each.dependencies and not lacks(site.scene, each, "calls")
    }
    assert set(site.by(label, "last_over_time(client_request_duration_seconds_count[1h])")) == measured


def test_a_crash_resets_counters_and_is_counted(monitored, rig):
    shop = monitored(rig(SERVICES, ("api", {"crash": 1}, 60, 90)))
    shop.advance(20)
    pods = [
        pod
        for each in shop.scene.system.components.values()
        for pod in pods_at(shop.scene, each, shop.scene.tick)
    ]
    assert shop.by("pod", 'kube_pod_container_status_restarts_total{container=~"api|db"}') == {
        pod.pod.name: pod.restarts for pod in pods
    }
    assert shop.by("pod", "up") == {pod.pod.name: pod.ready for pod in pods}
    assert set(shop.by("pod", "resets(process_cpu_seconds_total[1h]) > 0")) == {
        pod.pod.name for pod in pods if pod.restarts
    }
    assert any(pod.restarts for pod in pods)


def test_series_end_with_their_pods_and_keep_their_old_limits(shop):
    limits = 'kube_pod_container_resource_limits{container="carts", resource="cpu"}'
    old = shop.by("pod", limits)
    shop.edit("carts", Spec.CPU_CORES, 0.5, ticks=12)
    new = shop.by("pod", limits)
    assert (list(old.values()), list(new.values())) == ([0.3, 0.3], [0.5, 0.5])
    assert old.keys().isdisjoint(new)
    assert shop.by("pod", f"{limits} offset 3m") == old
    assert max(shop.by("pod", 'process_cpu_seconds_total{job="sock-shop/carts"}').values()) < 2 * 60


def test_the_past_has_the_level_and_the_scatter_of_a_healthy_scene(monitored, rig):
    site = monitored(noisy(rig))
    site.advance(240)
    for series in ("sum(irate(http_requests_total[1m]))", "sum(irate(process_cpu_seconds_total[1m]))"):
        for statistic, within in (("avg", 0.04), ("stddev", 0.2)):
            now, *before = (
                site.value(f"{statistic}_over_time({series}[1h:] offset {ago})")
                for ago in ("1s", "30m", "1h", "1d")
            )
            assert before == approx([now] * 3, rel=within)


def test_the_day_before_the_page_has_a_quiet_night(shop):
    query = 'sum(rate(request_duration_seconds_count{job="sock-shop/front-end"}[10m]))'
    span = {"start": shop.now_s - 26 * 3600, "end": shop.now_s - 900, "step": 900}
    (row,) = shop.data("query_range", query=query, **span)["result"]
    times_s, rates = np.array(row["values"], float).T
    assert len(rates) == 26 * 4
    assert 1 < times_s[rates.argmin()] % 86_400 / 3600 < 5
    assert 0.4 < rates.min() / rates.max() < 0.65
    assert rates[-1] == approx(rates[-1 - 24 * 4], rel=0.15)


def test_a_large_systems_day_is_within_the_limits(monitored):
    site = monitored.incident("hard", 2)
    name = site.cluster.site.conventions.latency_histogram
    span = {"start": site.now_s - 86_400, "end": site.now_s, "step": 3600}
    (row,) = site.data("query_range", query=f"sum(rate({name}_count[5m]))", **span)["result"]
    assert len(row["values"]) == 25
    assert site.value(f"histogram_quantile(0.99, sum by (le) (rate({name}_bucket[5m] offset 1d)))") > 0


def test_an_instant_query_simulates_less_than_an_hour_of_the_past(shop, monkeypatch):
    blocks, simulate = set(), past.Past.block
    monkeypatch.setattr(past.Past, "block", lambda self, number: blocks.add(number) or simulate(self, number))
    assert shop.value('count({__name__=~".+"})') > 1000
    assert shop.value("sum(rate(request_duration_seconds_bucket[5m]))") > 0
    assert 0 < len(blocks) * past.BLOCK_TICKS < 240
    blocks.clear()
    assert shop.value("sum(container_memory_working_set_bytes offset 1d)") > 0
    assert len(blocks) == 1


def test_a_days_increase_is_the_sum_of_each_pods_samples(monitored):
    site = monitored.incident("hard", 2)
    scene, first = site.scene, -5760
    pods = [
        pod
        for each in scene.system.components.values()
        for pod in pods_since(scene, each, 0.0)
        if pod.created_s < 15 * (first - 1)
    ]
    sources = table_of(Source, [(pod.component.index, pod.slot, NONE) for pod in pods])
    cpu = np.concatenate([samples_in(scene, each, sources)["cpu"] for each in scene.stretches(first + 1, 0)])
    used_s = 15 * cpu.sum(axis=0, dtype=float) * [pod.cores for pod in pods]
    throttled = 15 * throttled_periods(cpu).sum(axis=0, dtype=float)
    assert throttled.max() > 20
    for name, totals, rounding in (("usage_seconds", used_s, 0.01), ("cfs_throttled_periods", throttled, 8)):
        name = f"container_cpu_{name}_total"
        found = site.by("pod", f"{name} - {name} offset 1d", time=scene.start_unix_s)
        assert [found[pod.name] for pod in pods] == approx(totals, rel=1e-5, abs=rounding)


@pytest.mark.parametrize("ago", ["1h", "1d"])
def test_counting_back_leaves_every_bucket_with_all_of_the_one_before(shop, ago):
    rows = shop.data("query", query=f"request_duration_seconds_bucket offset {ago}")["result"]
    assert len(rows) > 200
    counts = np.array([int(row["value"][1]) for row in rows]).reshape(-1, 14)
    assert (np.diff(counts) >= 0).all()
    assert counts[:, -1].all()


def test_one_bad_pod_shows_in_its_own_series_alone(monitored, rig):
    site = monitored(rig(SERVICES, ("api", {"crash": 1}, 60, 90), split=["api"]))
    site.advance(20)
    good, bad = (each.pod.name for each in pods_at(site.scene, site.scene.system.components["api"], 20))
    restarts = site.by("pod", 'kube_pod_container_status_restarts_total{container="api"}')
    assert (restarts[good], restarts[bad] > 0) == (0, True)
    assert set(site.by("pod", "resets(process_cpu_seconds_total[5m]) > 0")) == {bad}
    assert site.by("pod", 'kube_pod_container_status_last_terminated_reason{reason="Error"}') == {bad: 1}
    peaks = site.by("pod", "max_over_time(irate(http_requests_total[1m])[5m:])")
    assert (peaks[good], peaks[bad]) == approx((200, 100), rel=0.01)


def test_no_counter_falls_and_no_service_is_missing_in_the_past(shop):
    assert (
        shop.value('sum(resets({__name__="request_duration_seconds_bucket", job=~".*/catalogue"}[47h]))') == 0
    )
    assert shop.value("min_over_time(sum(up)[47h:10m])") == shop.value("max_over_time(count(up)[47h:10m])")
    assert shop.value("count(up offset 49h)") is None


def test_buckets_are_whole_and_each_holds_all_of_the_one_before(shop):
    rows = shop.data("query", query='request_duration_seconds_bucket{job="sock-shop/payment"}[20m]')["result"]
    rows = [row for row in rows if row["metric"]["pod"] == rows[0]["metric"]["pod"]]
    rows.sort(key=lambda row: float(row["metric"]["le"]))
    counts = np.array(
        [[int(value) for _, value in row["values"]] for row in rows if row["metric"]["status_code"] == "200"]
    )
    assert (np.diff(np.diff(counts, axis=1), axis=0) >= 0).all()


def test_a_sample_is_the_same_however_and_whenever_it_is_read(shop):
    name, then_s = "request_duration_seconds_sum", shop.now_s - 600
    every = shop.data("query", query=f'{name}{{job="sock-shop/carts", method="POST"}}', time=then_s)["result"]
    twin = copy.deepcopy(shop)
    for site in (shop, twin):
        site.edit("carts", Spec.REPLICAS, 5, ticks=8)
    assert twin.cluster not in targets._FOUND
    for site in (shop, twin):
        found = site.data("query_range", query=name, start=then_s - 7200, end=site.now_s, step=600)["result"]
        samples = [{"metric": row["metric"], "value": value} for row in found for value in row["values"]]
        assert every
        assert all(sample in samples for sample in every)
    assert shop.data("query", query=f"{name}[5m]") == twin.data("query", query=f"{name}[5m]")


def test_no_name_or_label_names_a_fault(site):
    faults = ("leak", "spike", "poison", "canary", "fault_", "stress", "cause", "storm")
    names = {each.name for each in site.scene.system.components.values()}
    for labels in site.data("series", match='{__name__=~".+", le=""}'):
        words = " ".join(value for value in labels.values() if not any(name in value for name in names))
        assert not [fault for fault in faults if fault in words]
