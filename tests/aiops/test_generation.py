"""What a dataset's folder holds, and that it comes back as it was written."""

import csv
import json
import re
import shutil
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal
from pytest import approx

from incident_env.aiops import Fault, open_dataset
from incident_env.aiops.generation import generate_dataset, recorder
from incident_env.aiops.plans import Plan
from incident_env.errors import InputError

pytestmark = pytest.mark.usefixtures("workbench")

SAMPLES = Path(__file__).parent / "format_1"
SLOW_CSV = pytest.param("csv", marks=pytest.mark.integration)
START = 1_767_571_200
PLAN = Plan.parse(
    topology="tiny",
    duration="6m",
    replicas={"cart": 2},
    faults=[
        {"target": "cart-1", "start": "2m", "duration": "1m", "behaviors": "cpu_stress"},
        {"target": "store", "start": "150s", "duration": "2m", "behaviors": "pod_failure"},
    ],
)


def generate(out, plan=PLAN, **options):
    rates = {"trace_rate": 0.02, "log_rate": 0.02, "catalog": SAMPLES / "catalog"}
    return generate_dataset(plan, out, **rates | options)


def contents(folder):
    files = (path for path in sorted(folder.rglob("*")) if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("made")
    for layout in ("csv", "parquet", "rcaeval"):
        generate(folder / layout, layout=layout)
    return folder


def test_microservos_layout(made):
    headers = {name: text.partition(b"\n")[0].decode() for name, text in contents(made / "csv").items()}
    for folder, count in (("metric/container/kpi_container_", 18), ("metric/istio/kpi_istio_", 10)):
        own = [header for name, header in headers.items() if name.startswith(folder)]
        assert own == ["timestamp,cmdb_id,kpi_name,value"] * count
    assert headers["log/log.csv"] == "log_id,timestamp,date,cmdb_id,message"
    assert headers["trace/trace.csv"] == (
        "timestamp,cmdb_id,parent_span,span_id,trace_id,duration,type,status_code,operation_name"
    )
    assert json.loads(headers["groundtruth/groundtruth.json"]) == {
        "timestamp": [START + 120, START + 150],
        "service": ["cart", "store"],
        "cmdb_id": ["cart-1", "store"],
        "failure_type": ["cpu_stress", "pod_failure"],
        "duration": [60, 120],
    }


def test_the_first_step_is_read_with_its_lines_and_its_fault(tmp_path):
    fault = {"target": "cart", "start": 0, "duration": "1m", "behaviors": "cpu_stress"}
    generate(tmp_path / "data", PLAN.edited(duration="2m", faults=[fault]), layout="parquet")
    dataset = open_dataset(tmp_path / "data")
    assert [case.onset_s for case in dataset.cases] == [START]
    written = pl.read_parquet(tmp_path / "data/log/log.parquet")["timestamp"]
    assert dataset.recordings[0].logs["time_s"].min() == written.min() < START + 15


def test_parquet_has_the_rows_of_csv(made):
    for path in (made / "csv").rglob("*.csv"):
        table = pl.read_parquet(made / "parquet" / path.relative_to(made / "csv").with_suffix(".parquet"))
        assert table.height
        assert_frame_equal(pl.read_csv(path), table, check_exact=True)


@pytest.mark.parametrize("layout", ["csv", "parquet", "rcaeval"])
def test_each_layout_is_read_back(made, layout):
    dataset = open_dataset(made / layout)
    assert [
        (each.start_s - START, each.end_s - START, each.service, each.fault_type) for each in dataset.faults
    ] == [
        (120, 180, "cart", "cpu_stress"),
        (150, 270, "store", "pod_failure"),
    ]
    case = dataset.cases[0]
    cart = case.metrics.filter(service="cart")
    before, during = cart.filter(pl.col("time_s") <= START + 120), cart.filter(time_s=START + 180)
    assert case.services == ("cart", "store", "web")
    assert before["request_rate"].mean() == approx(20 * 0.8, rel=0.15)  # it is midnight
    assert during["cpu_cores"].item() > 4 * before["cpu_cores"].mean()
    assert set(case.logs["service"]) == set(case.traces["service"]) == set(case.services)


@pytest.mark.parametrize("layout", ["csv", "rcaeval"])
def test_the_samples_of_format_1_are_read_and_are_laid_out_as_today(layout, tmp_path):
    sample = SAMPLES / layout
    manifest = json.loads((sample / "manifest.json").read_text())
    assert manifest["format"] == 1
    (fault,) = open_dataset(sample).faults
    assert fault == Fault(START + 30, START + 45, "cart", "network_delay")
    generate(tmp_path / "new", Plan.parse(**manifest["plan"]), layout=layout)
    old, new = (
        {name: text.split(b"\n")[0] for name, text in contents(each).items()}
        for each in (sample, tmp_path / "new")
    )
    assert old == new
    assert manifest.keys() <= json.loads((tmp_path / "new/manifest.json").read_text()).keys()


@pytest.mark.parametrize("layout", ["csv", "rcaeval"])
def test_the_bytes_depend_on_the_seed_and_not_on_the_stretches(made, layout, tmp_path, monkeypatch):
    generate(tmp_path / "other", PLAN.edited(seed=1), layout=layout)
    other, first = contents(tmp_path / "other"), contents(made / layout)
    assert all(other[name] != first[name] for name in first if re.search("log|trace|requests|simple", name))
    monkeypatch.setattr(recorder, "LONGEST_STRETCH", 7)
    generate(tmp_path / "again", layout=layout)
    assert contents(tmp_path / "again") == first


def test_a_window_is_that_slice_of_the_whole(made, tmp_path):
    manifest = generate(tmp_path / "part", since="195s", until="2026-01-05 00:05:00")
    first, last = START + 195, START + 300
    assert (manifest.start, manifest.end, manifest.faults) == (first, last, 1)
    timestamp = pl.col("timestamp")
    inside = {
        "log": timestamp.is_between(first, last, "left"),
        "trace": (timestamp.min().over("trace_id") // 10**6).is_between(first, last, "left"),
    }
    for path in (made / "csv").rglob("*.csv"):
        whole = pl.read_csv(path)
        part = pl.read_csv(tmp_path / "part" / path.relative_to(made / "csv"), schema=whole.schema)
        assert part.height
        sliced = whole.filter(inside.get(path.stem, timestamp.is_between(first, last, "right")))
        assert_frame_equal(part, sliced, check_exact=True)


def test_a_case_of_rcaevals_has_a_row_a_second_in_any_window(made, tmp_path):
    generate(tmp_path / "part", layout="rcaeval", since="1m", until="165s")
    whole, part = (
        pl.read_csv(each / "cart_cpu/1/simple_metrics.csv") for each in (made / "rcaeval", tmp_path / "part")
    )
    assert whole["time"].to_list() == list(range(START + 1, START + 181))
    assert_frame_equal(part, whole[60:165], check_exact=True)


@pytest.mark.parametrize("layout", [SLOW_CSV, "rcaeval"])
def test_a_dataset_of_metrics_alone_is_whole(layout, tmp_path):
    generate(tmp_path / "data", layout=layout, trace_rate=0, logs=False)
    recording = open_dataset(tmp_path / "data").recordings[0]
    assert (recording.logs.height, recording.traces.height) == (0, 0)
    assert recording.metrics.height


@pytest.mark.parametrize(("layout", "file"), [("csv", "log/log.csv"), ("rcaeval", "cart_cpu/1/logs.csv")])
def test_a_message_that_looks_like_a_formula_stays_text(layout, file, tmp_path):
    formulas = {'=HYPERLINK("a", "b")', "+1", "-1", "@A1", "'=1"}
    runtime = {"line": "{message}", "wordings": {"request": [f"INFO {each}" for each in sorted(formulas)]}}
    catalog = Path(shutil.copytree(SAMPLES / "catalog", tmp_path / "catalog"))
    (catalog / "runtimes").mkdir()
    (catalog / "runtimes/odd.yaml").write_text(json.dumps(runtime))
    topology = catalog / "topologies/tiny.yaml"
    topology.write_text(topology.read_text().replace("runtime: go", "runtime: odd"))
    generate(tmp_path / "data", layout=layout, catalog=catalog, until="135s")
    with (tmp_path / "data" / file).open(newline="") as text:
        cells = {cell for row in csv.reader(text) for cell in row}
    assert {f"'{each}" for each in formulas} <= cells
    assert not any(cell.startswith(tuple("=+-@")) for cell in cells)
    assert (
        set(open_dataset(tmp_path / "data").recordings[0].logs.filter(service="cart")["message"]) == formulas
    )


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"since": "5m", "until": "4m"}, "must begin before it ends"),
        ({"until": "7m"}, "within the plan's 6m"),
        ({"since": "noon"}, "'noon' is not a length of time"),
        ({"trace_rate": 2}, "trace_rate"),
        ({"layout": "xlsx"}, "'csv', 'parquet' or 'rcaeval'"),
        ({"layout": "rcaeval", "until": "1m"}, "no fault in the window"),
    ],
)
def test_wrong_options_are_refused_with_nothing_written(options, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        generate(tmp_path / "data", **options)
    assert not any(tmp_path.iterdir())


def test_only_a_dataset_is_replaced_and_only_by_a_whole_one(made, tmp_path):
    def stop(done, total):
        raise KeyboardInterrupt

    out = Path(shutil.copytree(made / "csv", tmp_path / "data"))
    with pytest.raises(InputError, match="--force replaces it"):
        generate(out)
    with pytest.raises(InputError, match="is not a dataset, so it is left alone"):
        generate(out / "log", force=True)
    with pytest.raises(KeyboardInterrupt):
        generate(out, force=True, progress=stop)
    assert contents(tmp_path) == {f"data/{name}": text for name, text in contents(made / "csv").items()}
    generate(out, layout="rcaeval", force=True)
    assert contents(out) == contents(made / "rcaeval")


def test_a_second_run_to_the_same_folder_is_refused_and_spoils_nothing(made, tmp_path):
    def meanwhile(done, total):
        with pytest.raises(InputError, match="another run is writing"):
            generate(tmp_path / "data")

    generate(tmp_path / "data", progress=meanwhile)
    assert contents(tmp_path / "data") == contents(made / "csv")
