import copy
from contextlib import suppress
from random import Random

import pytest

from incident_env.kube.api.kinds import DEPLOYMENT
from incident_env.kube.api.objects import with_spec
from incident_env.kube.api.patches import merged, patched, three_way
from incident_env.kube.api.status import ApiError
from tests.kube.api.writes import (
    WRONG_TYPES,
    sample,
    shuffling_patch,
    taken_in,
    with_variables,
    written_patches,
)

CART = sample(DEPLOYMENT)
LIVE = taken_in(DEPLOYMENT, CART)


def variables(whole):
    return [each["name"] for each in whole["spec"]["template"]["spec"]["containers"][0].get("env", ())]


def test_a_merge_patch_replaces_lists_and_deletes_by_null():
    assert merged({"a": [1], "b": {"c": 1, "d": 2}}, {"a": [2], "b": {"c": None}}) == {
        "a": [2],
        "b": {"d": 2},
    }


@pytest.mark.parametrize(
    ("patch", "expected"),
    [
        ({"env": [{"name": "NEW"}]}, ["NEW", "REDIS_ADDR", "PORT", "PASSWORD"]),
        ({"env": [{"name": "PORT"}, {"name": "NEW"}]}, ["REDIS_ADDR", "PORT", "NEW", "PASSWORD"]),
        ({"env": [{"name": "PORT", "$patch": "delete"}]}, ["REDIS_ADDR", "PASSWORD"]),
        ({"env": [{"$patch": "replace"}, {"name": "NEW"}]}, ["NEW"]),
        (
            {"$setElementOrder/env": [{"name": "PORT"}, {"name": "REDIS_ADDR"}]},
            ["PORT", "REDIS_ADDR", "PASSWORD"],
        ),
    ],
)
def test_a_strategic_patch_merges_a_list_by_its_key(patch, expected):
    assert variables(patched(DEPLOYMENT, LIVE, with_variables(patch), "strategic")) == expected


def test_apply_removes_only_what_it_had_set():
    live = patched(DEPLOYMENT, LIVE, with_variables({"env": [{"name": "BY_HAND"}]}), "strategic")
    wanted = patched(
        DEPLOYMENT, CART, with_variables({"env": [{"name": "PORT", "$patch": "delete"}]}), "strategic"
    )
    wanted = with_spec(wanted, strategy={"type": "Recreate"})
    result = taken_in(
        DEPLOYMENT, patched(DEPLOYMENT, live, three_way(DEPLOYMENT, CART, wanted, live), "strategic"), live
    )
    assert variables(result) == ["BY_HAND", "REDIS_ADDR", "PASSWORD"]
    assert result["spec"]["strategy"] == {"type": "Recreate"}


def test_applying_what_is_live_changes_nothing():
    assert three_way(DEPLOYMENT, LIVE, LIVE, LIVE | {"status": {"replicas": 2}}) == {}


def test_copies_cannot_grow_an_object_without_limit():
    doubling = [{"op": "copy", "from": "/spec", "path": f"/spec/{index}"} for index in range(40)]
    with pytest.raises(ApiError, match="too large"):
        patched(DEPLOYMENT, LIVE, doubling, "json")


def spoiled(part, random):
    """With one value, at any depth, replaced by something of another type."""
    if not (part and isinstance(part, dict | list)) or random.random() < 0.1:
        return copy.deepcopy(random.choice(WRONG_TYPES))
    part = copy.copy(part)
    key = random.choice(list(part) if isinstance(part, dict) else range(len(part)))
    part[key] = spoiled(part[key], random)
    return part


def test_any_patch_is_applied_or_refused_and_changes_nothing_in_place():
    random, before, applied = Random("patches"), copy.deepcopy(LIVE), 0
    patches = [(patch, how) for kind, _, patch, how in written_patches() if kind is DEPLOYMENT]
    patches += [(shuffling_patch(random), "strategic") for _ in range(20)]
    for patch, how in patches * 10:
        with suppress(ApiError):
            taken_in(DEPLOYMENT, patched(DEPLOYMENT, LIVE, spoiled(patch, random), how), LIVE)
            applied += 1
    for _ in range(100):
        last, wanted = (spoiled(CART, random) for _ in range(2))
        with suppress(ApiError):
            if isinstance(wanted, dict):
                patched(DEPLOYMENT, LIVE, three_way(DEPLOYMENT, last, wanted, LIVE), "strategic")
    assert applied > 20
    assert before == LIVE
