"""A line fits its cause, in the words of the software that wrote it."""

import re

import pytest

from incident_env.catalog.conditions import Condition
from incident_env.catalog.loader import open_catalog
from incident_env.views.logs import logs
from tests.fixtures.worlds import incidents_of

CATALOG = open_catalog()


def log_of(scene, component):
    return "\n".join(logs(scene, component)["lines"])


def test_a_consumer_that_a_message_kills_says_so():
    for incident in incidents_of("postmortem", 12, faults=("crashing_message",)):
        told = log_of(incident.scene, incident.causes[0].service)
        assert re.search("offset|message|record", told, re.I)
        assert not re.search("environment variable|placeholder", told)


@pytest.mark.parametrize(
    ("store", "its_own", "not_its_own"),
    [
        ("mongodb", "WriteConflict", "40P01|1213"),
        ("postgres", "40P01|deadlock detected", "WriteConflict|1213"),
        ("mysql", "1213|Deadlock found", "WriteConflict|40P01"),
    ],
)
@pytest.mark.parametrize("client", ["java", "go", "python", "node", "dotnet"])
def test_a_deadlock_is_told_in_the_words_of_that_database(rig, client, store, its_own, not_its_own):
    services = {
        "app": {"runtime": client, "operations": {"save": {"rate": 40, "calls": ["db"]}}},
        "db": {"kind": "database", "runtime": store, "operations": {"update": {"writes": True}}},
    }
    world = rig(services, ("db", {"lock_abort": 0.5}))
    world.advance(8)
    for name, component in world.system.components.items():
        told = log_of(world.scene, component)
        assert re.search(its_own, told), name
        assert not re.search(not_its_own, told), name


@pytest.mark.parametrize(
    ("runtime", "trace", "refusal"),
    [
        ("java", r"^\s+at ", "java.net.ConnectException"),
        ("python", r"^Traceback \(most recent call last\)", "Errno 111|ConnectionRefusedError"),
        ("go", r"^goroutine .* \[running\]", "dial tcp"),
        ("node", r"^\s+at ", "ECONNREFUSED"),
        ("dotnet", r"^\s+at ", "SocketException|HttpRequestException"),
    ],
)
def test_a_stack_trace_and_a_refusal_are_in_the_words_of_that_runtime(runtime, trace, refusal):
    wordings = CATALOG.runtime(runtime).wordings
    assert any(re.search(trace, each, re.MULTILINE) for each in wordings[Condition.EXCEPTION])
    assert any(re.search(refusal, each) for each in wordings[Condition.CALL_REFUSED])
