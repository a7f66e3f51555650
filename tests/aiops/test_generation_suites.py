import json

import pytest

from incident_env.aiops import open_dataset
from incident_env.aiops.generation import generate_suite, incidents
from incident_env.catalog.loader import open_catalog
from incident_env.episode.arguments import Arguments
from incident_env.episode.resolution import incident_of
from tests.fixtures.scenes import write_scene

pytestmark = pytest.mark.usefixtures("workbench")


def judged(task_id, seed):
    return incident_of(Arguments(task_id=task_id, split="test"), seed)


def check_cases(out, episodes):
    """Returns how many have decoys."""
    assert json.loads((out / "manifest.json").read_text())["cases"] == [f"cases/{t}-{s}" for t, s in episodes]
    with_decoys = 0
    for task_id, seed in episodes:
        manifest, truth = (
            json.loads((out / "cases" / f"{task_id}-{seed}" / name).read_text())
            for name in ("manifest.json", "groundtruth/groundtruth.json")
        )
        causes = [(each.service.name, each.shape.fault_type) for each in judged(task_id, seed).causes]
        assert list(zip(truth["service"], truth["failure_type"], strict=True)) == causes
        for service, struck, onset in zip(
            truth["service"], truth["cmdb_id"], truth["timestamp"], strict=True
        ):
            assert struck in (service, *manifest["services"][service])
            assert manifest["start"] + 1200 < onset < manifest["incident"]["paged"] < manifest["end"]
        with_decoys += bool(manifest["incident"]["decoys"])
    return with_decoys


@pytest.mark.parametrize("layout", [pytest.param("csv", marks=pytest.mark.integration), "rcaeval"])
def test_a_suite_is_its_incidents_with_their_decoys(layout, tmp_path):
    (tmp_path / "catalog/suites").mkdir(parents=True)
    (tmp_path / "catalog/suites/two.yaml").write_text("split: test\ntasks: {medium: 2}")
    generate_suite("two", tmp_path / "data", layout=layout, catalog=tmp_path / "catalog")
    assert check_cases(tmp_path / "data", [("medium", 0), ("medium", 1)])
    causes = [each.service.name for seed in (0, 1) for each in judged("medium", seed).causes]
    assert sorted(fault.service for fault in open_dataset(tmp_path / "data").faults) == sorted(causes)


@pytest.mark.integration
@pytest.mark.parametrize("task_id", ["medium", "hard", "expert", "kafka", "cicd", "postmortem"])
def test_the_world_that_is_recorded_is_the_one_that_the_agent_is_paged_to(task_id, tmp_path):
    (tmp_path / "catalog/suites").mkdir(parents=True)
    (tmp_path / "catalog/suites/one.yaml").write_text(f"split: test\ntasks: {{{task_id}: 1}}")
    generate_suite("one", tmp_path / "suite", catalog=tmp_path / "catalog")
    scene = judged(task_id, 0).scene
    write_scene(scene, range(1 - incidents.LEAD_TICKS, scene.tick + 1), tmp_path / "paged")
    for path in (tmp_path / "paged").rglob("*.csv"):
        whole = tmp_path / f"suite/cases/{task_id}-0" / path.relative_to(tmp_path / "paged")
        until_paged = path.read_bytes()
        assert whole.read_bytes().startswith(until_paged), path.name
        assert whole.stat().st_size > len(until_paged) or until_paged.count(b"\n") == 1


@pytest.mark.integration
def test_the_benchmarks_first_incidents_are_written_and_read(tmp_path):
    generate_suite("bench-lite", tmp_path / "data", layout="rcaeval")
    assert check_cases(tmp_path / "data", open_catalog().suite("bench-lite").episodes()) > 15
