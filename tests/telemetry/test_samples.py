from pytest import approx

from incident_env.engine.state import NONE
from incident_env.engine.tables import table_of
from incident_env.telemetry.series import Source, samples_in

SERVICES = {"api": {"replicas": 2, "operations": {"GET /a": {"rate": 30}, "GET /b": {"rate": 10}}}}


def test_a_pods_operations_add_up_to_its_requests_under_a_load_that_no_caller_sends(rig):
    world = rig(SERVICES, ("api", {"direct_load": 0.5}))
    world.advance(4)
    api = world.system.components["api"]
    sources = [(api.index, 0, index) for index in (NONE, *(each.index for each in api.endpoints))]
    (now,) = world.scene.stretches(4, 4)
    whole, a, b = samples_in(world.scene, now, table_of(Source, sources))[0]["rate"]
    assert whole > 40
    assert (a, b) == approx((0.75 * whole, 0.25 * whole), rel=1e-5)
