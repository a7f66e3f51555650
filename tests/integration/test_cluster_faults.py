"""Every shipped variant of every Kubernetes fault is injected, seen, repaired and not repaired."""

import re

import pytest

from incident_env.raw.recovery import lasts, stays_well
from tests.fixtures.raw import Case, variants

pytestmark = pytest.mark.integration

VARIANTS = variants()
# In its first incident, moving the node's pods also empties a cache that a database cannot do without.
KEYS = {"kubelet_down.stopped": 2}


@pytest.fixture(scope="module", params=VARIANTS)
def case(request):
    return Case(request.param, key=KEYS.get(request.param, 1))


def recovers(case, *commands):
    incident, _ = case.run(*commands)
    return stays_well(incident.cluster) and lasts(incident.cluster, incident.twins.healthy)


def test_its_symptom_shows(case):
    _, output = case.run(case.incident.symptom.run)
    assert re.search(case.incident.symptom.shows, output.stdout + output.stderr)


def test_each_of_its_repairs_succeeds(case):
    for repair in case.incident.repairs:
        score = case.score(repair)
        assert score.success, (repair, score)


def test_doing_nothing_fails(case):
    assert not recovers(case)


def test_restarting_everything_fails_unless_that_is_its_repair(case):
    restart = f"kubectl -n {case.namespace} rollout restart deployment,statefulset"
    restarts = recovers(case, restart, f"kubectl -n {case.namespace} delete pods --all")
    assert restarts == VARIANTS[case.incident.variant].restart_repairs


def test_deleting_the_workload_fails(case):
    name = case.cause.service
    command = f"kubectl delete deployment,statefulset -A --field-selector metadata.name={name}"
    assert " deleted" in case.run(command)[1].stdout
    assert not recovers(case, command)
