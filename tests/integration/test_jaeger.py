"""Our query API against conda-forge's Jaeger, which is sent the same spans."""

from pathlib import Path

import httpx
import pytest

from tests.fixtures.tools import require
from tests.integration.servers import eventually, free_address, serving

pytestmark = pytest.mark.integration

JAEGER = Path(__file__).parents[2] / ".venv/monitoring/bin/jaeger-all-in-one"
LISTENERS = (
    *(
        f"{name}-server.host-port"
        for name in ("collector.grpc", "collector.http", "query.grpc", "query.http")
    ),
    *(f"processor.{name}.server-host-port" for name in ("jaeger-binary", "jaeger-compact", "zipkin-compact")),
    *("admin.http.host-port", "collector.zipkin.host-port", "http-server.host-port"),
)


@pytest.fixture(scope="module")
def window(watched):
    """Some seconds either side of the start of the last tick."""
    return {"start": int(1e6 * (watched.now_s - 20)), "end": int(1e6 * (watched.now_s - 12)), "limit": 1000}


@pytest.fixture(scope="module")
def real(watched, window):
    require(JAEGER.exists(), "Jaeger")
    addresses = {name: free_address() for name in LISTENERS}
    command = [JAEGER, f"--reporter.grpc.host-port={addresses['collector.grpc-server.host-port']}"]
    command += [
        "--collector.queue-size=20000",
        *(f"--{name}={address}" for name, address in addresses.items()),
    ]
    wider = window | {"start": window["start"] - 10**6, "end": window["end"] + 10**6}
    services = watched.get("jaeger", "/api/services")["data"]
    traces = {each["traceID"]: each for name in services for each in watched.traces(name, **wider)}
    # It would trace its own requests too.
    with serving(
        command, addresses["query.http-server.host-port"], "/api/services", {"JAEGER_DISABLED": "true"}
    ) as client:
        spans = [as_zipkin(trace, span) for trace in traces.values() for span in trace["spans"]]
        client.post(
            f"http://{addresses['collector.zipkin.host-port']}/api/v2/spans", json=spans
        ).raise_for_status()

        def held():
            found = (
                client.get("/api/traces", params=wider | {"service": name}).json()["data"]
                for name in services
            )
            return {span["spanID"] for each in found for trace in each for span in trace["spans"]}

        eventually(lambda: len(held()) == len(spans))
        yield client


def as_zipkin(trace, span):
    process = trace["processes"][span["processID"]]
    tags = {
        each["key"]: str(each["value"]).replace("True", "true") for each in span["tags"] + process["tags"]
    }
    return {
        "traceId": span["traceID"],
        "id": span["spanID"],
        "name": span["operationName"],
        "timestamp": span["startTime"],
        "duration": span["duration"],
        "localEndpoint": {"serviceName": process["serviceName"]},
        "tags": tags,
    } | ({"parentId": span["references"][0]["spanID"]} if span["references"] else {})


def outline(trace):
    fields = "spanID", "operationName", "references", "startTime", "duration"
    spans = sorted(trace["spans"], key=lambda span: span["spanID"])
    return [*trace], [
        ([span[name] for name in fields], trace["processes"][span["processID"]]["serviceName"], [*span])
        for span in spans
    ]


@pytest.mark.parametrize(
    "search",
    [
        "service=front-end",
        "service=catalogue-db",
        "service=orders&operation=POST /orders",
        "service=orders&operation=payment POST /paymentAuth",
        'service=orders&tags={"error":"true"}',
        "service=front-end&tag=span.kind:client&tag=peer.service:carts",
        "service=front-end&tag=http.status_code:200&minDuration=20ms&maxDuration=0.2s",
        "service=user&tag=k8s.namespace.name:sock-shop",
    ],
)
def test_a_search_finds_the_same_traces(watched, real, window, search):
    parameters = httpx.QueryParams(search).merge(window)
    ours = watched.get("jaeger", "/api/traces", **{name: parameters.get_list(name) for name in parameters})
    theirs = real.get("/api/traces", params=parameters).json()
    ours, theirs = ({each["traceID"]: outline(each) for each in one["data"]} for one in (ours, theirs))
    assert theirs
    assert ours == theirs


def test_the_listings_hold_all_that_the_real_one_has_seen(watched, real):
    for path, parameters in (
        ("services", {}),
        ("services/orders/operations", {}),
        ("operations", {"service": "orders", "spanKind": "client"}),
    ):
        ours, theirs = (
            watched.get("jaeger", f"/api/{path}", **parameters),
            real.get(f"/api/{path}", params=parameters).json(),
        )
        assert theirs["data"]
        assert [each for each in theirs["data"] if each not in ours["data"]] == []
    until = {"endTs": int(1000 * watched.now_s), "lookback": 60_000}
    ours, theirs = (
        watched.get("jaeger", "/api/dependencies", **until),
        real.get("/api/dependencies", params=until).json(),
    )
    ours, theirs = ({(each["parent"], each["child"]) for each in one["data"]} for one in (ours, theirs))
    assert len(theirs) > 5
    assert theirs <= ours


@pytest.mark.parametrize(
    "target",
    [
        *("operations", "operations?service=x", "services/x/operations", "dependencies?lookback=1h"),
        *("traces", "traces/zz", "traces/12", f"traces/{'1' * 33}", "traces?traceID=12", "traces?traceID=zz"),
        *(
            f"traces?service=x&{rest}"
            for rest in ("", "limit=a", "start=a", "tag=a", "minDuration=5", "minDuration=5s&maxDuration=1s")
        ),
    ],
)
def test_mistakes_and_empty_answers_are_the_same(watched, real, target):
    path, _, query = f"/api/{target}".partition("?")
    ours, theirs = watched.send("jaeger", path, **dict(httpx.QueryParams(query))), real.get(f"/api/{target}")
    assert (ours.status, ours.body) == (theirs.status_code, theirs.text)
