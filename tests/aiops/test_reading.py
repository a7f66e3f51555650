import json
import shutil

import polars as pl
import pytest
from polars.testing import assert_frame_equal
from pytest import approx

from incident_env.aiops import Fault, open_dataset
from incident_env.aiops.contract import COLUMNS
from incident_env.errors import InputError
from tests.fixtures.workbench import START_S, write_rcaeval

pytestmark = pytest.mark.usefixtures("workbench")

CPU = "metric/container/kpi_container_cpu_usage_seconds_total.csv"


@pytest.fixture
def copy(shop, tmp_path):
    return shutil.copytree(shop, tmp_path / "copy")


def edit(path, change):
    changed = change(path.read_text())
    path.write_bytes(changed if isinstance(changed, bytes) else changed.encode())


def test_counters_become_rates_by_service_and_by_call(shop):
    case = open_dataset(shop).cases[0]
    assert (case.services, case.step_s) == (("cart", "redis-cart", "web"), 60)
    cart = case.metrics.filter(service="cart", time_s=START_S + 21 * 60).row(0, named=True)
    expected = {"cpu_cores": 1.5, "memory_bytes": 2e8, "memory_share": 0.2, "pods": 2, "threads": None}
    expected |= {"request_rate": 10, "error_share": 0.1, "latency_s": 0.02}
    assert {name: cart[name] for name in expected} == approx(expected)
    assert case.calls.row(0)[1:] == approx(("web", "cart", 10, 0.1, 0.03, 0.02))
    pod = case.series.filter(instance="cart-1", name="container_cpu_usage_seconds_total")
    assert pod["value"].unique().sort().to_list() == [0.25, 0.75]


def test_every_table_has_the_contracts_columns_and_only_the_windows_rows(shop):
    case = open_dataset(shop).cases[1]
    assert (case.start_s, case.end_s) == (case.onset_s - 600, case.onset_s + 300)
    for name, columns in COLUMNS.items():
        table = getattr(case, name)
        assert table.schema == pl.Schema(columns)
        assert case.start_s <= table["time_s"].min() < table["time_s"].max() < case.end_s


def test_logs_spans_and_labels(shop):
    dataset = open_dataset(shop)
    (recording,) = dataset.recordings
    assert recording.logs.row(0) == (START_S + 5, "redis-cart", "redis-cart-0", "=1+1")
    spans = recording.traces.head(3).select("service", "duration_s", "outgoing", "error")
    assert spans.rows() == [
        ("web", 0.04, False, False),
        ("web", 0.03, True, False),
        ("cart", 0.02, False, True),
    ]
    assert recording.traces["parent_span"][0] is None
    assert len(dataset.cases) == 5
    assert dataset.faults[0] == Fault(START_S + 1200, START_S + 1380, "cart", "cpu_stress")
    assert (dataset.faults[2].service, dataset.faults[2].pod) == ("redis-cart", "redis-cart-0")


def test_a_counter_that_falls_has_begun_again(copy):
    rows = [(0, 100), (60, 130), (120, 6), (180, 36)]
    lines = [f"{START_S + at},n.web-0,container_cpu_usage_seconds_total,{total}" for at, total in rows]
    (copy / CPU).write_text("\n".join(["timestamp,cmdb_id,kpi_name,value", *lines]))
    web = open_dataset(copy).recordings[0].metrics.filter(service="web")
    assert web["cpu_cores"].head(4).to_list() == [0.5, 0.1, 0.5, None]


def test_parquet_gives_the_same_tables(shop, copy):
    for path in list(copy.rglob("*.csv")):
        pl.read_csv(path).write_parquet(path.with_suffix(".parquet"))
        path.unlink()
    ours, theirs = (open_dataset(each).cases[1] for each in (copy, shop))
    for name in ("metrics", "calls", "logs", "traces"):
        assert_frame_equal(getattr(ours, name), getattr(theirs, name))


@pytest.mark.parametrize(
    "change",
    [
        lambda text: (
            "\ufeffExported today\n\n" + text.replace("\n", "\r\n\r\n").replace("cmdb_id", " CMDB ID")
        ),
        lambda text: (
            text.replace(",", ";").replace(".0\n", ",0\n") + text.partition("\n")[0].replace(",", ";")
        ),
        lambda text: text.replace(",", ";").replace(".0\n", ",0\n").replace(";1030,0", ";1.030"),
        lambda text: (
            text.replace(",", "\t")
            .replace(f"\t{START_S}\t", "\t2024-03-21 17:00:00+01:00\t")
            .encode("utf-16")
        ),
    ],
)
def test_a_file_as_people_save_it(shop, copy, change):
    edit(copy / CPU, change)
    assert_frame_equal(*(open_dataset(each).recordings[0].metrics for each in (copy, shop)))


def test_spaces_after_the_commas_are_no_part_of_a_message(copy):
    edit(copy / "log/log.csv", lambda text: text.replace(",", ", "))
    assert open_dataset(copy).recordings[0].logs["message"].head(2).to_list() == ["=1+1", "saved"]


@pytest.mark.parametrize(
    ("file", "change", "cause"),
    [
        (CPU, lambda text: text.replace(",1030.0\n", ",lots\n", 1), r"csv:3: value 'lots' is not a number"),
        (CPU, lambda text: text.replace(str(START_S), "1.71104E+09"), "has lost its digits"),
        (CPU, lambda text: text.replace(str(START_S), "03/04/2024 16:00"), "neither Unix time nor a date"),
        (
            CPU,
            lambda text: text.replace(",", ";").replace(".0\n", "\n").replace(";1030", ";1.030"),
            "thousand",
        ),
        ("groundtruth/groundtruth.json", lambda text: text.replace("180]", "null]"), "duration is empty"),
        (CPU, lambda text: text.replace("kpi_name", "name"), "needs a header with the columns"),
        ("groundtruth/groundtruth.json", lambda text: text[:-9], "not whole JSON"),
        (
            "groundtruth/groundtruth.json",
            lambda text: text.replace("17110", "16110"),
            "are the clocks the same",
        ),
    ],
)
def test_what_could_be_misread_is_refused(copy, file, change, cause):
    edit(copy / file, change)
    with pytest.raises(InputError, match=cause):
        open_dataset(copy)


def test_an_unfinished_dataset_is_refused(copy):
    manifest = {"format": 1, "world_version": 1, "layout": "csv", "end": START_S + 199 * 60}
    (copy / "manifest.json").write_text(json.dumps(manifest))
    assert open_dataset(copy).cases
    edit(copy / CPU, lambda text: "\n".join(text.splitlines()[:100]))
    with pytest.raises(InputError, match="unfinished: its metrics stop"):
        open_dataset(copy)
    shutil.rmtree(copy / "groundtruth")
    with pytest.raises(InputError, match="unfinished: it has no groundtruth"):
        open_dataset(copy)


def test_identity_follows_the_content_and_not_the_place(shop, copy):
    assert open_dataset(copy).identity == open_dataset(shop).identity
    edit(copy / "log/log.csv", lambda text: text.replace("saved", "SAVED"))
    changed = open_dataset(copy)
    assert changed.identity != open_dataset(shop).identity
    assert changed.cases[0].logs["message"][0] == "SAVED"


def test_rcaevals_layout(tmp_path):
    write_rcaeval(tmp_path / "re", "web_delay", START_S + 1000)
    folder = write_rcaeval(tmp_path / "re", "cart_mem")
    at_us = (START_S + 9) * 10**6 + 5
    (folder / "logs.csv").write_text(f"time,timestamp,container_name,message\n16:00,{at_us}000,web,hello\n")
    (folder / "traces.csv").write_text(
        "time,traceID,spanID,serviceName,operationName,startTime,duration,statusCode,parentSpanID\n"
        f"16:00,t,a,webservice,home,{at_us},9000,,\n"
        f"16:00,t,b,webservice,get,{at_us},5000,14.0,a\n"
        f"16:00,t,c,cart,get,{at_us},2000,0.0,b\n"
    )
    dataset = open_dataset(tmp_path / "re")
    assert [(each.service, each.fault_type) for each in dataset.faults] == [
        ("cart", "memory_stress"),
        ("web", "network_delay"),
    ]
    case = dataset.cases[0]
    assert (case.onset_s, case.step_s, case.services) == (START_S + 30, 1, ("cart", "web"))
    web = case.metrics.filter(service="web").select("cpu_cores", "error_share", "latency_s")
    assert web.row(0) == (0.25, 0.1, 0.05)
    assert case.logs.row(0) == approx((START_S + 9, "web", None, "hello"))
    assert case.calls.rows() == [(START_S + 10, "web", "cart", None, 1, 0.005, 0.002)]
    (folder / "inject_time.txt").unlink()
    with pytest.raises(InputError, match="unfinished"):
        open_dataset(tmp_path / "re")


def test_rcds_layout_whose_healthy_file_is_from_another_day(tmp_path):
    (folder := tmp_path / "rcd" / "front-end-mem" / "1").mkdir(parents=True)
    header = "time,front-end_mem,front-end_lod,front-end_lat_90"
    (folder / "normal.csv").write_text(f"{header}\n{START_S - 90_001},1,8,0.1\n{START_S - 90_000},2,8,0.1\n")
    with pytest.raises(InputError, match="unfinished: it needs normal"):
        open_dataset(tmp_path / "rcd")
    rows = [f"{header},front-end_err", f"{START_S},7,4,0.3,0.5", f"{START_S + 1},9,4,0.3,0.5"]
    (folder / "anomalous.csv").write_text("\n".join(rows))
    (case,) = open_dataset(tmp_path / "rcd").cases
    assert case.faults == (Fault(START_S - 1, START_S + 1, "front-end", "memory_stress"),)
    assert case.metrics.select(
        "time_s", "memory_bytes", "request_rate", "latency_s", "error_share"
    ).rows() == [
        (START_S - 2, 1, 8, 0.1, None),
        (START_S - 1, 2, 8, 0.1, None),
        (START_S, 7, 4, 0.3, 0.5),
        (START_S + 1, 9, 4, 0.3, 0.5),
    ]


def test_nezhas_layout_with_its_logs_spans_and_wrong_clocks(tmp_path):
    pod, at_ns = "ts-order-service-5b67c48447-fj8b7", (START_S + 70) * 10**9
    rows = [f"2024-03-21 16:0{minute}:00.6 +0000 UTC m=+0.1,1861140279,{pod},250,ok" for minute in range(9)]
    fault = {
        "inject_time": "2024-03-21 16:02:10",
        "inject_timestamp": "1",
        "inject_pod": pod,
        "inject_type": "return",
    }
    lines = [f'{at_ns},{pod},"{{""log"":""paid\\n""}}"', f"{at_ns},{pod},bare"]
    span_header = "TraceID,SpanID,ParentID,PodName,OperationName,StartTimeUnixNano,EndTimeUnixNano"
    files = {
        f"metric/{pod}_metric.csv": "\n".join(["Time,TimeStamp,PodName,CpuUsage(m),Remarks", *rows]),
        "log/16_01_log.csv": "\n".join(["TimeUnixNano,PodName,Log", *lines]),
        "trace/16_01_trace.csv": f"{span_header}\nt,a,root,{pod},/*,{at_ns},{at_ns + 25 * 10**7}",
        "2024-03-21-fault_list.json": json.dumps({"16": [fault]}),
    }
    for name, text in files.items():
        (tmp_path / "day" / name).parent.mkdir(exist_ok=True, parents=True)
        (tmp_path / "day" / name).write_text(text)
    (case,) = open_dataset(tmp_path / "day").cases
    assert case.faults == (Fault(START_S + 130, START_S + 310, "ts-order-service", "return", pod),)
    assert set(case.metrics["cpu_cores"]) == {0.25}
    assert case.logs["message"].to_list() == ["paid", "bare"]
    assert case.traces.select("service", "parent_span", "duration_s").row(0) == approx(
        ("ts-order-service", None, 0.25), abs=1e-6
    )


def test_nezhas_success_rate_must_be_of_a_service(tmp_path):
    def errors(*names):
        rows = [f"{START_S + 60 * minute},{name},75" for minute, name in enumerate(names)]
        (metrics / "front_service.csv").write_text("\n".join(["Time,ServiceName,SuccessRate(%)", *rows]))
        return open_dataset(metrics.parent).recordings[0].metrics["error_share"].to_list()

    (metrics := tmp_path / "day" / "metric").mkdir(parents=True)
    (metrics / "web-0_metric.csv").write_text(f"Time,CpuUsage(m)\n{START_S},1\n{START_S + 60},1")
    assert errors("Web", "web") == [0.25, 0.25]
    assert errors("Frontend", "Frontend") == [None, None]
    with pytest.raises(InputError, match=r"front_service\.csv:3: ServiceName 'wbe' is not the service"):
        errors("web", "wbe")


@pytest.mark.integration
def test_the_real_nezha_recording(outside_data):
    dataset = open_dataset(outside_data / "nezha")
    assert len(dataset.cases) == 24
    for case in dataset.cases:
        assert case.faults[0].service in case.services
        assert (
            case.metrics.group_by("time_s").len()["len"].min() == 10
        )  # with adservice, whose stamps are corrupt
        assert case.calls.drop_nulls(["latency_s", "callee_latency_s"]).n_unique(["caller", "callee"]) == 14
