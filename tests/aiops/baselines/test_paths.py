"""Evidence of requests that leave their path, on tables that are written out by rule."""

import dataclasses

import numpy as np
import polars as pl
import pytest

from incident_env.aiops.baselines.changes import Place, own_spans
from incident_env.aiops.baselines.ranker import EvidenceRanker, findings_of
from incident_env.aiops.contract import COLUMNS


def request(time_s, broken, swallowed):
    """The front asks the cart, and then for ads. A broken cart skips its last line, and the front its ads."""
    spans = [("front", "", "page", 0.1), ("front", "page", "to cart", 0.04), ("cart", "to cart", "get", 0.03)]
    spans += [] if broken else [("front", "page", "to ads", 0.02), ("ads", "to ads", "list", 0.01)]
    lines = [("front", "Page.java:10 begun"), ("cart", "Cart.java:20 working")]
    if not broken:
        lines += [("cart", "Cart.java:31 working"), ("ads", "listed"), ("front", "Page.java:40 done")]
    elif not swallowed:
        lines += [("cart", "nothing found")]
    traces = [
        {
            "service": service,
            "parent_span": parent,
            "span_id": name,
            "operation": name,
            "duration_s": length_s,
        }
        | {"time_s": time_s, "trace_id": str(time_s), "outgoing": name.startswith("to "), "error": False}
        for service, parent, name, length_s in spans
    ]
    return traces, [{"time_s": time_s, "service": service, "message": line} for service, line in lines]


@pytest.fixture
def sparse_case(shop_case):
    calm = shop_case("none")

    def make(broken_from_s=600.0, swallowed=True, without=()):
        times_s = np.random.default_rng(1).uniform(0, 900, 150).tolist()
        traces, logs = zip(*(request(each, each > broken_from_s, swallowed) for each in times_s), strict=True)
        tables = {
            name: pl.DataFrame(
                [row for each in rows for row in each if name not in without], schema=COLUMNS[name]
            )
            for name, rows in (("traces", traces), ("logs", logs))
        }
        return dataclasses.replace(calm, read=lambda name, *ends: tables.get(name, calm.read(name, *ends)))

    return make


def shown(case, signal):
    return {place.service for place, strength in findings_of(case).changes[signal].items() if strength > 0.5}


@pytest.mark.parametrize("without", [(), ("traces",)])
def test_a_line_is_missing_only_where_its_requests_still_come(sparse_case, without):
    assert shown(sparse_case(without=without), "missing_lines") == {"cart", "front"}


def test_a_skipped_call_and_another_branch_are_each_seen_where_they_are(sparse_case):
    case = sparse_case(swallowed=False)
    assert (shown(case, "skipped_spans"), shown(case, "new_lines")) == ({"front"}, {"cart"})


def test_a_healthy_case_shows_nothing(sparse_case):
    case = sparse_case(broken_from_s=900)
    assert not any(
        shown(case, each) for each in ("missing_lines", "new_lines", "skipped_spans", "slow_spans")
    )


@pytest.mark.parametrize("broken_from_s", [540, 630])
def test_the_onset_need_not_be_exact(sparse_case, broken_from_s):
    case = sparse_case(broken_from_s)
    exact, off = (findings_of(each).changes["missing_lines"][Place("cart")] for each in (sparse_case(), case))
    assert off == pytest.approx(exact, abs=0.4)


def test_the_deepest_service_that_leaves_its_path_is_ranked_above_its_caller(sparse_case):
    findings, ranker = findings_of(sparse_case()), EvidenceRanker()
    ranker.learn([])
    assert ranker.rank(findings)[:2] == ["cart", "front"]


def test_a_span_that_waits_beside_a_call_does_not_answer_for_its_time(sparse_case):
    case = sparse_case()
    (call,) = case.traces.filter(operation="to cart").head(1).to_dicts()
    waiting = call | {"span_id": "filter", "operation": "filter", "outgoing": False, "duration_s": 0.041}
    traces = pl.concat([case.traces, pl.DataFrame([waiting], schema=COLUMNS["traces"])])
    spans = own_spans(dataclasses.replace(case, read=lambda *_: traces))
    assert spans.filter(operation="filter")["own_s"].item() == pytest.approx(0.001)
