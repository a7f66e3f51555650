"""Jaeger's traces tell what the metrics tell."""

from collections import Counter

from pytest import approx

from incident_env.backends.jaeger.sampling import sampled_share
from incident_env.telemetry.sight import lacks


def tags_of(holder):
    return {each["key"]: each["value"] for each in holder["tags"]}


def spans_of(traces, service, kind):
    return [
        span
        for trace in traces
        for span in trace["spans"]
        if trace["processes"][span["processID"]]["serviceName"] == service
        and tags_of(span)["span.kind"] == kind
    ]


def test_a_trace_is_a_tree_on_real_pods_and_is_found_again_by_its_id(watched):
    hour_ago = {"end": int(1e6 * (watched.now_s - 3600))}
    for trace in watched.traces("orders", limit=5) + watched.traces("orders", limit=2, **hour_ago):
        assert watched.get("jaeger", f"/api/traces/{trace['traceID']}")["data"] == [trace]
        spans = {span["spanID"]: span for span in trace["spans"]}
        assert [len(span["references"]) for span in spans.values()] == [0] + [1] * (len(trace["spans"]) - 1)
        for span in trace["spans"][1:]:
            assert spans[span["references"][0]["spanID"]]["startTime"] <= span["startTime"]
        at_s = trace["spans"][0]["startTime"] / 1e6 + 15
        assert {tags_of(each)["k8s.pod.name"] for each in trace["processes"].values()} <= watched.by(
            "pod", "up", time=at_s
        ).keys()
    assert watched.send("jaeger", f"/api/traces/{trace['traceID'][:-1]}").status == 404


def test_their_number_and_their_latency_are_those_of_the_metrics(watched):
    spans = spans_of(watched.traces("carts", limit=1000, lookback="1m"), "carts", "server")
    count, seconds = (
        watched.value(f'sum(increase(request_duration_seconds_{part}{{job="sock-shop/carts"}}[1m]))')
        for part in ("count", "sum")
    )
    assert len(spans) == approx(count * sampled_share(watched.scene), rel=0.25)
    assert sum(span["duration"] for span in spans) / len(spans) / 1e6 == approx(seconds / count, rel=0.25)


def test_a_call_to_a_service_that_is_down_has_a_span_only_at_its_caller(watched):
    traces = watched.traces("orders", operation="payment POST /paymentAuth", lookback="2m", limit=5)
    calls = [
        tags_of(span) for span in spans_of(traces, "orders", "client") if "payment" in span["operationName"]
    ]
    assert {(each["error"], each["otel.status_description"]) for each in calls} == {
        (True, "connection refused")
    }
    assert watched.traces("payment", lookback="2m") == []
    assert watched.traces("payment", limit=1)


def test_a_search_gives_the_latest_that_match(watched):
    every = watched.traces("user", limit=1000, lookback="30s")
    starts = [trace["spans"][0]["startTime"] for trace in every]
    assert starts == sorted(starts, reverse=True)
    assert watched.traces("user", limit=7) == every[:7]
    slow = [
        each
        for each in every
        if any(span["duration"] >= 12_000 for span in spans_of([each], "user", "server"))
    ]
    assert 0 < len(slow) < len(every)
    found = watched.traces("user", minDuration="12ms", tag="span.kind:server", limit=1000, lookback="30s")
    assert found == slow


def test_dependencies_count_the_calls_that_the_traces_show(watched):
    edges = watched.get("jaeger", "/api/dependencies", lookback=60_000)["data"]
    counts = {each["child"]: each["callCount"] for each in edges if each["parent"] == "carts"}
    calls = spans_of(watched.traces("carts", limit=1000, lookback="1m"), "carts", "client")
    assert counts == approx(Counter(tags_of(span)["peer.service"] for span in calls), rel=0.25)
    assert "payment" not in {each["child"] for each in edges}


def test_a_search_that_reaches_a_limit_keeps_what_it_has_and_says_so(watched, monkeypatch):
    monkeypatch.setattr("incident_env.backends.promql.limits.MAX_SAMPLES", 100_000)
    found = watched.get("jaeger", "/api/traces", service="user", limit=10**9, lookback="2d")
    assert found["data"]
    assert "the search reached its limit, and stopped at 2026-" in found["errors"][0]["msg"]


def test_a_service_without_tracing_has_no_spans(gappy):
    traced = {each.name for each in gappy.scene.system.by_index if not lacks(gappy.scene, each, "traces")}
    assert set(gappy.get("jaeger", "/api/services")["data"]) == traced < gappy.scene.system.components.keys()
    seen = {
        each["serviceName"] for trace in gappy.traces("front-end") for each in trace["processes"].values()
    }
    assert {"front-end"} < seen <= traced
