from collections import Counter, defaultdict
from functools import cache

import pytest

from benchmarks import duds
from incident_env import InputError
from incident_env.catalog.loader import open_catalog
from incident_env.episode.arguments import Arguments
from incident_env.episode.episode import Episode
from incident_env.telemetry.sight import lacks
from incident_env.telemetry.vitals import vitals

CATALOG = open_catalog()
TASKS = [task.id for task in CATALOG.tasks() if task.recipe]
SEEDS = range(150)

pytestmark = pytest.mark.integration  # for the two thousand incidents that it draws


def start(task_id, seed, **arguments):
    return Episode(Arguments.parse(task_id=task_id, **arguments), seed)


def act(episode, action_type, target="", fault_type=""):
    return episode.step({"action_type": action_type, "target": target, "fault_type": fault_type})


@cache
def incidents(task_id, split="test"):
    return [duds.incident_of(Arguments(task_id=task_id, split=split), seed) for seed in SEEDS]


def real(task_id):
    return [(seed, incident) for seed, incident in enumerate(incidents(task_id)) if incident.causes]


@pytest.mark.parametrize("task_id", TASKS)
def test_no_incident_is_a_dud(task_id):
    for seed in range(40):
        assert not list(duds.flaws(Arguments(task_id=task_id, split="test"), seed)), seed


@pytest.mark.parametrize("task_id", TASKS)
def test_every_fault_type_turns_up_and_never_where_the_alert_is(task_id):
    causes = [
        cause for split in ("train", "test") for each in incidents(task_id, split) for cause in each.causes
    ]
    assert {cause.shape.fault_type for cause in causes} >= set(CATALOG.task(task_id).recipe.faults)
    assert "gateway" not in {cause.service.spec.kind for cause in causes}


@pytest.mark.parametrize("task_id", TASKS)
def test_one_in_ten_is_a_false_alarm_from_medium_up(task_id):
    alarms = [not each.causes for split in ("train", "test") for each in incidents(task_id, split)]
    assert sum(alarms) / len(alarms) == pytest.approx(0 if task_id == "easy" else 0.1, abs=0.05)


def test_a_false_alarm_needs_two_kinds_of_look_and_no_remedy():
    seed = next(seed for seed, incident in enumerate(incidents("medium")) if not incident.causes)
    assert act(start("medium", seed, split="test"), "declare_rca", "none").result.score == 0.5
    episode = start("medium", seed, split="test")
    service = episode.briefing.data["services"][0]
    for action_type in ("list_changes", "read_logs", "restart_service"):
        act(episode, action_type, service)
    result = act(episode, "declare_rca", "none").result
    assert (result.care, result.success) == (0.7, False)


def test_any_cause_can_strike_anywhere():
    services = Counter(cause.service.name for _, incident in real("easy") for cause in incident.causes)
    assert len(services) == 5
    assert max(services.values()) < 0.35 * len(SEEDS)


@pytest.mark.parametrize("task_id", TASKS)
def test_train_never_shows_what_is_held_out_and_test_marks_it(task_id):
    held_out = CATALOG.task(task_id).recipe.held_out
    train, test = incidents(task_id, "train"), incidents(task_id, "test")

    def is_held_out(incident):
        pair = any(held_out.faults.get(cause.shape.fault_type) == cause.seat for cause in incident.causes)
        return pair or incident.topology in held_out.topologies or incident.scene.sight.held_out_wordings

    def names(incident):
        return frozenset(incident.scene.system.components)

    assert not any(is_held_out(incident) or incident.unseen for incident in train)
    assert all(incident.unseen for incident in test if is_held_out(incident))
    assert 0.15 < sum(not incident.unseen for incident in test) / len(test) < 0.8
    new_systems = {names(incident) for incident in test if incident.unseen and not is_held_out(incident)}
    assert new_systems.isdisjoint(map(names, train))
    assert new_systems or task_id == "easy"
    assert {incident.scene.key for incident in train}.isdisjoint(incident.scene.key for incident in test)


def test_held_out_wordings_are_other_words():
    def words(held_out):
        seeds = [seed for seed, each in real("easy") if each.scene.sight.held_out_wordings == held_out][:20]
        return " ".join(
            act(start("easy", seed, split="test"), "read_logs", "auth-service").message for seed in seeds
        )

    assert "elapsed=" in words(True)
    assert "elapsed=" not in words(False)


def test_the_same_briefing_can_have_different_causes():
    by_briefing = defaultdict(set)
    for seed in range(60):
        for fault_type in ("crash_loop", "pod_failure", "cert_expired"):
            episode = start("easy", seed, faults=[fault_type])
            by_briefing[episode.briefing.message].add(
                act(episode, "declare_rca", "none").result.causes[0].fault_type
            )
    assert sum(len(causes) > 1 for causes in by_briefing.values()) >= 10


def test_the_same_symptoms_can_need_different_fixes(task_on_shop):
    def played(seat, remedy):
        episode = Episode(Arguments(**task_on_shop("order-service", "thread_pool_exhausted", seat)), 0)
        metrics = act(episode, "check_metrics", "order-service").data
        act(episode, remedy, "order-service")
        return metrics["threads_active"] == metrics["threads_max"], act(
            episode, "declare_rca", "none"
        ).result.recovered

    assert played("process", "restart_service") == played("config", "revert_config") == (True, True)
    assert played("process", "revert_config") == played("config", "restart_service") == (True, False)


def test_hard_has_partial_and_intermittent_faults_and_gaps_that_favour_nobody():
    causes = [(incident.scene, incident.causes[0]) for _, incident in real("hard")]
    assert 0.1 < sum(cause.shape.flaps for _, cause in causes) / len(causes) < 0.5
    assert any(cause.shape.form.partial and min(cause.shape.ranges["largest"]) < 0.5 for _, cause in causes)
    gaps = ("logs", "traces", "calls")
    with_gap = [any(lacks(scene, cause.service, gap) for gap in gaps) for scene, cause in causes]
    assert sum(with_gap) / len(with_gap) == pytest.approx(0.3, abs=0.1)


def test_in_hard_a_victim_is_nearly_always_louder_than_the_cause():
    def loudness(scene, component):
        now = vitals(scene, component, scene.tick)
        return now.request_rate * now.error_rate, now.latency_p99_ms

    outshouted = [
        any(
            loudness(each.scene, other)
            > loudness(each.scene, each.scene.system.components[each.causes[0].service.name])
            for other in each.scene.system.components.values()
        )
        for _, each in real("hard")
    ]
    assert sum(outshouted) / len(outshouted) > 0.85


def test_in_expert_one_cause_masks_another():
    assert {len(incident.causes) for _, incident in real("expert")} == {2, 3}
    shares = []
    for _, incident in real("expert"):
        scene = incident.scene
        masked = scene.system.components[incident.causes[1].host.name]
        shares.append(vitals(scene, masked, scene.tick).request_rate / vitals(scene, masked, 0).request_rate)
    assert sorted(shares)[len(shares) // 2] < 0.25


def test_a_broken_pipeline_blocks_a_rollback_until_it_is_mended():
    pairs = [(seed, incident) for seed, incident in real("cicd") if len(incident.causes) == 2]
    assert len(pairs) > 15
    for seed, incident in pairs[:8]:
        episode, (mend_pipeline, *_, rollback) = start("cicd", seed, split="test"), duds.remedies(incident)
        assert episode.step(rollback).data["blocked_by"] == incident.causes[1].service.spec.deployed_by
        episode.step(mend_pipeline)
        assert episode.step(rollback).data["pods_replaced"]


def test_topology_and_faults_narrow_a_task():
    for seed in range(10):
        episode = start("medium", seed, topology="Hotel-Reservation", faults="network_delay, cpu_stress")
        (cause,) = act(episode, "declare_rca", "none").result.causes
        assert cause.fault_type in ("network_delay", "cpu_stress")
        assert cause.service in CATALOG.topology("hotel-reservation").services


@pytest.mark.parametrize(
    ("task_id", "arguments", "complaint"),
    [
        ("medium", {"topology": "sock-shp"}, "did you mean 'sock-shop'"),
        ("medium", {"faults": ["deadlok"]}, "did you mean 'deadlock'"),
        ("medium", {"topology": "online-boutique", "faults": ["disk_full"]}, "none of these fault types"),
        ("medium", {"split": "test", "reward": "shaped"}, "only reward='outcome'"),
        ("cicd", {"topology": "sock-shop"}, "needs a topology with a pipeline"),
        ("expert", {"topology": "classic", "faults": ["memory_eviction"]}, "on 'classic', none of these"),
        ("task_cpu_spike", {"topology": "sock-shop"}, "is not one"),
    ],
)
def test_a_narrowing_that_cannot_be_is_refused(task_id, arguments, complaint):
    with pytest.raises(InputError, match=complaint):
        start(task_id, 0, **arguments)
