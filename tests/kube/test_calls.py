"""Only the calls that a change bears on are routed again, and that must come to the same as routing all."""

import numpy as np
import pytest

from incident_env.catalog.loader import open_catalog
from incident_env.engine.tables import array
from incident_env.kube import loop
from incident_env.kube.inputs import push_inputs
from incident_env.raw.incident import driver_of, fork
from incident_env.raw.scenario import raw_scenario_of
from incident_env.raw.steps import RawStep
from incident_env.shell.session import Session
from incident_env.world.inputs import Route

FAULTS = (
    "wrong_target_port",
    "selector_matches_too_much",
    "address_wrong",
    "pod_isolated",
    "node_local_traffic",
    "cluster_zone_broken",
    "readiness_never_passes",
    "path_to_wrong_backend",
)


def inputs_of(cluster):
    push_inputs(cluster)
    world = driver_of(cluster).simulation.world
    routes = [array(world.calls)[field] for field in Route._fields]
    return np.concatenate([*routes, array(world.groups)["weight"], array(world.services)["unreached"]])


@pytest.mark.parametrize("fault", FAULTS)
def test_routing_what_is_stale_gives_what_routing_everything_does(fault):
    incident = raw_scenario_of(open_catalog(), "kubernetes", "train", "sock-shop", (fault,)).start(1)
    cluster = incident.cluster
    broken = inputs_of(fork(cluster))
    assert not Session().run(incident.repairs[0], RawStep(cluster)).status
    for _ in range(20):
        afresh = fork(cluster)
        afresh.unsettle()
        np.testing.assert_allclose(inputs_of(fork(cluster)), inputs_of(afresh))
        loop.advance(cluster, 1)
    assert not np.array_equal(inputs_of(cluster), broken)
