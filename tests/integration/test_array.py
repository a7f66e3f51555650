import copy
import pickle
import re
import warnings

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from benchmarks import duds
from incident_env import EpisodeOver, InputError
from incident_env.episode.arguments import Arguments

pytestmark = pytest.mark.integration  # for the minute that its kernels take to compile

ARRAY = "incident_env:IncidentResponseArray-v0"
TASKS = ["task_cpu_spike", "task_expert", "easy", "medium", "hard", "expert", "kafka", "cicd", "postmortem"]


def as_json(label, incident, suspects):
    """None for a suspect, which the text form has no step for."""
    name, target, fault_type = label
    components = list(incident.scene.system.components.values())
    service = components[target].name if isinstance(target, int) else target
    if name == "suspect":
        return suspects.append((service, fault_type))
    if name == "rescale":
        replicas = incident.simulation.world.services["usual_replicas"][target]
        return {"action_type": "scale_service", "target": service, "replicas": int(replicas)}
    if label == ("declare_rca", "", ""):
        service, fault_type = map(",".join, zip(*suspects, strict=True))
    return {"action_type": name, "target": service, "fault_type": fault_type}


def likely(labels, mask, incident):
    """Allowed actions, with those on a cause many times over, so that scores above zero are compared too."""
    causes = {cause.service.index: cause.shape.fault_type for cause in incident.causes}
    allowed = np.flatnonzero(mask).tolist()
    near = [n for n in allowed if labels[n][1] in causes and labels[n][2] in ("", causes[labels[n][1]])]
    right = [
        n for n in allowed if (n in near and labels[n][0] in ("suspect", "declare_rca")) or labels[n][1] == ""
    ]
    return [n for n in allowed if not labels[n][2]][::3] + near * 3 + right * 6


@pytest.mark.parametrize("task_id", TASKS)
@settings(max_examples=15, deadline=None, derandomize=True, phases=[Phase.generate])
@given(
    seed=st.integers(0, 3),
    reward=st.sampled_from(["shaped", "outcome"]),
    luck=st.randoms(use_true_random=False),
)
def test_text_array_and_vector_forms_give_the_same_rewards_and_score(task_id, seed, reward, luck):
    text, scalar = (
        gymnasium.make(name, task_id=task_id, reward=reward) for name in ("IncidentResponse-v0", ARRAY)
    )
    vector = gymnasium.make_vec(ARRAY, 1, task_id=task_id, reward=reward, num_incidents=seed + 1)
    incident, labels, suspects = (
        duds.incident_of(Arguments(task_id=task_id), seed),
        scalar.unwrapped.action_labels,
        [],
    )
    text.reset(seed=seed)
    vector.reset(seed=seed)
    _, info = scalar.reset(seed=seed)
    while "result" not in info:
        number = luck.choice(likely(labels, info["action_mask"], incident))
        seen, *outcome, info = scalar.step(number)
        lanes, *lane_outcome, lane_info = vector.step(np.array([number]))
        action = as_json(labels[number], incident, suspects)
        _, *text_outcome, text_info = text.step(action) if action else (None, 0.0, False, False, {})
        assert outcome == text_outcome == [each.item() for each in lane_outcome]
        assert scalar.observation_space.contains(seen)
        assert all(np.array_equal(seen[part], lanes[part][0]) for part in seen)
    assert info["result"] == text_info["result"]
    assert lane_info["result"]["score"] == [info["result"]["score"]]


def test_gymnasium_finds_nothing_wrong():
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        check_env(gymnasium.make(ARRAY, task_id="easy").unwrapped)


def test_a_frame_shows_the_observation_and_at_the_end_the_cause():
    env = gymnasium.make(ARRAY, task_id="task_auth_service_500", render_mode="ansi")
    _, info = env.reset(seed=0)
    labels, auth = env.unwrapped.action_labels, info["services"].index("auth-service")
    assert "-> auth-service, order-service" in env.render()
    assert "errors" not in env.render()
    env.step(labels.index(("check_metrics", auth, "")))
    assert re.search(
        r"Step 1 of 15.*! auth-service.*% errors.*> check_metrics auth-service", env.render(), re.S
    )
    assert "bad_deployment" not in env.render()
    env.step(labels.index(("declare_rca", auth, "")))
    assert "Cause: bad_deployment in auth-service" in env.render()
    with pytest.raises(InputError, match="vectorization_mode='sync'"):
        gymnasium.make_vec(ARRAY, 2, render_mode="ansi")


def test_an_observation_holds_only_what_has_been_looked_at():
    env = gymnasium.make(ARRAY, task_id="task_cpu_spike").unwrapped
    seen, info = env.reset(seed=0)
    names, auth = env.feature_names["services"], info["services"].index("auth-service")
    assert {names[place].partition("_")[0] for place in np.flatnonzero(seen["services"].any(axis=0))} == {
        "kind",
        "alerting",
    }
    assert not seen["calls"][..., 1:].any()
    after = env.step(env.action_labels.index(("check_metrics", auth, "")))[0]
    assert np.flatnonzero((after["services"] != seen["services"]).any(axis=1)).tolist() == [auth]
    assert after["services"][auth, names.index("cpu")] == pytest.approx(0.99)


def test_the_mask_is_the_same_whatever_the_cause():
    envs = gymnasium.make_vec(ARRAY, 64, task_id="easy", num_incidents=64)
    assert len(np.unique(envs.reset(seed=0)[1]["action_mask"], axis=0)) == 1


@pytest.mark.parametrize("action", [-1, 10**30, "restart", None, 2.5])
def test_a_bad_action_costs_a_step(action):
    env = gymnasium.make(ARRAY, task_id="easy", max_steps=1).unwrapped
    env.reset(seed=0)
    seen, _, terminated, truncated, _ = env.step(action)
    assert (terminated, truncated, seen["episode"][env.feature_names["episode"].index("invalid")]) == (
        False,
        True,
        1,
    )
    with pytest.raises(EpisodeOver):
        env.step(0)


def play(envs, seeds, steps=60):
    """Each lane's actions follow from what that lane shows."""
    _, info = envs.reset(seed=seeds)
    history = []
    for step in range(steps):
        actions = [
            np.flatnonzero(mask)[(seed * 7 + step * 13) % mask.sum()]
            for mask, seed in zip(info["action_mask"], info["seed"], strict=True)
        ]
        seen, rewards, terminated, _, info = envs.step(np.array(actions))
        history.append(np.stack([rewards, terminated, info["seed"], seen["services"].sum(axis=(1, 2))]))
    return np.array(history)


def test_a_lane_depends_neither_on_its_neighbours_nor_on_the_threads():
    arguments = {"task_id": "medium", "num_incidents": 16, "reward": "shaped"}
    many = play(gymnasium.make_vec(ARRAY, 300, threads=2, **arguments), list(range(300)))
    few = play(gymnasium.make_vec(ARRAY, 2, **arguments), [299, 5])
    assert np.array_equal(many[..., [299, 5]], few)
    assert len(np.unique(few[:, 2])) > 5


def test_a_lane_resets_on_the_step_after_its_end():
    envs = gymnasium.make_vec(ARRAY, 1, task_id="easy", num_incidents=1)
    first, _ = envs.reset(seed=0)
    declare = np.array([envs.action_labels.index(("declare_rca", "none", ""))])
    assert envs.step(declare)[2].all()
    again, rewards, terminated, _, info = envs.step(declare)
    assert (rewards.any(), terminated.any(), "result" in info) == (False, False, False)
    assert all(np.array_equal(first[part], again[part]) for part in first)


def test_a_lane_can_reset_in_the_step_that_ends_it():
    arguments = {"task_id": "easy", "num_incidents": 16}
    later = gymnasium.make_vec(ARRAY, 2, **arguments)
    at_once = gymnasium.make_vec(
        ARRAY, 2, autoreset_mode=gymnasium.vector.AutoresetMode.SAME_STEP, **arguments
    )
    look, declare = map(later.action_labels.index, [("check_metrics", 1, ""), ("declare_rca", "none", "")])
    for envs in (later, at_once):
        envs.reset(seed=0)
        envs.step(np.array([look, look]))
    last, *_, ending = later.step(np.array([look, declare]))
    first, *_, beginning = later.step(np.array([look, look]))
    seen, _, terminated, _, info = at_once.step(np.array([look, declare]))
    assert terminated.tolist() == info["_final_obs"].tolist() == [False, True]
    assert all(np.array_equal(info["final_obs"][1][part], last[part][1]) for part in last)
    assert all(np.array_equal(seen[part][1], first[part][1]) for part in first)
    assert np.array_equal(info["final_info"]["result"]["score"], ending["result"]["score"])
    assert info["seed"][1] == beginning["seed"][1] != ending["seed"][1]


def test_resetting_by_mask_plays_what_autoreset_plays():
    arguments = {"task_id": "easy", "num_incidents": 16}
    automatic = gymnasium.make_vec(ARRAY, 2, autoreset_mode="SameStep", **arguments)
    manual = gymnasium.make_vec(ARRAY, 2, autoreset_mode="Disabled", **arguments)
    labels = [("check_metrics", 1, ""), ("declare_rca", "none", "")]
    actions = np.array([manual.action_labels.index(label) for label in labels])
    automatic.reset(seed=0)
    manual.reset(seed=0)
    for _ in range(3):
        expected, *_, expected_info = automatic.step(actions)
        ended = manual.step(actions)[2]
        with pytest.raises(gymnasium.error.ResetNeeded, match="lane 1 has ended"):
            manual.step(actions)
        seen, info = manual.reset(options={"reset_mask": ended})
        assert all(np.array_equal(seen[part], expected[part]) for part in seen)
        assert np.array_equal(info["seed"], expected_info["seed"])


def test_a_lane_that_a_reset_leaves_out_keeps_its_seed_and_its_end():
    envs = gymnasium.make_vec(ARRAY, 2, task_id="easy", num_incidents=16)
    with pytest.raises(gymnasium.error.ResetNeeded, match="every lane"):
        envs.reset(options={"reset_mask": [True, False]})
    assert envs.reset(seed=[1, None])[1]["seed"][0] == 1
    envs.reset(seed=[1, 2])
    declare = np.full(2, envs.action_labels.index(("declare_rca", "none", "")))
    envs.step(declare)
    assert envs.reset(seed=7, options={"reset_mask": np.array([True, False])})[1]["seed"].tolist() == [7, 2]
    assert envs.step(declare)[2].tolist() == [True, False]
    with pytest.raises(InputError, match="2 booleans"):
        envs.reset(options={"reset_mask": [1, 0]})


@pytest.mark.parametrize("snapshot", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_snapshot_goes_on_as_the_original_does(snapshot):
    env = gymnasium.make(ARRAY, task_id="medium", reward="shaped")
    looks = [n for n, label in enumerate(env.unwrapped.action_labels) if label[0] == "check_metrics"][:6]
    env.reset(seed=3)
    env.step(looks[0])
    twin = snapshot(env)
    ours, theirs = ([each.step(look)[0]["services"] for look in looks[1:]] for each in (env, twin))
    assert np.array_equal(ours, theirs)


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ({"num_incidents": 0}, "num_incidents"),
        ({"task_id": "eazy"}, "easy"),
        ({"autoreset_mode": "Never"}, "SameStep"),
    ],
)
def test_a_bad_argument_is_named(arguments, complaint):
    with pytest.raises(InputError, match=complaint):
        gymnasium.make_vec(ARRAY, 2, **arguments)
