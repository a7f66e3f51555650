from pytest import approx

from incident_env.engine.state import NONE
from incident_env.engine.tables import table_of
from incident_env.telemetry.series import Source, samples_in
from incident_env.views.metrics import dashboard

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


def test_a_dashboards_cpu_is_the_mean_of_its_pods_while_one_is_throttled(rig):
    world = rig(SERVICES, ("api", {"cpu_burn": 2.0}), split=["api"])
    world.advance(4)
    api = world.system.components["api"]
    (now,) = world.scene.stretches(4, 4)
    cpu = samples_in(world.scene, now, table_of(Source, [(api.index, slot, NONE) for slot in (0, 1)]))[0][
        "cpu"
    ]
    assert cpu[0] < 0.5 < cpu[1] == approx(0.99)
    assert dashboard(world.scene, api)["cpu_pct"] == approx(100 * cpu.mean(), abs=0.051)
