"""Dials, and the combinations that only the test split has."""

from statistics import fmean

import pytest

from incident_env import InputError
from incident_env.catalog.hardness import DIALS
from incident_env.catalog.loader import open_catalog
from incident_env.episode.arguments import Arguments
from incident_env.episode.resolution import resolve
from incident_env.oncall.plan import SHAPES, Plan
from incident_env.world.draws import Draws

HARD = open_catalog().task("oncall").raw.hardness


def plans(dials, held_out=(), test=False):
    return [Plan(dials, held_out, Draws(key), test=test) for key in range(400)]


def test_with_every_dial_at_zero_an_incident_has_one_plain_cause():
    assert {(plan.kinds, *plan.wanted) for plan in plans({})} == {(frozenset(), frozenset())}


@pytest.mark.parametrize("dial", [each for each in DIALS if each not in ("overlap", "stacked", "hint")])
def test_a_dial_is_the_chance_of_its_kind(dial):
    assert fmean(dial in plan.kinds.union(*plan.wanted) for plan in plans({dial: 0.3})) == pytest.approx(
        0.3, abs=0.07
    )


def test_overlap_is_the_chance_of_each_further_cause():
    assert {len(plan.wanted) for plan in plans({"overlap": 1})} == {4}
    assert fmean(len(plan.wanted) for plan in plans({"overlap": 0.5})) == pytest.approx(2.5, abs=0.15)


def test_a_cause_has_one_shape_at_most():
    assert {len(plan.wanted[0]) for plan in plans(dict.fromkeys(SHAPES, 1))} == {1}


def test_train_allows_no_held_out_combination_and_test_asks_for_one():
    for plan in plans(HARD.dials, HARD.held_out_together):
        assert plan.is_of_its_split()
        for first, second in HARD.held_out_together:
            assert not (second in plan.kinds and plan.allows([first]))
    for plan in plans(HARD.dials, HARD.held_out_together, test=True):
        plan.add(*(plan.wanted[0] if plan.wanted else ()))
        assert any(plan.kinds.issuperset(each) for each in HARD.held_out_together)


@pytest.mark.parametrize(
    "dials", ["Rival=0.5, overlap=0", {"overlap": 0, "rival": 0.5}, [["overlap", 0], ["rival", 0.5]]]
)
def test_dials_may_be_written_in_any_of_these_ways(dials):
    assert Arguments.parse(dials=dials).dials == (("overlap", 0.0), ("rival", 0.5))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"dials": "rivals=1"}, "rival"),
        ({"dials": "rival=2"}, "less than or equal to 1"),
        ({"dials": "rival"}, "number"),
        ({"dials": "rival=1,rival=0"}, "twice"),
        ({"dials": "rival=0", "split": "test"}, "none but 'hint'"),
        ({"dials": "rival=0", "task_id": "kubernetes"}, "has no dials"),
    ],
)
def test_bad_dials_are_refused_with_the_reason(arguments, message):
    with pytest.raises(InputError, match=message):
        resolve(Arguments.parse(**{"task_id": "oncall"} | arguments))


def test_a_run_without_dials_keeps_the_id_that_it_had():
    assert "dials" not in Arguments().recorded()
