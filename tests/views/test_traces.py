import statistics

import pytest

from incident_env.views.traces import traces
from tests.fixtures.worlds import sampled_traces

CHAIN = {
    "front": {"operations": {"get": {"rate": 40, "calls": [{"to": "middle", "timeout_ms": 1500}, "aside"]}}},
    "middle": {"operations": {"get": {"calls": [{"to": "back", "per_request": 2.5}]}}},
    "aside": {"operations": {"get": {"calls": [{"to": "extra", "soft": True}]}}},
    "back": {"operations": {"get": {"cpu_ms": 5}}},
    "extra": {"operations": {"get": {}}},
}


@pytest.fixture
def through(rig):
    def read(service, *faults):
        world = rig(CHAIN, *faults)
        world.advance(20)
        return traces(world.scene, world.system.components[service])["spans"]

    return read


def of(spans, service):
    return [span for span in spans if span["service"] == service]


def test_each_trace_is_a_tree_through_the_service(through):
    spans = through("back")
    assert len({span["trace_id"] for span in spans}) == len(of(spans, "back")) == 3
    assert not of(spans, "extra")  # it is neither on the way to back nor under it
    seen = {}
    for span in spans:
        if span["parent_span"]:
            assert seen[span["trace_id"], span["parent_span"]]["duration_ms"] >= span["caller_ms"]
        seen[span["trace_id"], span["span_id"]] = span


def test_a_network_delay_is_the_gap_between_the_two_views(through):
    for span in of(through("aside", ("aside", {"network_delay": 0.7})), "aside"):
        assert span["caller_ms"] - span["duration_ms"] == pytest.approx(700, abs=1)


def test_a_failed_pods_spans_vanish_and_its_caller_reports_the_call(through):
    spans = through("back", ("back", {"node_down": 1}))
    assert not of(spans, "back")
    assert {span["operation"] for span in of(spans, "middle") if span["error"]} == {"get", "call back get"}


def test_a_bad_payload_fails_the_caller_and_not_the_callee(through):
    spans = through("back", ("back", {"bad_payload": 1}))
    assert [span["error"] for span in of(spans, "middle") + of(spans, "back")] == [True] * 3 + [False] * 3


def test_a_soft_dependency_fails_loudly_and_harms_nobody(through):
    spans = through("extra", ("extra", {"exception": 1}))
    assert {span["service"] for span in spans if span["error"]} == {"extra"}


@pytest.mark.parametrize("fault", [{}, {"exception": 0.2}, {"network_delay": 0.1}, {"lock_wait": 0.3}])
def test_followed_requests_agree_with_the_metrics(rig, fault):
    world = rig(CHAIN, ("back", fault))
    world.advance(20)
    roots = [spans[0] for spans in sampled_traces(world.scene, world.tick - 4, world.tick)]
    measured = world.scene.operation(world.tick, world.system.entries[0].index)
    assert len(roots) == 3000
    assert statistics.fmean(root.error for root in roots) == pytest.approx(measured.error, abs=0.03)
    assert statistics.fmean(root.duration_s for root in roots) == pytest.approx(measured.latency_s, rel=0.1)
