"""A dataset of an episode's own scene says what the sources of telemetry say."""

import polars as pl
import pytest
from pytest import approx

from incident_env.catalog.fields import STORES
from incident_env.engine.state import TICK_S
from incident_env.engine.tables import table_of
from incident_env.episode.arguments import Arguments
from incident_env.episode.resolution import incident_of
from incident_env.errors import InputError
from incident_env.telemetry.logs import records_in
from incident_env.telemetry.records import PodSlot
from incident_env.telemetry.wording import worded
from incident_env.world.pods import pods_at, pods_since
from tests.fixtures.scenes import write_scene

FIRST_TICK = -20


@pytest.fixture(scope="module", params=["task_k8s_pod_crashloop", "task_canary_poison", "kafka"])
def written(request, tmp_path_factory):
    scene, out = (
        incident_of(Arguments(task_id=request.param), 0).scene,
        tmp_path_factory.mktemp("scene") / "data",
    )
    write_scene(scene, range(FIRST_TICK, scene.tick + 1), out, trace_rate=0.001, log_rate=0.002)
    return scene, out


def test_its_lines_are_those_of_each_pod_word_for_word(written):
    scene, out = written
    lines, stretches = pl.read_csv(out / "log/log.csv"), list(scene.stretches(FIRST_TICK, scene.tick))
    for component in scene.system.by_index:
        for pod, *_ in pods_at(scene, component, scene.tick):
            slot = table_of(PodSlot, [(component.index, pod.slot)])
            records = [row for each in stretches for row in records_in(scene, each, slot, 0.002).tolist()]
            own = lines.filter(cmdb_id=f"{component.name}-{pod.slot}")["message"]
            assert own.to_list() == [line for _, line in worded(scene, component, records)]
    assert lines.height > 100


def test_its_pods_are_on_their_nodes_with_their_memory(written):
    scene, out = written
    rows = pl.read_csv(out / "metric/container/kpi_container_memory_working_set_bytes.csv")
    first, last = (rows.filter(timestamp=scene.start_unix_s + int(TICK_S * tick)) for tick in (0, scene.tick))
    expected = {
        f"{pod.node}.{component.name}-{pod.slot}": ready * frame.memory * pod.memory_mb * 2**20
        for component in scene.system.by_index
        for pod, frame, ready, *_ in pods_at(scene, component, scene.tick)
    }
    assert dict(last.select("cmdb_id", "value").iter_rows()) == approx(expected, abs=5000)
    assert set(first["cmdb_id"]) == {  # A release since may have replaced them.
        f"{pod.node}.{component.name}-{pod.slot}"
        for component in scene.system.by_index
        for pod in pods_since(scene, component, -1.0)
        if pod.created_s < 0.0
    }


def test_its_counters_count_each_services_requests_and_failures(written):
    scene, out = written
    rows = pl.read_csv(out / "metric/istio/kpi_istio_requests_total.csv")
    rows = rows.filter(pl.col("cmdb_id").str.contains(".destination.", literal=True))
    totals = rows.group_by("cmdb_id", "kpi_name").agg(pl.col("value").max())
    for component in scene.system.by_index:
        own = totals.filter(pl.col("cmdb_id").str.ends_with(f".{component.name}"))
        if component.spec.kind in (*STORES, "broker"):
            continue
        frames = [
            frame
            for tick in range(FIRST_TICK, scene.tick + 1)
            for frame in scene.group_frames(component, tick)
            if frame.ready
        ]
        failed = own.filter(pl.col("kpi_name").str.contains("500"))["value"].sum()
        slack = {"rel": 0.02, "abs": own.height}
        assert own["value"].sum() == approx(TICK_S * sum(each.rate for each in frames), **slack)
        assert failed == approx(TICK_S * sum(each.rate * each.error for each in frames), **slack)


def test_a_window_that_has_not_happened_is_refused(written, tmp_path):
    scene, _ = written
    with pytest.raises(InputError, match=f"to {scene.tick}"):
        write_scene(scene, range(scene.tick + 2), tmp_path / "data")
    assert not any(tmp_path.iterdir())
