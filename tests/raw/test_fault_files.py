import re
from pathlib import Path

import pytest

from incident_env import InputError
from incident_env.catalog.cluster_fault import OF_A_CALL, OF_A_SERVICE, OF_THE_SITE, Step
from incident_env.catalog.loader import open_catalog
from incident_env.catalog.vocabulary import Lever
from incident_env.raw.scenario import RawScenario
from tests.fixtures.raw import Case, variants

DOCS = Path(__file__).parents[2] / "docs"
FORMAT = (DOCS / "kubernetes-faults.md").read_text("utf-8")
EXAMPLE = re.search(r"```yaml\n(.*?)```", FORMAT, re.DOTALL)[1]


def catalogue(folder, text):
    (folder / "kubernetes-faults").mkdir()
    (folder / "kubernetes-faults/wrong_protocol.yaml").write_bytes(text.encode())
    return folder


def test_the_manuals_fault_can_be_set_and_repaired_as_windows_saves_it(tmp_path):
    folder = catalogue(tmp_path, "\ufeff" + EXAMPLE.replace("\n", "\r\n"))
    case = Case("wrong_protocol", "sock-shop", catalog=folder)
    assert case.score(case.incident.repairs[0]).success


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("service/<service>, to", "service/<servce>, to", "servce"),
        ("{patch: ", "{wait_s: 5, patch: ", "a step does one thing"),
        ("value: UDP", "value: QUIC", "Unsupported value"),
        ("value: UDP", "value: TCP", "does not go on hurting users"),
    ],
)
def test_a_mistake_in_a_fault_is_named(tmp_path, monkeypatch, old, new, message):
    monkeypatch.setattr("incident_env.raw.scenario.MAX_TRIES", 1)
    assert old in EXAMPLE
    with pytest.raises(InputError, match=message):
        Case("wrong_protocol", "sock-shop", catalog=catalogue(tmp_path, EXAMPLE.replace(old, new)))


def test_a_catalogue_may_have_manifests_beside_it_and_a_task_called_sandbox(tmp_path):
    for folder in ("kubernetes", "tasks"):
        (tmp_path / folder).mkdir()
    (tmp_path / "kubernetes/app.yaml").write_text("kind: Service\n---\nkind: Deployment\n")
    (tmp_path / "tasks/sandbox.yaml").write_bytes(open_catalog().files()["task"]["medium"].read_bytes())
    assert open_catalog(tmp_path).digest()
    assert not open_catalog(tmp_path).task("sandbox").raw


def test_the_manual_has_every_step_placeholder_and_lever():
    levers = (DOCS / "catalogue.md").read_text("utf-8")
    assert not [
        each
        for each in (*Step.model_fields, *OF_A_SERVICE, *OF_A_CALL, *OF_THE_SITE)
        if f"`{each}`" not in FORMAT
    ]
    assert not [each for each in Lever if f"`{each.name.lower()}`" not in levers]


def test_the_coverage_table_lists_the_tasks_faults_and_adds_up():
    page = (DOCS / "kubernetes-coverage.md").read_text("utf-8")
    rows = re.findall(r"^\| `(\w+)` \|.*\| *(\d*) \| *(\d*) \| *(\d*) \|$", page, re.MULTILINE)
    assert [row[0] for row in rows] == list(open_catalog().task("kubernetes").raw.faults)
    for column, name in enumerate(("SREGym", "ITBench", "Cloud-OpsBench"), 1):
        covered, total = map(int, re.search(rf"^\| {name} \| (\d+) \| (\d+) \|", page, re.MULTILINE).groups())
        assert sum(int(row[column] or 0) for row in rows) == covered >= 0.8 * total


def test_only_the_test_split_draws_a_held_out_variant():
    held_out = {name for name, variant in variants().items() if variant.held_out}
    train, test = (
        RawScenario(open_catalog(), "kubernetes", each, None, ()).variants for each in ("train", "test")
    )
    assert set(test) == set(variants())
    assert set(test) - set(train) == held_out != set()
