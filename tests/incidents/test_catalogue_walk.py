"""What must hold of every task that names its causes. A new file is checked here without a new test."""

import pytest

from incident_env.catalog.actions import REMEDIES
from incident_env.catalog.loader import open_catalog
from incident_env.catalog.mechanism import Seat
from incident_env.episode.actions import Action
from incident_env.episode.sandbox import Sandbox
from incident_env.incidents.scripted_tasks import ScriptedScenario
from incident_env.incidents.staging import ONSET_S
from incident_env.telemetry.alerts import alerts
from incident_env.telemetry.conditions import notices
from incident_env.telemetry.vitals import status
from incident_env.views.metrics import dashboard
from incident_env.world.draws import Draws, key_of
from tests.fixtures.worlds import hurt_ticks

CATALOG = open_catalog()
SCRIPTED = [task for task in CATALOG.tasks() if not task.recipe]
KEYS = [key_of("walk", seed) for seed in range(12)]
MINUTE = 4  # ticks

pytestmark = pytest.mark.parametrize("task", SCRIPTED, ids=lambda task: task.id)


def paged(task):
    scenario = ScriptedScenario(CATALOG, task)
    return [Sandbox(scenario.start(key).scene) for key in KEYS]


def fix(sandbox, cause):
    sandbox.play(Action(REMEDIES[cause.seat], cause.service))


def hurt_share(scene, minutes):
    hurt = 0
    for _ in range(minutes * MINUTE):
        scene.advance(1)
        hurt += hurt_ticks(scene) > 0
    return hurt / (minutes * MINUTE)


def assert_all_is_well(scene):
    assert alerts(scene, ["cpu_pct", "memory_pct", "disk_pct"]) == []
    for component in scene.system.components.values():
        assert status(scene, component, scene.tick) == "healthy", component.name
        assert {condition for condition, _ in notices(scene, component, scene.tick)} <= {"background_work"}
        metrics = dashboard(scene, component)
        for figure in ("error_rate", "memory_pct", "disk_pct", "cache_miss_rate", "clock_offset_s"):
            if figure in metrics:
                assert metrics[figure] == pytest.approx(metrics["usual"][figure], rel=0.05, abs=0.01), figure


def test_it_is_healthy_before_the_fault(task):
    for key in KEYS:
        scene = ScriptedScenario(CATALOG, task).stage(Draws(key), key).scene
        while scene.now_s < ONSET_S[0]:
            scene.advance(1)
            assert_all_is_well(scene)


def test_its_decoys_harm_nobody(task):
    for key in KEYS:
        scene = ScriptedScenario(CATALOG, task.model_copy(update={"causes": []})).stage(Draws(key), key).scene
        assert hurt_share(scene, minutes=60) == 0
        assert max(dashboard(scene, each)["cpu_pct"] for each in scene.system.components.values()) > 70


def test_users_are_hurt_and_stay_hurt_if_nobody_acts(task):
    for sandbox in paged(task):
        assert alerts(sandbox.scene)
        assert hurt_share(sandbox.scene, minutes=2) == 1
        sandbox.scene.advance(30 * MINUTE)
        assert hurt_share(sandbox.scene, minutes=30) > 0.5  # a leak's crashes give brief relief


def test_each_cause_shows_in_its_logs_and_its_metrics(task):
    for sandbox in paged(task):
        for cause in task.causes:
            if cause is not task.causes[0]:
                sandbox.scene.advance(5 * MINUTE)  # for one that the first was hiding
            component = sandbox.component(cause.service)
            metrics = sandbox.play(Action("check_metrics", cause.service)).data
            assert metrics["error_rate"] > 0.02 or metrics["memory_pct"] > 75, cause
            noticed = {condition for condition, _ in notices(sandbox.scene, component, sandbox.scene.tick)}
            own = {condition for condition in noticed if not condition.startswith(("call_", "background"))}
            assert own & set(component.runtime.wordings), cause
            fix(sandbox, cause)


def test_the_fix_heals_every_services_telemetry(task):
    for sandbox in paged(task):
        sandbox.scene.advance(3 * MINUTE)
        for cause in task.causes:
            fix(sandbox, cause)
        sandbox.scene.advance(2 * MINUTE - 1)
        assert hurt_share(sandbox.scene, minutes=10) == 0
        assert_all_is_well(sandbox.scene)


def test_restarting_the_wrong_services_does_not(task):
    causes = {cause.service for cause in task.causes}
    for sandbox in paged(task):
        for name in sandbox.scene.system.components.keys() - causes:
            sandbox.play(Action("restart_service", name))
        sandbox.scene.advance(5 * MINUTE)
        assert hurt_share(sandbox.scene, minutes=20) > 0.5


def test_nor_does_the_wrong_remedy_on_the_right_service(task):
    for sandbox in paged(task):
        for cause in task.causes:
            other = REMEDIES[Seat.REVISION if cause.seat == Seat.PROCESS else Seat.PROCESS]
            sandbox.play(Action(other, cause.service))
        sandbox.scene.advance(5 * MINUTE)
        assert hurt_share(sandbox.scene, minutes=20) > 0.5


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
