"""A healthy service is not spotless, and whatever its log says has really happened."""

from collections import Counter

import numpy as np
import pytest

from incident_env.catalog.conditions import CONDITIONS, EFFECTS, OWN_CONDITIONS, Condition, Effect
from incident_env.engine.state import TICK_S
from incident_env.telemetry.vitals import vitals
from tests.fixtures.worlds import incidents_of, logged, sampled_traces

HOUR = int(3600 / TICK_S)


def healthy_services():
    """As they were before anything went wrong."""
    return [
        (each.scene, component)
        for each in incidents_of("medium", 40)
        for component in each.scene.system.by_index
    ]


def chronic(scene, component):
    bits = vitals(scene, component, 0).conditions
    return {each for each in CONDITIONS[:OWN_CONDITIONS] if bits >> each & 1}


def test_most_services_have_a_chronic_condition_and_sites_differ():
    found = [chronic(*each) for each in healthy_services()]
    assert sum(map(bool, found)) > 0.7 * len(found)
    counts = Counter(condition for each in found for condition in each)
    assert len(counts) > 12
    assert max(counts.values()) < 0.3 * len(found)


def test_healthy_services_have_old_restarts_and_small_clock_offsets():
    usual = [vitals(scene, component, 0) for scene, component in healthy_services()]
    assert 0.05 < np.mean([each.restarts > 0 for each in usual]) < 0.4
    offsets_s = np.abs([each.clock_offset_s for each in usual])
    assert np.mean(offsets_s > 0) > 0.7
    assert offsets_s.max() <= 2


@pytest.mark.parametrize(
    ("condition", "gauge"), [(Condition.HANDSHAKE, "tls_error_rate"), (Condition.THROTTLED, "throttled_rate")]
)
def test_a_healthy_log_has_as_many_alarming_lines_as_its_gauge_counts(condition, gauge):
    lines = counted = 0
    for scene, component in healthy_services()[:200]:
        written = np.count_nonzero(logged(scene, component, -HOUR, -1)["condition"] == condition)
        rate = getattr(vitals(scene, component, 0), gauge)
        assert bool(written) == bool(rate), component.name
        lines, counted = lines + written, counted + rate * 3600
    assert lines > 500
    assert lines == pytest.approx(counted, rel=0.15)


def test_a_healthy_log_shows_no_more_failures_than_its_metrics():
    failed = expected = 0
    for scene, component in healthy_services()[:100]:
        records = logged(scene, component, -HOUR, -1)
        requests = records[np.isin(records["condition"], range(Condition.REQUEST, Condition.CHRONIC))]
        usual = vitals(scene, component, 0)
        errors = np.count_nonzero(np.array(EFFECTS)[records["condition"]] >= Effect.REFUSES)
        assert errors <= 3 * max(usual.error_rate, 5e-5) * usual.request_rate * 3600 + 10, component.name
        failed += np.count_nonzero(requests["status"] != 200)
        expected += usual.error_rate * len(requests)
    assert failed == pytest.approx(expected, rel=0.5)
    assert expected > 10


def test_a_chronic_condition_shows_in_traces_too():
    seen = set()
    for incident in incidents_of("medium", 40)[:10]:
        scene = incident.scene
        for root, *_ in sampled_traces(scene, 1, 3, share=0.2):
            component = scene.system.endpoints[root.operation].component
            if not scene.operation(1, root.operation).from_outside:
                assert CONDITIONS[root.condition] in chronic(scene, component)
                assert root.error == (EFFECTS[root.condition] != Effect.DELAYS)
                seen.add(root.condition)
    assert len(seen) > 5


def test_a_passing_disturbance_slows_a_pod_as_its_log_says():
    slowed = []
    for scene, component in healthy_services()[:60]:
        frames = np.concatenate(
            [each.rows("groups")[:, scene.groups(component).start] for each in scene.stretches(-4 * HOUR, -1)]
        )
        disturbed = frames["conditions"] >> Condition.CPU_CONTENTION & 1 == 1
        if disturbed.any() and not disturbed.all():
            assert disturbed.mean() < 0.1
            records = logged(scene, component, -4 * HOUR, -1)
            told_s = records["at_s"][
                (records["condition"] == Condition.CPU_CONTENTION) & (records["slot"] == 0)
            ]
            assert disturbed[np.floor(told_s / TICK_S).astype(int) + 1 + 4 * HOUR].all()
            slowed.append(frames["wait_s"][disturbed].mean() / frames["wait_s"][~disturbed].mean())
    assert len(slowed) > 20
    assert min(slowed) > 3


def test_a_healthy_services_rate_limit_is_one_number_above_its_traffic():
    limited = [each for each in healthy_services()[:200] if Condition.THROTTLED in chronic(*each)]
    for scene, component in limited:
        records = logged(scene, component, -HOUR, -1)
        (limit,) = set(records["limit"][records["condition"] == Condition.THROTTLED].tolist())
        assert limit > vitals(scene, component, 0).request_rate
    assert len(limited) > 5
