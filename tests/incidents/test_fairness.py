"""What is graded can be found, and nothing but the evidence tells a cause from a decoy."""

import copy
from bisect import bisect
from collections import Counter
from statistics import fmean

import numpy as np
import pytest

from benchmarks import duds
from incident_env.catalog.mechanism import Seat
from incident_env.engine.tables import array
from incident_env.episode.arguments import Arguments
from incident_env.episode.episode import Episode
from incident_env.incidents.answer import plan_of
from incident_env.incidents.reach import needed_by_users
from incident_env.telemetry.alerts import alerts
from incident_env.views.changes import changes
from incident_env.views.streams import lag
from tests.fixtures.worlds import incidents_of, make

KINDS = {Seat.REVISION: "release", Seat.CONFIG: "config"}
AGES_S = (600, 2100, 3 * 3600, 86_400, 7 * 86_400)  # the bounds between six bands


def changes_of_causes():
    """The ages of the guilty changes, and of the innocent ones of the same services."""
    guilty, innocent = [], []
    for incident in incidents_of("medium", 400):
        for cause in incident.causes:
            for change in changes(incident.scene, cause.service)["changes"]:
                (guilty if change["kind"] == KINDS.get(cause.seat) else innocent).append(change["age_s"])
    return guilty, innocent


def test_guilty_and_innocent_changes_come_at_every_age():
    for ages_s in changes_of_causes():
        bands = Counter(bisect(AGES_S, age_s) for age_s in ages_s)
        assert len(bands) == len(AGES_S) + 1
        assert min(bands.values()) >= 0.015 * len(ages_s)


def test_undoing_the_latest_change_of_a_cause_often_fails():
    latest_is_guilty = [
        changes(each.scene, cause.service)["changes"][0]["kind"] == KINDS.get(cause.seat)
        for each in incidents_of("medium", 400)
        for cause in each.causes
    ]
    assert 0.35 < fmean(latest_is_guilty) < 0.7


def test_few_healthy_services_have_changed_in_the_last_half_hour():
    fresh = []
    for incident in incidents_of("medium", 400):
        struck = set(array(incident.simulation.world.faults)["service"].tolist())
        healthy = [each for each in incident.scene.system.by_index if each.index not in struck]
        fresh += [changes(incident.scene, each)["changes"][0]["age_s"] < 1800 for each in healthy]
    assert 0.05 < fmean(fresh) < 0.25


def test_every_step_shows_the_alerts_that_fire_now():
    for seed, incident in enumerate(incidents_of("easy", 6)):
        episode = Episode(Arguments(task_id="easy"), seed)
        *investigation, _ = duds.solution(incident)
        steps = [episode.step(action) for action in [*investigation, *[{"action_type": "wait"}] * 2]]
        assert steps[0].data["alerts"]
        assert steps[0].data["alerts"][0]["summary"] in steps[0].message
        assert steps[-1].data["alerts"] == []


def test_an_alert_fires_for_as_long_as_any_graded_cause_is_left():
    for incident in incidents_of("expert", 30):
        for spared in incident.causes:
            simulation = copy.deepcopy(incident.simulation)
            simulation.advance(5)
            for cause in incident.causes:
                for move in plan_of(cause) if cause is not spared else ():
                    make(simulation, move)
            for _ in range(4):
                simulation.advance(2)
                assert alerts(simulation.scene)


def test_a_backlog_that_is_draining_in_time_is_a_recovery():
    draining = 0
    arguments = Arguments(task_id="kafka", faults=("poison_message", "zombie_consumer", "silent_lag"))
    for seed in range(12):
        incident, episode = duds.incident_of(arguments, seed), Episode(arguments, seed)
        first_look, second_look, remedy, *_ = duds.solution(incident)
        for action in (first_look, second_look, {"action_type": "wait"}, remedy):
            episode.step(action)
        host = episode.scene.system.components[incident.causes[0].host.name]
        draining += any(row["lag_s"] > row["objective_s"] for row in lag(episode.scene, host)["queues"])
        assert episode.step(duds.declaration(incident)).result.recovered, seed
    assert draining >= 6


def test_a_pipeline_that_nobody_needs_is_no_busier_and_no_faster_than_the_rest():
    busiest, fastest = [], []
    for incident in incidents_of("cicd", 60):
        scene = incident.scene
        needed = needed_by_users(scene.system)
        usual = {
            each: scene.group_frames(each, 0)[0]
            for each in scene.system.by_index
            if each.spec.kind == "pipeline"
        }
        busiest.append(max(usual, key=lambda each: usual[each].rate) not in needed)
        fastest.append(min(usual, key=lambda each: usual[each].latency_s) not in needed)
    assert max(fmean(busiest), fmean(fastest)) < 0.5  # Two of the six are not needed.


def test_calls_to_services_that_nobody_needs_have_timeouts_like_any_other():
    timeouts_ms = {True: [], False: []}
    for incident in incidents_of("medium", 400)[:60]:
        system = incident.scene.system
        needed = needed_by_users(system)
        for link in system.links if incident.topology == "generated" else ():
            if link.callee.component.spec.kind == "service":
                timeouts_ms[link.callee.component in needed].append(link.spec.timeout_ms)
    of_needed, of_others = (np.percentile(timeouts_ms[each], [10, 50, 90]) for each in (True, False))
    assert of_others == pytest.approx(of_needed, rel=0.6)
