import json

import pytest

from incident_env import Reward
from incident_env.cli import main
from incident_env.episode.arguments import Arguments
from incident_env.evaluation.audit.rewards import audit_rewards, reward_breaches


def breached(reward, episodes, task_id="medium"):
    audit = audit_rewards(Arguments(task_id=task_id), episodes, reward=reward)
    return {check.agent for check in reward_breaches({task_id: audit})}


def test_the_command_shows_each_script_beside_the_attempt(capsys):
    assert main(["audit", "--rewards-only", "--task", "easy", "--episodes", "2"]) in (0, 1)
    shown = capsys.readouterr().out
    assert all(name in shown for name in ("attempt", "look-and-none", "tour-and-guess", "wrong nones"))
    assert "Mean score" not in shown
    assert main(["audit", "--rewards-only", "--task", "task_expert"]) == 2


@pytest.mark.integration
def test_no_evasion_pays_on_any_task_and_the_learner_does_not_collapse(capsys):
    assert main(["audit", "--rewards-only", "--episodes", "50", "--json"]) == 0
    audits = json.loads(capsys.readouterr().out)["rewards"]
    assert len(audits) >= 7
    assert max(audit["collapse"] for audit in audits.values()) < 0.25


@pytest.mark.integration
def test_it_finds_rewards_that_pay_for_quitting_or_padding():
    costly_attempts = Reward(harm=-0.9, dismissed=0, undeclared=0)
    assert breached(costly_attempts, 80) >= {"give-up", "look-and-none", "learner"}
    assert breached(Reward(evidence=0.5, steps=0), 15, "easy") >= {"tour-and-guess"}
