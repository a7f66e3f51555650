"""What must hold of every task that names its causes. A new file is checked here without a new test."""

import pytest

from incident_env.catalog.actions import REMEDIES
from incident_env.catalog.conditions import CONDITIONS, Condition
from incident_env.catalog.loader import open_catalog
from incident_env.catalog.mechanism import Seat
from incident_env.episode.actions import Action
from incident_env.episode.sandbox import Sandbox
from incident_env.incidents.scripted_tasks import ScriptedScenario
from incident_env.incidents.staging import ONSET_S
from incident_env.telemetry.alerts import alerts
from incident_env.telemetry.logs import digest
from incident_env.telemetry.records import Record
from incident_env.telemetry.vitals import status
from incident_env.views.metrics import dashboard
from incident_env.world.draws import Draws, key_of
from tests.fixtures.worlds import conditions_of, hurt_ticks

CATALOG = open_catalog()
SCRIPTED = [task for task in CATALOG.tasks() if not (task.recipe or task.raw)]
KEYS = [key_of("walk", seed) for seed in range(12)]
MINUTE = 4  # ticks
NOT_ITS_OWN_TROUBLE = ("CALL_", "BACKGROUND", "REQUEST", "CHRONIC", "STARTED", "STOPPED")

pytestmark = pytest.mark.parametrize("task", SCRIPTED, ids=lambda task: task.id)


def paged(task):
    scenario = ScriptedScenario(CATALOG, task)
    return [Sandbox(scenario.start(key).simulation) for key in KEYS]


def fix(sandbox, cause):
    sandbox.play(Action(REMEDIES[cause.seat], cause.service))


def hurt_share(simulation, minutes):
    hurt = 0
    for _ in range(minutes * MINUTE):
        simulation.advance(1)
        hurt += hurt_ticks(simulation.scene) > 0
    return hurt / (minutes * MINUTE)


def assert_all_is_well(scene):
    assert alerts(scene) == []
    for component in scene.system.components.values():
        assert status(scene, component, scene.tick) == "healthy", component.name
        assert conditions_of(scene, component) <= {Condition.BACKGROUND_WORK}
        metrics = dashboard(scene, component)
        for figure in ("error_rate", "memory_pct", "disk_pct", "cache_miss_rate", "clock_offset_s"):
            if figure in metrics:
                assert metrics[figure] == pytest.approx(metrics["usual"][figure], rel=0.05, abs=0.01), figure


def test_it_is_healthy_before_the_fault(task):
    for key in KEYS:
        incident = ScriptedScenario(CATALOG, task).stage(Draws(key), key)
        while incident.scene.now_s < ONSET_S[0]:
            incident.simulation.advance(1)
            assert_all_is_well(incident.scene)


def test_its_decoys_harm_nobody(task):
    for key in KEYS:
        incident = ScriptedScenario(CATALOG, task.model_copy(update={"causes": []})).stage(Draws(key), key)
        scene = incident.scene
        assert hurt_share(incident.simulation, minutes=60) == 0
        assert max(dashboard(scene, each)["cpu_pct"] for each in scene.system.components.values()) > 70


def test_users_are_hurt_and_stay_hurt_if_nobody_acts(task):
    for sandbox in paged(task):
        assert alerts(sandbox.scene)
        assert hurt_share(sandbox.simulation, minutes=2) == 1
        sandbox.simulation.advance(30 * MINUTE)
        assert hurt_share(sandbox.simulation, minutes=30) > 0.5  # a leak's crashes give brief relief


def test_each_cause_shows_in_its_logs_and_its_metrics(task):
    for sandbox in paged(task):
        for cause in task.causes:
            if cause is not task.causes[0]:
                sandbox.simulation.advance(5 * MINUTE)  # for one that the first was hiding
            component = sandbox.scene.system.components[cause.service]
            metrics = sandbox.play(Action("check_metrics", cause.service)).data
            assert metrics["error_rate"] > 0.02 or metrics["memory_pct"] > 75, cause
            logged = {CONDITIONS[Record(*fields).condition] for fields in digest(sandbox.scene, component)}
            own = {each for each in logged if not each.name.startswith(NOT_ITS_OWN_TROUBLE)}
            assert own & set(component.runtime.wordings), cause
            fix(sandbox, cause)


def test_the_fix_heals_every_services_telemetry(task):
    for sandbox in paged(task):
        sandbox.simulation.advance(3 * MINUTE)
        for cause in task.causes:
            fix(sandbox, cause)
        sandbox.simulation.advance(2 * MINUTE - 1)
        assert hurt_share(sandbox.simulation, minutes=10) == 0
        assert_all_is_well(sandbox.scene)


def test_restarting_the_wrong_services_does_not(task):
    causes = {cause.service for cause in task.causes}
    for sandbox in paged(task):
        for name in sandbox.scene.system.components.keys() - causes:
            sandbox.play(Action("restart_service", name))
        sandbox.simulation.advance(5 * MINUTE)
        assert hurt_share(sandbox.simulation, minutes=20) > 0.5


def test_nor_does_the_wrong_remedy_on_the_right_service(task):
    for sandbox in paged(task):
        for cause in task.causes:
            other = REMEDIES[Seat.REVISION if cause.seat == Seat.PROCESS else Seat.PROCESS]
            sandbox.play(Action(other, cause.service))
        sandbox.simulation.advance(5 * MINUTE)
        assert hurt_share(sandbox.simulation, minutes=20) > 0.5


def test_its_own_remedies_score_in_full(task, script):
    lines = [
        f"{action} {cause.service}"
        for cause in task.causes
        for action in ("check_metrics", "read_logs", REMEDIES[cause.seat])
    ]
    declaration = "declare_rca {} {}".format(
        ",".join(cause.service for cause in task.causes), ",".join(cause.fault_type for cause in task.causes)
    )
    for seed in range(50):
        episode, _ = script(task.id, *lines, declaration, seed=seed)
        assert (episode.result.score, episode.result.success) == (1, True), seed


def test_200_seeds_give_200_starts(task, script):
    assert len({script(task.id, seed=seed)[0].briefing.message for seed in range(200)}) == 200
