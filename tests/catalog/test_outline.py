import pytest
from hypothesis import given
from hypothesis import strategies as st

from incident_env import InputError
from incident_env.catalog.document import Document
from incident_env.catalog.loader import Catalog, open_catalog
from incident_env.catalog.outline import Outline
from incident_env.catalog.topology import Topology
from incident_env.incidents.checkup import ailments

BARE = """\
services:
  web: {kind: gateway, calls: [api, mail]}
  api:
    calls: sessions, db
  mail:
  sessions: cache
  db: database
"""


@pytest.fixture
def read(write_catalog):
    return lambda text: Catalog(write_catalog({"topologies/mine.yaml": text})).topology("mine")


def completed(**services):
    return Outline(name="mine", services=services).completed()


def only(service):
    (operation,) = service.operations.values()
    return operation


def test_names_kinds_and_calls_are_enough(read):
    topology = read(BARE)
    runtimes = [service.runtime for service in topology.services.values()]
    assert runtimes == ["nginx", "generic", "generic", "redis", "postgres"]
    assert [only(service).rate for service in topology.services.values()] == [50, 0, 0, 0, 0]
    assert [call.to for call in only(topology.services["api"]).calls] == ["sessions", "db"]
    assert ailments(open_catalog(), topology) == []


def test_sizes_follow_the_load():
    topology = completed(
        web={"rate": 20_000, "calls": [{"to": "api", "per_request": 3}]},
        api={"wait_ms": 900, "calls": ["db"]},
        db={"kind": "database", "wait_ms": 50},
    )
    web, api, db = topology.services.values()
    assert (api.replicas, api.cpu, db.replicas, db.cpu) == (150, 2, 1, 512)
    assert min(api.threads, web.threads, db.threads) > 200
    assert api.pool > 20
    assert only(web).calls[0].timeout_ms > 10_000
    assert ailments(open_catalog(), topology) == []


def test_what_is_stated_is_kept_even_if_it_is_too_little():
    stated = {"runtime": "go", "replicas": 1, "cpu": 0.1, "threads": 3, "pool": 2}
    topology = completed(web={"rate": 900, "calls": [{"to": "api", "timeout_ms": 5}]}, api=stated)
    assert topology.services["api"].model_dump(include=set(stated)) == stated
    assert (only(topology.services["web"]).rate, only(topology.services["web"]).calls[0].timeout_ms) == (
        900,
        5,
    )


def test_unstated_traffic_fits_the_stated_sizes():
    topology = completed(web={"calls": ["api"]}, api={"replicas": 1, "cpu": 0.05})
    assert only(topology.services["web"]).rate == 10
    assert ailments(open_catalog(), topology) == []


def test_timeouts_nest():
    topology = completed(a={"calls": ["b"]}, b={"calls": [{"to": "c", "retries": 2}]}, c=None)
    assert [only(topology.services[name]).calls[0].timeout_ms for name in "ab"] == [6250, 2000]


@given(st.data())
def test_any_graph_without_a_cycle_is_healthy(data):
    names = [f"s{index}" for index in range(data.draw(st.integers(2, 12)))]
    services = {}
    for index, name in enumerate(names):
        kinds = ["gateway", "service", "consumer", "database", "cache"] if index else ["gateway"]
        calls = [callee for callee in names[index + 1 :] if data.draw(st.booleans())]
        services[name] = {"kind": data.draw(st.sampled_from(kinds)), "calls": calls}
    assert ailments(open_catalog(), completed(**services)) == []


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("sessions, db", "sessions, dbb", r"mine.yaml:4: unknown service 'dbb'"),
        ("mail:", "mail: {calls: [web]}", r"mine.yaml:\d: calls form a cycle: .*mail"),
        ("db: database", "db: datbase", r"mine.yaml:7: services.db.kind"),
        ("mail:", "mail: {calls: [db], operations: {send: {}}}", r"mine.yaml:5: .*'calls' inside those"),
        ("calls: sessions, db", "calls: 7", r"mine.yaml:4: services.api.calls"),
    ],
)
def test_a_mistake_is_placed_in_the_file_as_written(read, old, new, complaint):
    with pytest.raises(InputError, match=complaint):
        read(BARE.replace(old, new))


def test_the_classic_topology_needs_nothing_larger():
    written = Document(open_catalog().files()["topology"]["classic"]).parse(Topology, name="classic")
    assert open_catalog().topology("classic").model_dump() == written.model_dump()


def test_traffic_beyond_all_bounds_is_an_overload_and_no_crash():
    chain = {f"s{index}": {"calls": [{"to": f"s{index + 1}", "per_request": 1000}]} for index in range(150)}
    topology = completed(**chain, s150=None, idle={"rate": 0, "calls": ["s1"]})
    assert "overloaded" in ailments(open_catalog(), topology)[0].complaint
