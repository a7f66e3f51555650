"""Reward functions and samplers in the array form."""

import gymnasium
import numpy as np
import pytest

from incident_env import Curriculum, InputError, Reward, SampledTasks, Stage
from incident_env.episode.arguments import Arguments
from incident_env.episode.resolution import incident_of

pytestmark = pytest.mark.integration  # for the minute that its kernels take to compile

ARRAY = "incident_env:IncidentResponseArray-v0"


def numbers(envs, *labels):
    return np.array([envs.action_labels.index(label) for label in labels])


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_each_episode_of_a_lane_is_paid_afresh(mode):
    def reward(tally):
        return 1 + 10 * tally.steps + 100 * tally.dismissed

    envs = gymnasium.make_vec(ARRAY, 2, task_id="easy", num_incidents=2, reward=reward, autoreset_mode=mode)
    actions = numbers(envs, ("wait", "", ""), ("declare_rca", "none", ""))
    for _ in range(2):
        envs.reset(seed=0)
        paid = np.array([envs.step(actions)[1] for _ in range(3)]).T.tolist()
        assert paid == [[2, 1, 1], [102, 0 if mode == "NextStep" else 102, 102]]


def test_the_scalar_form_takes_a_function_and_a_wrong_one_is_named():
    env = gymnasium.make(ARRAY, task_id="easy", reward=Reward(steps=-1)).unwrapped
    env.reset(seed=0)
    assert env.step(env.action_labels.index(("wait", "", "")))[1] == -0.1
    envs = gymnasium.make_vec(ARRAY, 2, task_id="easy", num_incidents=1, reward=lambda tally: [1, 2, 3])
    envs.reset(seed=0)
    with pytest.raises(InputError, match="a number for each lane"):
        envs.step(np.array([0, 0]))


def test_a_lane_meets_the_tasks_that_the_wrapper_does():
    mix = {"easy": 1, "medium": 1}
    envs = gymnasium.make_vec(ARRAY, 3, tasks=mix, num_incidents=4, autoreset_mode="SameStep")
    text = SampledTasks(gymnasium.make("IncidentResponse-v0"), mix)
    (seen, info), met = envs.reset(seed=1), set()
    text.reset(seed=2)
    for _ in range(8):
        assert info["task_id"][1] == text.draw.task_id
        incident = incident_of(Arguments(task_id=text.draw.task_id), int(info["seed"][1]))
        assert seen["services"][1].any(-1).sum() == len(incident.scene.system.components)
        met.add(text.draw.task_id)
        seen, *_, info = envs.step(numbers(envs, *[("declare_rca", "none", "")] * 3))
        text.reset()
    assert met == set(mix)


def test_lanes_move_a_curriculum_on_across_families():
    stages = [Stage("easy", faults="crash_loop"), Stage("kafka", faults="fenced_producer")]
    curriculum = Curriculum(stages, threshold=1, window=1)
    envs = gymnasium.make_vec(ARRAY, 1, tasks=curriculum, num_incidents=1, autoreset_mode="SameStep")
    _, info = envs.reset(seed=0)
    for number, stage in enumerate(stages):
        assert (info["stage"].item(), curriculum.stage) == (number, number)
        offered = {part for n in np.flatnonzero(info["action_mask"]) for part in envs.action_labels[n][::2]}
        assert ("describe_group" in offered, "crash_loop" in offered) == (number == 1, number == 0)
        (cause,) = incident_of(Arguments(task_id=stage.tasks, **stage.settings), 0).causes
        remedies = {
            "PROCESS": "restart_service",
            "REVISION": "rollback_deployment",
            "CONFIG": "revert_config",
        }
        remedy = remedies[cause.seat.name]
        labels = [(name, cause.service.index, "") for name in ("check_metrics", "read_logs", remedy)]
        for label in [*labels, ("declare_rca", cause.service.index, cause.shape.fault_type)]:
            _, rewards, *_, info = envs.step(numbers(envs, label))
        assert rewards.item() == 1


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ({"tasks": ["easy", "task_expert"]}, "cannot share lanes"),
        ({"tasks": "easy", "task_id": "easy"}, "either task_id or tasks"),
        ({"tasks": ["easy", "medum"]}, "did you mean 'medium'"),
    ],
)
def test_tasks_that_cannot_be_mixed_are_refused(arguments, complaint):
    with pytest.raises(InputError, match=complaint):
        gymnasium.make_vec(ARRAY, 2, num_incidents=1, **arguments)
