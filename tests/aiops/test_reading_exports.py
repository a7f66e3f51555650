"""Folders of JSON from Prometheus, Jaeger and OTLP. Web calls cart, which is slow and busy from minute 10."""

import base64
import json

import pytest
from pytest import approx

from incident_env.aiops import DatasetWarning, Fault, evaluate, open_dataset
from incident_env.aiops.baselines.ranker import EvidenceRanker
from incident_env.errors import InputError
from tests.fixtures.workbench import START_S

pytestmark = [
    pytest.mark.usefixtures("workbench"),
    pytest.mark.filterwarnings("error::incident_env.aiops.DatasetWarning"),
]

LABELS = "start,end,service,type\n2024-03-21 16:10:00,2024-03-21 16:15:00,Cart,cpu\n"
CPU = "container_cpu_usage_seconds_total"
CART = "cart-5b67c48447-fj8b7"


def series(name, usual, faulty=None, minutes=range(16), **labels):
    """Of a counter, `usual` and `faulty` are rates."""
    faulty = usual if faulty is None else faulty
    if name.endswith(("_total", "_sum", "_count")):
        values = [500 + 60 * (usual * min(at, 10) + faulty * max(at - 10, 0)) for at in minutes]
    else:
        values = [usual if at <= 10 else faulty for at in minutes]
    samples = [[START_S + 60 * at, str(value)] for at, value in zip(minutes, values, strict=True)]
    return {"metric": labels | ({"__name__": name} if name else {}), "values": samples}


def answer(*result, **more):
    return {"status": "success", "data": {"resultType": "matrix", "result": list(result)}} | more


BUSY = answer(series(CPU, 0.25, 1, pod=CART), series(CPU, 0.5, pod="web-0"))


def spans(minute):
    """Service, id, parent, kind, start and duration in microseconds, and whether it failed."""
    at_us, cart_us = (START_S + 60 * minute + 5) * 10**6, 500_000 if minute >= 10 else 20_000
    return [
        ("web", 10, None, "server", at_us, cart_us + 20_000, False),
        ("web", 11, 10, "client", at_us, cart_us + 10_000, False),
        ("cart", 12, 11, "server", at_us, cart_us, minute >= 10),
    ]


def jaeger(minute):
    found = [
        {
            "traceID": f"{minute + 1:x}",
            "spanID": f"{span:x}",
            "operationName": "get",
            "references": parent and [{"refType": "CHILD_OF", "spanID": f"{parent:016x}"}],
            "startTime": at_us,
            "duration": us,
            "tags": [{"key": "span.kind", "value": kind}, {"key": "error", "type": "bool", "value": failed}],
            "processID": f"p-{service}",
        }
        for service, span, parent, kind, at_us, us, failed in spans(minute)
    ]
    return {"spans": found, "processes": {f"p-{name}": {"serviceName": name} for name in ("web", "cart")}}


def otlp(minute, *, tempo=False):
    def spelled(number, size):
        raw = (number or 0).to_bytes(size)
        return base64.b64encode(raw).decode() if tempo else raw.hex().upper()

    resources = []
    for service, span, parent, kind, at_us, us, failed in spans(minute):
        one = {
            "traceId": spelled(minute + 1, 16),
            "spanId": spelled(span, 8),
            "parentSpanId": spelled(parent, 8) if parent else "",
            "name": "get",
            "kind": f"SPAN_KIND_{kind.upper()}" if tempo else {"server": 2, "client": 3}[kind],
            "startTimeUnixNano": str(at_us * 1000),
            "endTimeUnixNano": str((at_us + us) * 1000),
            "status": {"code": "STATUS_CODE_ERROR" if tempo else 2} if failed else {},
        }
        resource = {"attributes": [{"key": "service.name", "value": {"stringValue": service}}]}
        resources.append({"resource": resource, "scopeSpans": [{"spans": [one]}]})
    return {"batches" if tempo else "resourceSpans": resources}


def lines(documents):
    return "\n".join(map(json.dumps, documents))


@pytest.fixture
def opened(tmp_path):
    def write_and_open(files):
        for name, content in ({"labels.csv": LABELS} | files).items():
            (path := tmp_path / "outage" / name).parent.mkdir(exist_ok=True, parents=True)
            if content is not None:
                path.write_text(content if isinstance(content, str) else json.dumps(content, indent=1))
        return open_dataset(tmp_path / "outage")

    return write_and_open


def figures(dataset, service, *columns):
    return dataset.cases[0].metrics.filter(service=service, time_s=START_S + 720).select(columns).row(0)


def test_metrics_and_traces_with_labels_are_ranked(opened):
    dataset = opened({"m/cpu.json": BUSY, "t/all.json": {"data": [jaeger(at) for at in range(15)]}})
    assert dataset.faults == [Fault(START_S + 600, START_S + 900, "cart", "cpu_stress")]
    assert figures(dataset, "cart", "cpu_cores", "latency_s", "error_share") == approx((1, 0.5, 1))
    assert evaluate(EvidenceRanker, dataset, train_share=0).cases["rank"].to_list() == [1]


def test_a_pod_is_the_sum_of_its_containers_each_counted_once(opened):
    memory, limit = "container_memory_working_set_bytes", "container_spec_memory_limit_bytes"
    pod = {"pod": CART, "service": "kubelet"}
    found = [
        series(name, value, container=container, **pod)
        for name, values in (
            (CPU, (0.9, 0.1, 0.5, 0.25)),
            (memory, (310, 10, 200, 100)),
            (limit, (600, 0, 400, 200)),
        )
        for container, value in zip(("", "POD", "server", "proxy"), values, strict=True)
    ]
    twice = series(memory, 200, container="server", job="another", **pod)
    dataset = opened({"all.json": answer(*found, twice)})
    assert figures(dataset, "cart", "cpu_cores", "memory_bytes", "memory_share", "pods") == (
        0.75,
        300,
        0.5,
        1,
    )


def test_istios_series_give_calls_whatever_other_labels_they_have(opened):
    call = {"source_workload": "web", "destination_workload": "cart", "response_code": "200"}
    found = [
        series(name, rate * scale, reporter=reporter, pod=pod, **call | more)
        for reporter, pod, ms in (("source", "web-0", 30), ("destination", CART, 20))
        for name, scale in (("istio_requests_total", 1), ("istio_request_duration_milliseconds_sum", ms))
        for rate, more in ((8, {}), (1, {"grpc_response_status": "14"}), (1, {"response_code": "0"}))
    ]
    dataset = opened({"istio.json": answer(*found)})
    assert dataset.cases[0].calls.row(0)[1:] == approx(("web", "cart", 10, 0.2, 0.03, 0.02))
    assert figures(dataset, "cart", "request_rate", "latency_s") == approx((10, 0.02))


def test_a_query_named_for_a_column_comes_before_a_servers_histogram(opened):
    name = "http_server_request_duration_seconds"
    found = [
        series(f"{name}_{part}", rate * scale, job=job, http_response_status_code=status)
        for job in ("web", "cart")
        for part, scale in (("count", 1), ("sum", 0.1))
        for status, rate in (("200", 2), ("404", 1), ("503", 1))
    ]
    p90 = answer(series("", 0.2, 0.7, app="cart"), series("", "NaN", app="web"))
    dataset = opened({"http.json": answer(*found), "latency_s.json": p90})
    assert figures(dataset, "web", "request_rate", "error_share", "latency_s") == approx((4, 0.25, 0.1))
    assert figures(dataset, "cart", "latency_s") == (0.7,)


def test_a_counter_goes_on_across_files_that_overlap(opened):
    early, late = (series(CPU, 0.25, 1, minutes, pod=CART) for minutes in (range(6), range(4, 16)))
    (recording,) = opened({"b.json": answer(early), "a.json": [late]}).recordings
    assert recording.metrics["cpu_cores"].to_list() == [0.25] * 10 + [1] * 5


@pytest.mark.parametrize(
    "files",
    [
        {"web.json": {"data": [jaeger(0), jaeger(11)]}, "cart.json": [jaeger(0), jaeger(11)]},
        {"spans.jsonl": lines([otlp(0), otlp(11)])},
        {"spans.json": lines([otlp(0), otlp(11)]).replace("\n", "\r").replace(": 2", ': "2"')},
        {"tempo.json": otlp(0, tempo=True), "v3.json": {"result": otlp(11)}, "again.json": jaeger(0)},
    ],
)
def test_every_form_of_traces_gives_the_same_spans_once(opened, files):
    (recording,) = opened(files).recordings
    found = recording.traces.select("service", "span_id", "parent_span", "duration_s", "outgoing", "error")
    assert found.height == 6
    assert found.tail(3).rows() == [
        ("web", "000000000000000a", None, 0.52, False, False),
        ("web", "000000000000000b", "000000000000000a", 0.51, True, False),
        ("cart", "000000000000000c", "000000000000000b", 0.5, False, True),
    ]
    assert recording.calls.row(-1) == (START_S + 720, "web", "cart", None, 1, 0.51, 0.5)
    assert recording.metrics.filter(service="web")["latency_s"].to_list() == [0.04, 0.52]


@pytest.mark.parametrize(
    ("content", "warning"),
    [
        ({"status": "error", "errorType": "timeout", "error": "too slow"}, "the query failed: too slow"),
        (answer(), "matched no series"),
        (BUSY | {"warnings": ["partial response"]}, "Prometheus warned: partial response"),
        ({"data": {"resultType": "vector", "result": [{"metric": {}, "value": [1, "1"]}]}}, "instant query"),
        (answer(series(CPU, 9, id="/", job="kubelet")), "1 of its series are skipped"),
        (answer({"metric": {"job": "web"}, "histograms": [[1, {}]]}), "native histograms"),
        (answer(series("", 1, job="web")), "only the table `series` has other: "),
        (
            answer(*(series(CPU, 1, pod="db-0", namespace=name) for name in "ab")),
            "db is in several namespaces",
        ),
        ({"panels": []}, "not JSON from Prometheus, Jaeger or OTLP: other.json"),
        (lines([otlp(0)]) + '\n{"resourceSp\n' + lines([otlp(1)]), r"other\.json:2: this line is not whole"),
        (lines([jaeger(0)]).replace('"p-cart": ', '"p": '), "1 of its 3 spans are skipped: .* no process"),
        (lines([otlp(0)]).replace("spanId", "id", 1), "1 of its 3 spans are skipped: spanId: Field required"),
        (lines([otlp(0)]).replace('"web"', '"a"').replace('"cart"', '"b"'), "share no service's name"),
    ],
)
def test_what_is_skipped_is_told(opened, content, warning):
    with pytest.warns(DatasetWarning, match=warning):
        assert figures(opened({"cpu.json": BUSY, "other.json": content}), "cart", "cpu_cores") == (1,)


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"labels.csv": None}, r"no labels\.csv beside JSON"),
        ({"labels.csv": LABELS.replace("16:15", "16:05")}, r"labels\.csv:2: end .* is before the start"),
        ({"labels.csv": LABELS.replace("end", "until")}, "need an end, or a duration"),
        ({"labels.json": []}, "keep one"),
        ({"cpu.json": json.dumps(BUSY, indent=1)[:900]}, r"cpu\.json:\d+: this is not whole JSON"),
        ({"cpu.json": answer(series("", "lots", job="web"))}, r"not an answer of query_range: values\.0\.1"),
        ({"t.json": {"spans": 3}}, "not Jaeger's or OTLP's traces"),
    ],
)
def test_what_cannot_be_read_is_refused(opened, files, cause):
    with pytest.raises(InputError, match=cause):
        opened({"cpu.json": BUSY} | files)


def test_labels_in_json_with_a_duration_and_no_type(opened):
    labels = [{"start": "2024-03-21T17:10:00+01:00", "duration": 90, "service": "cart"}]
    dataset = opened({"cpu.json": BUSY, "labels.csv": None, "labels.json": labels})
    assert dataset.faults == [Fault(START_S + 600, START_S + 690, "cart", "unknown")]
