"""The small form of the audit: the shipped tasks against the limits of the full one."""

import json

import pytest

from benchmarks import signals
from incident_agents.shortcuts import classifier
from incident_env.cli import main
from incident_env.evaluation.audit.limits import SIGNAL_LIMIT, SIGNAL_TASKS
from incident_env.evaluation.audit.playing import SHELL_SIGNALS

pytestmark = pytest.mark.integration


def test_no_shortcut_is_over_its_limit(monkeypatch, capsys):
    monkeypatch.setattr(classifier, "TRAINING_EPISODES", 1500)
    main(["audit", "--episodes", "120", "--no-rewards", "--json"])
    report = json.loads(capsys.readouterr().out)
    assert report["breaches"] == []
    assert all(task["scores"]["runbook"]["mean"] > 0.75 for task in report["tasks"].values())


@pytest.mark.parametrize("task", SIGNAL_TASKS)
def test_nor_does_any_other_cheap_signal_point_at_the_cause(task):
    assert max(signals.hit_rates(task, 200).values()) <= SIGNAL_LIMIT


def test_nor_is_any_shortcut_of_the_shell(capsys):
    flags = [f"--agent={name}" for name in SHELL_SIGNALS]
    main(["audit", "--interface", "shell", "--task", "medium", "--episodes", "120", "--json", *flags])
    report = json.loads(capsys.readouterr().out)
    assert [check for check in report["breaches"] if check["task"]] == []  # the average is for all six tasks
    assert all(signal["mean"] > 0 for signal in report["tasks"]["medium"]["signals"].values())
