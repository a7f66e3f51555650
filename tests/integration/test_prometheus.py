"""Our PromQL against Debian's Prometheus, on loopback and loaded with the same samples."""

import subprocess
from pathlib import Path

import httpx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from incident_env.backends.prometheus.storage import Storage
from incident_env.backends.promql.limits import Budget
from incident_env.backends.promql.matchers import Matcher
from incident_env.catalog.vocabulary import Spec
from incident_env.episode.arguments import Arguments
from incident_env.episode.episode import Episode
from incident_env.server.loopback import staged
from tests.fixtures.prometheus import queries
from tests.fixtures.tools import require
from tests.integration import remote_write
from tests.integration.servers import free_address, serving

pytestmark = pytest.mark.integration

PROMETHEUS = Path(__file__).parents[2] / ".venv/prometheus/usr/bin/prometheus"
QUERIES = Path(__file__).with_name("promql_queries.txt").read_text().splitlines()
LOADED_MS = 90 * 60_000


@pytest.fixture(scope="module")
def shop(monitored):
    """With crashes, pods that go and come back, and a rolling restart."""
    shop = monitored.incident("medium", 1, "sock-shop", ("crash_loop",))
    shop.edit("carts", Spec.REPLICAS, 1, ticks=5)
    shop.edit("carts", Spec.REPLICAS, 3, ticks=6)
    shop.run("kubectl -n sock-shop exec deploy/payment -- kill 1")
    shop.edit("catalogue", Spec.PROCESS, 1, ticks=12)
    shop.cluster.house_rules = ()  # They refuse a limit at which the pods would be killed.
    shop.edit("orders", Spec.MEMORY_MB, 250, ticks=14)
    return shop


@pytest.fixture(scope="module")
def real(shop, tmp_path_factory):
    require(PROMETHEUS.exists(), "Prometheus")
    address = free_address()
    folder = tmp_path_factory.mktemp("prometheus")
    (folder / "prometheus.yml").write_text("global: {evaluation_interval: 15s}")
    flags = {
        "config.file": folder / "prometheus.yml",
        "storage.tsdb.path": folder / "data",
        "storage.tsdb.min-block-duration": "1d",  # it takes samples that are up to half of this late
        "web.listen-address": address,
    }
    command = [PROMETHEUS, "--web.enable-remote-write-receiver", *(f"--{k}={v}" for k, v in flags.items())]
    with serving(command, address, "/-/ready") as client:
        storage, everything = Storage(shop.cluster), (Matcher("__name__", ".+", is_pattern=True),)
        samples = storage(everything, storage.now_ms - LOADED_MS, storage.now_ms, Budget())
        remote_write.write(f"http://{address}", samples)
        yield client


def _points(data):
    if data["resultType"] in ("scalar", "string"):
        return {
            data["result"][0]: data["result"][1]
            if data["resultType"] == "string"
            else float(data["result"][1])
        }
    return {
        (str(row["metric"]), at): float(value)
        for row in data["result"]
        for at, value in row.get("values") or [row["value"]]
    }


def compare(shop, real, endpoint, **parameters):
    """Both answer alike, or both refuse alike. Gives the number of points."""
    (status, ours), theirs = (
        shop.ask(endpoint, **parameters),
        real.get(f"/api/v1/{endpoint}", params=parameters),
    )
    assert status == theirs.status_code, (ours, theirs.text[:300])
    if status != 200:
        assert ours["errorType"] == theirs.json()["errorType"]
        return 0
    ours, theirs = ours["data"], theirs.json()["data"]
    assert ours["resultType"] == theirs["resultType"]
    points, expected = _points(ours), _points(theirs)
    assert points.keys() == expected.keys()
    if unequal := {key: value for key, value in expected.items() if value != points[key]}:
        assert {key: points[key] for key in unequal} == approx(unequal, rel=1e-6, abs=1e-9, nan_ok=True)
    if ours["resultType"] == "matrix" or parameters["query"].startswith(("sort(slo", "sort_desc", "topk(3")):
        assert list(points) == list(expected)
    return len(points)


def compare_everywhere(shop, real, query):
    """On a scrape, between scrapes, after the last, and over a range that takes in all the trouble."""
    now_s = shop.now_s
    points = sum(
        compare(shop, real, "query", query=query, time=now_s + lead_s) for lead_s in (0, -307.5, 290)
    )
    return points + compare(
        shop, real, "query_range", query=query, start=now_s - 900, end=now_s + 45, step=35
    )


@pytest.mark.parametrize("query", QUERIES)
def test_a_written_query_gets_the_real_answer(shop, real, query):
    compare_everywhere(shop, real, query)


def test_generated_queries_get_the_real_answers(shop, real):
    points = {}

    @settings(max_examples=150)
    @given(queries(), st.integers(0, 900))
    def check(query, ago_s):
        points[query] = compare(shop, real, "query", query=query, time=shop.now_s - ago_s)
        points[query] += compare(
            shop, real, "query_range", query=query, start=shop.now_s - 900, end=shop.now_s, step=50
        )

    check()
    assert sum(map(bool, points.values())) >= 50


def test_the_samples_have_all_that_makes_promql_hard(shop, real):
    for hardship in (
        "resets(process_cpu_seconds_total[20m]) > 0",
        "last_over_time(up[20m]) unless up",
        "count_over_time(process_resident_memory_bytes[20m]) < count_over_time(up[20m])",
        'request_duration_seconds_count{status_code=~"5.."}',
    ):
        assert compare(shop, real, "query", query=hardship, time=shop.now_s)


@pytest.mark.parametrize(
    "target",
    [
        "query?query=1&time=x",
        "query_range?query=1",
        "query_range?query=1&start=1&end=0&step=1",
        "query_range?query=1&start=1&end=2&step=0",
        "query_range?query=1&start=1&end=2",
        "query_range?query=1&start=1&end=200000&step=1",
        "query_range?query=x[5m]&start=1&end=2&step=1",
        "query_range?query=1&start=2026-01-01T00:00:00Z&end=2026-01-01T01:02:00.5%2B01:00&step=1m30s",
        "series",
        "label/a-b/values",
        "metadata?limit=x",
        "rules?type=x",
    ],
)
def test_parameters_are_read_and_refused_in_the_same_words(shop, real, target):
    endpoint, _, query = target.partition("?")
    theirs = real.get(f"/api/v1/{target}")
    assert shop.ask(endpoint, **dict(httpx.QueryParams(query))) == (theirs.status_code, theirs.json())


def test_promtool_reads_a_session_by_its_own_clock(real):
    def promtool(*arguments):
        command = [PROMETHEUS.with_name("promtool"), "query", *arguments]
        return subprocess.run(command, capture_output=True, text=True, timeout=60, check=True).stdout

    episode = Episode(Arguments(task_id="medium", topology="sock-shop", interface="shell"), 0)
    with staged(episode) as stage:
        url, payment = stage.monitoring_urls["PROMETHEUS_URL"], 'up{job="sock-shop/payment"}'
        assert promtool("instant", url, f"count({payment})").startswith("{} => 1 @[")
        assert promtool("range", "--step=1m", url, f"count({payment})").count("1 @[") == 6
        assert 'job="sock-shop/payment"' in promtool("series", f"--match={payment}", url)
        assert "sock-shop/catalogue" in promtool("labels", url, "job").split()
