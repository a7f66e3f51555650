"""Only the calls that a change bears on are routed again, and that must come to the same as routing all."""

from functools import partial
from itertools import pairwise

import numpy as np
import pytest

from incident_env.catalog.loader import open_catalog
from incident_env.engine.tables import array
from incident_env.kube import loop
from incident_env.kube.api.kinds import SERVICE
from incident_env.kube.api.objects import name_of, with_metadata
from incident_env.kube.connection import Connection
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


def test_a_service_that_comes_and_goes_reroutes_the_calls_to_its_name_and_to_its_address():
    cluster = raw_scenario_of(open_catalog(), "sandbox", "train", "sock-shop", ()).start(1).cluster
    caller = next(each for each in cluster.applications.values() if each.workload == "front-end")
    namespace, client = cluster.site.namespace, Connection(cluster)
    by_name, by_address = (client.get(SERVICE, namespace, each.component.name) for each in caller.peers[:2])
    setting = f"{caller.peers[1].address}={by_address['spec']['clusterIP']}"
    assert (
        not Session()
        .run(f"kubectl set env deploy/front-end -n {namespace} {setting}", RawStep(cluster))
        .status
    )
    loop.advance(cluster, 20)
    seen = []
    for service in (by_name, by_address):
        for write in (
            partial(client.delete, SERVICE, namespace, name_of(service)),
            partial(client.create, SERVICE, namespace, with_metadata(service, resourceVersion=None)),
        ):
            write()
            afresh = fork(cluster)
            afresh.unsettle()
            seen.append(inputs_of(cluster))
            np.testing.assert_allclose(seen[-1], inputs_of(afresh))
    assert not any(np.array_equal(before, after) for before, after in pairwise(seen))
