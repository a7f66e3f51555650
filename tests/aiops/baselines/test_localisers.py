import dataclasses

import polars as pl
import pytest

from incident_env.aiops.baselines.changes import Place, log_changes, metric_changes
from incident_env.aiops.baselines.localisers import CallGraphWalk, LargestChange, SpanBlame
from incident_env.aiops.baselines.ranker import EvidenceRanker
from incident_env.aiops.baselines.templates import Templates
from incident_env.errors import InputError


@pytest.fixture(scope="module")
def ranker(shop_dataset):
    ranker = EvidenceRanker()
    ranker.train(shop_dataset(["busy", "broken", "delayed"]))
    return ranker


@pytest.mark.parametrize("without", [(), ("logs", "traces")])
@pytest.mark.parametrize("fault_type", ["busy", "broken", "delayed", "swollen"])
@pytest.mark.parametrize("service", ["cart", "front"])
def test_the_ranker_finds_services_and_types_that_it_was_not_trained_on(
    ranker, shop_case, service, fault_type, without
):
    ranking = ranker.detect(shop_case(service, fault_type, without=without))
    assert ranking[0] == service
    assert sorted(ranking) == ["ads", "cart", "front", "store"]


def test_the_ranker_learns_which_evidence_misleads(shop_dataset, shop_case):
    """Its teacher blames the front for whatever swells, so memory comes to count for less than CPU."""
    dataset = shop_dataset(["swollen"], without=("logs", "traces"))
    wrong = [
        dataclasses.replace(case, faults=(dataclasses.replace(case.faults[0], service="front"),))
        for case in dataset.cases
    ]
    ranker = EvidenceRanker()
    ranker.train(dataclasses.replace(dataset, cases=wrong))
    cpu, memory, *_ = ranker.weights(frozenset({"cpu", "memory"}))
    assert memory < 0.5 * cpu


@pytest.mark.parametrize("kind", [CallGraphWalk, SpanBlame])
@pytest.mark.parametrize("fault_type", ["busy", "broken"])
def test_a_cause_is_ranked_above_the_callers_that_it_hurts(kind, fault_type, shop_case):
    assert kind().detect(shop_case("store", fault_type))[0] == "store"


def test_a_delay_on_the_way_to_a_service_is_in_its_calls_and_not_in_its_own_metrics(shop_case):
    case = shop_case("store", "delayed")
    assert SpanBlame().detect(case)[0] == "store"
    assert LargestChange().detect(case)[0] == "cart"


def test_blame_for_spans_needs_traces(shop_case):
    with pytest.raises(InputError, match="no traces"):
        SpanBlame().detect(shop_case(without=["traces"]))


@pytest.mark.parametrize(("minutes", "counts"), [([12], False), ([1, 2, 3], False), ([12, 13], True)])
def test_neither_a_blip_nor_an_earlier_fault_is_a_change(shop_case, minutes, counts):
    calm = shop_case("ads", "swollen")
    cpu = pl.when((pl.col("time_s") / 60).ceil().cast(int).is_in(minutes)).then(5.0).otherwise("cpu_cores")
    metrics = calm.metrics.with_columns(cpu_cores=cpu)
    case = dataclasses.replace(calm, read=lambda name, *_: metrics if name == "metrics" else calm.calls)
    assert (metric_changes(case)["cpu"][Place("cart")] > 0.0) == counts


@pytest.mark.parametrize(
    ("kept_from_s", "blamed"), [(0, {Place("cart")}), (480, {Place("cart")}), (600, set())]
)
def test_a_gap_in_the_logs_does_not_make_every_line_unusual(shop_case, kept_from_s, blamed):
    whole = shop_case("cart", "broken")
    case = dataclasses.replace(whole, read=lambda *_: whole.logs.filter(pl.col("time_s") > kept_from_s))
    assert set(log_changes(case, Templates().label(case, learn=True)).get("lines", {})) == blamed
