"""The looks, kubectl, Prometheus and a dataset of one world tell the same story."""

import json
import math
import random
import re
import tempfile
from pathlib import Path
from urllib.parse import urlencode

import polars as pl
import pytest
from pytest import approx

from incident_env.backends.registry import PROMETHEUS
from incident_env.catalog.conditions import Condition
from incident_env.engine.state import TICK_S
from incident_env.episode.actions import Action
from incident_env.episode.arguments import Arguments
from incident_env.episode.resolution import incident_of
from incident_env.episode.sandbox import Sandbox
from incident_env.shell.curl.command import curl
from incident_env.shell.kubectl.command import kubectl
from incident_env.telemetry.sight import lacks
from incident_env.world.pods import pods_at
from tests.fixtures.scenes import write_scene
from tests.fixtures.worlds import logged

WINDOW = 4  # ticks
MIB = 1 << 20


class Witnesses:
    """Each is asked at the same moment, and no time passes."""

    def __init__(self, incident, folder):
        self.sandbox, self.scene = Sandbox(incident.simulation), incident.scene
        self.ticks = range(self.scene.tick - WINDOW + 1, self.scene.tick + 1)
        self._folder = Path(folder, "set")
        write_scene(self.scene, self.ticks, self._folder, layout="parquet", trace_rate=0.05, log_rate=0.0)

    def look(self, action_type, component):
        return self.sandbox.look(Action(action_type, component.name))[1]

    def kubectl(self, *words):
        return kubectl(self.sandbox.round().visit(), ["-n", self.sandbox.cluster.site.namespace, *words], "")

    def promql(self, query):
        address = f"{PROMETHEUS.url}/api/v1/query?{urlencode({'query': query})}"
        answer = json.loads(curl(self.sandbox.round().visit(), ["-s", address], "").stdout)
        return [float(each["value"][1]) for each in answer["data"]["result"]]

    def table(self, name):
        return pl.read_parquet(self._folder / f"{name}.parquet")


def assert_the_same_pods(witnesses, component):
    health = witnesses.look("check_health", component)
    for shown in health["pods"]:
        pod = json.loads(witnesses.kubectl("get", "pod", shown["name"], "-o", "json").stdout)
        (container,) = pod["status"]["containerStatuses"]
        assert (pod["spec"]["nodeName"], container["restartCount"]) == (shown["node"], shown["restarts"])
        ready = next(each["status"] for each in pod["status"]["conditions"] if each["type"] == "Ready")
        assert (ready == "True") == (shown["state"] == "Running")


def assert_the_same_memory(witnesses, component):
    scene, shares = witnesses.scene, []
    rows = witnesses.table("metric/container/kpi_container_memory_working_set_bytes")
    for pod in (each.pod for each in pods_at(scene, component, scene.tick) if each.ready):
        in_dataset = rows.filter(pl.col("cmdb_id") == f"{pod.node}.{component.name}-{pod.slot}")["value"][-1]
        in_top = int(re.search(r"(\d+)Mi", witnesses.kubectl("top", "pod", pod.name).stdout)[1])
        scraped = witnesses.promql(f'max(container_memory_working_set_bytes{{pod="{pod.name}"}})')
        assert [in_dataset / MIB, scraped[0] / MIB] == approx([in_top] * 2, rel=0.01, abs=1)
        shares.append(in_dataset / MIB / pod.memory_mb)
    if shares:
        assert 100 * sum(shares) / len(shares) == approx(
            witnesses.look("check_metrics", component)["memory_pct"], abs=1
        )


def assert_the_same_lines(witnesses, component):
    scene, rows, everything = witnesses.scene, witnesses.table("log/log"), set()
    states = pods_at(scene, component, scene.tick)
    if lacks(scene, component, "logs") or any(each.frame.restarts or not each.ready for each in states):
        return  # kubectl gives one container's lines at a time, and none from a lost node.
    for pod, *_ in states:
        lines = set(witnesses.kubectl("logs", pod.name, "--since=10m").stdout.splitlines())
        own = rows.filter(pl.col("cmdb_id") == f"{component.name}-{pod.slot}")
        since_made = own.filter(pl.col("timestamp") > scene.start_unix_s + pod.created_s)
        assert {line for entry in since_made["message"] for line in entry.splitlines()} <= lines
        everything |= lines
    assert set(witnesses.look("read_logs", component)["lines"]) <= everything


def error_rate(frames):
    return sum(frame.rate * frame.error for frame in frames) / sum(frame.rate for frame in frames)


def assert_the_same_failures(witnesses, gateway):
    scene, ticks = witnesses.scene, witnesses.ticks
    frames = [scene.operation(tick, each.index) for tick in ticks for each in gateway.endpoints]
    requests = sum(frame.rate for frame in frames)
    now = error_rate(frames[-len(gateway.endpoints) :])
    assert witnesses.look("check_metrics", gateway)["error_rate"] == approx(now, abs=0.01)

    def agrees(failed, count, over=frames):
        """Within four standard errors of a sample, and what a trace's own luck with timeouts adds."""
        return abs(failed / count - error_rate(over)) < 4 * math.sqrt(0.25 / count) + 0.05

    records = logged(scene, gateway, ticks[0], ticks[-1], share=1.0)
    answered = records[
        (records["condition"] >= Condition.REQUEST) & (records["condition"] < Condition.CHRONIC)
    ]
    assert len(answered) == approx(requests * TICK_S, rel=0.05)
    assert agrees((answered["status"] != 200).sum(), len(answered))
    own = pl.col("cmdb_id").str.contains(rf"^{gateway.name}-\d+$")
    roots = witnesses.table("trace/trace").filter(own & (pl.col("parent_span").fill_null("") == ""))
    assert len(roots) == approx(0.05 * requests * TICK_S, rel=0.1, abs=5)
    assert agrees((roots["status_code"] != 200).sum(), len(roots))
    counters = witnesses.table("metric/istio/kpi_istio_requests_total").filter(
        pl.col("cmdb_id").str.ends_with(f".destination.unknown.{gateway.name}")
    )
    grown = counters.group_by("cmdb_id", "kpi_name").agg(pl.col("value").last() - pl.col("value").first())
    failed = grown.filter(pl.col("kpi_name").str.contains(".500."))["value"].sum()
    # A counter's growth since its first sample leaves the first tick out.
    assert agrees(failed, grown["value"].sum(), over=frames[len(gateway.endpoints) :])


def random_moments(count, luck):
    """Hypothesis would draw others whenever the source gained a constant, and is slow to shrink them."""
    tasks = ["easy", "medium", "hard", "kafka", "postmortem", "task_canary_poison", "task_memory_leak"]
    return [(tasks[each % len(tasks)], luck.randrange(10_000), luck.randrange(25)) for each in range(count)]


@pytest.mark.parametrize(("task_id", "seed", "ticks_after_the_page"), random_moments(28, random.Random(0)))
def test_every_output_tells_the_same_story(task_id, seed, ticks_after_the_page):
    incident = incident_of(Arguments(task_id=task_id), seed)
    incident.simulation.advance(ticks_after_the_page)
    gateway = incident.scene.system.entries[0].component
    with tempfile.TemporaryDirectory() as folder:
        witnesses = Witnesses(incident, folder)
        for component in {
            gateway,
            *(each for cause in incident.causes for each in (cause.service, cause.host)),
        }:
            assert_the_same_pods(witnesses, component)
            assert_the_same_memory(witnesses, component)
            assert_the_same_lines(witnesses, component)
        assert_the_same_failures(witnesses, gateway)
