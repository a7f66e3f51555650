import pytest

from incident_env.evaluation.audit.limits import breaches
from incident_env.evaluation.audit.playing import AGENTS, SIGNALS, TaskAudit
from incident_env.evaluation.statistics.intervals import Estimate


def audit(scores=None, signals=None):
    return TaskAudit(
        {name: Estimate((scores or {}).get(name, 0.0)) for name in AGENTS},
        {name: Estimate((signals or {}).get(name, 0.0)) for name in SIGNALS},
        false_alarms=0.1,
    )


def broken(**held):
    return [(check.agent, check.figure, check.task) for check in breaches(held)]


@pytest.mark.parametrize(
    ("agent", "limit"),
    [("idle", 0.05), ("random", 0.05), ("always-none", 0.1), ("deepest-span", 0.5), ("grep-logs", 0.3)],
)
def test_a_score_may_reach_its_limit_on_a_task_but_not_pass_it(agent, limit):
    assert broken(medium=audit({agent: limit}), hard=audit()) == []
    assert broken(medium=audit({agent: limit + 0.001}), hard=audit()) == [(agent, "score", "medium")]


def test_the_average_has_a_lower_limit():
    held = {"medium": audit({"classifier": 0.25}), "hard": audit({"classifier": 0.16})}
    assert broken(**held) == [("classifier", "score", None)]


def test_cheap_signals_are_limited_on_medium_and_hard():
    loud = audit(signals={"most-errors": 0.36, "highest-cpu": 0.35, "deepest-span": 0.6})
    assert broken(hard=loud, expert=loud) == [("most-errors", "signal", "hard")]


def test_the_reference_has_no_limit():
    assert broken(medium=audit({"runbook": 1.0})) == broken() == []
