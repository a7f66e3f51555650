import hashlib
from collections import Counter
from statistics import mean

import pytest

from incident_env import InputError
from incident_env.catalog.loader import open_catalog
from incident_env.catalog.topology import Topology
from incident_env.incidents.checkup import quiet_hour
from incident_env.incidents.systems.generator import generate_topology
from incident_env.world.system import System

CATALOG = open_catalog()
CASES = [(key, size) for size in range(6, 31) for key in range(8)] + [(1, 60), (2, 150), (3, 500)]


@pytest.fixture(scope="module")
def systems():
    return {case: System(CATALOG, generate_topology(*case)) for case in CASES}


def test_it_is_a_pure_function_of_key_and_size():
    digest = hashlib.sha256(
        generate_topology(7, 30).model_dump_json(exclude_unset=True, exclude={"conventions"}).encode()
    ).hexdigest()
    assert digest[:16] == "19083d40b5959943"  # another one needs a new world_version
    assert len({frozenset(generate_topology(key, 6).services) for key in range(100)}) == 100


def test_it_keeps_the_rules_of_a_file():
    topology = generate_topology(1, 80)
    assert Topology.model_validate(topology.model_dump()).model_dump() == topology.model_dump()


def test_each_is_healthy_for_an_hour_and_neither_idle_nor_saturated(systems):
    for (key, size), system in systems.items():
        hour = quiet_hour(system, 1.15 if key % 2 else 0.85, key)
        assert hour.hurt_share == 0, (key, size)
        assert hour.of_calls("error").max() < 0.002, (key, size)
        assert hour.of_services("cpu").mean(axis=0).min() > 0.03, (key, size)
        assert max(hour.of_services(figure).max() for figure in ("cpu", "threads", "pool")) < 0.8, (key, size)


def test_each_has_its_size_and_every_part(systems):
    for (_, size), system in systems.items():
        kinds = Counter(component.spec.kind for component in system.components.values())
        assert kinds.total() == size
        larger = [*["job"] * (size >= 8), *["consumer"] * (size >= 10)]
        assert kinds.keys() == {"gateway", "service", "database", "cache", *larger}
        assert {entry.component.spec.kind for entry in system.entries} == {"gateway"}
        assert any(link.spec.on_miss for link in system.links)
        needed = {link.callee.component for link in system.links if not link.spec.is_optional}
        assert any(each.spec.kind == "service" and each not in needed for each in system.components.values())
        assert len(system.links) < 5 * size  # so that the cost of a tick is linear


def test_timeouts_nest_and_retries_are_sparse(systems):
    links = [link for system in systems.values() for link in system.links]
    for link in links:
        if link.callee.component.spec.kind != "consumer":
            awaited = [call for call in link.callee.spec.calls if not call.background]
            assert all(link.spec.timeout_ms > call.timeout_ms * (1 + call.retries) for call in awaited)
    assert 0.005 < mean(link.spec.retries for link in links) < 0.05
    assert not any(link.spec.retries and link.callee.spec.calls for link in links)


def test_neither_order_nor_wording_tells_a_services_place(systems):
    places, first_layer, deeper = {}, [], []
    for (_, size), system in systems.items():
        for each in system.components.values():
            places.setdefault(each.spec.kind, []).append(each.index / (size - 1))
    assert all(0.43 < mean(shares) < 0.57 for shares in places.values())
    for each in systems[3, 500].components.values():
        if each.spec.kind == "service":
            behind_gateway = any(client.spec.kind == "gateway" for client in each.clients)
            (first_layer if behind_gateway else deeper).append(each.name.count("-"))
    assert mean(first_layer) == pytest.approx(mean(deeper), abs=0.15)


@pytest.mark.parametrize("size", [5, 501])
def test_other_sizes_are_refused(size):
    with pytest.raises(InputError, match="6 to 500 services"):
        generate_topology(0, size)
