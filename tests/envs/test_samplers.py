import copy
import json
import pickle
from collections import Counter
from pathlib import Path

import gymnasium
import pytest
from gymnasium.utils.env_checker import check_env

from incident_env import Curriculum, GRPOAdapter, InputError, SampledTasks, Stage, TaskMix
from incident_env.engine.tables import array
from incident_env.episode.trajectories import read_records
from incident_env.evaluation.replay import first_difference
from tests.fixtures.worlds import incidents_of

ID = "incident_env:IncidentResponse-v0"
STAGES = ["a", {"a": 1, "b": 3}, "c"]
CLASSIC = ["task_cpu_spike", "task_disk_full", "task_expert"]
GIVE_UP = {"action_type": "declare_rca", "target": "api-gateway"}


def report(curriculum, *successes):
    for success in successes:
        curriculum.report(curriculum.draw(0), success)
    return curriculum.stage


def test_a_mix_draws_in_proportion_whatever_the_order_and_spelling():
    mix, same = TaskMix({"a": 1, "b": 3, "never": 0}), TaskMix(["b", "b", "b", " A "])
    draws = [mix.draw(seed) for seed in range(2000)]
    assert draws == [same.draw(seed) for seed in range(2000)]
    counts = Counter(draw.task_id for draw in draws)
    assert counts.keys() == {"a", "b"} == set(mix.task_ids)
    assert counts["b"] / 2000 == pytest.approx(0.75, abs=0.03)


def test_a_stage_ends_when_a_full_window_reaches_the_threshold():
    curriculum = Curriculum(STAGES, threshold=0.75, window=4)
    assert curriculum.success_rate is None
    assert report(curriculum, True, True, False, False, True, True) == 0
    assert curriculum.success_rate == 0.5
    assert report(curriculum, True) == 1
    assert report(curriculum, True, True, True) == 1
    assert report(curriculum, *[True] * 20) == 2
    assert (curriculum.draw(0).task_id, curriculum.success_rate) == ("c", 1.0)


def test_episodes_still_under_way_from_an_earlier_stage_do_not_count():
    curriculum = Curriculum(STAGES, window=2)
    for draw in [curriculum.draw(seed) for seed in range(10)]:
        curriculum.report(draw, True)
    assert (curriculum.stage, curriculum.success_rate) == (1, None)


def test_a_checkpoint_of_format_1_is_written_and_resumed():
    stored = json.loads(Path(__file__).with_name("curriculum_format_1.json").read_text())
    first, resumed = Curriculum(STAGES, window=3), Curriculum([*STAGES[:2], "other"], window=3)
    report(first, True, True, True, False, True)
    assert json.loads(json.dumps(first.state_dict())) == stored
    resumed.load_state_dict(stored)
    assert [resumed.draw(seed) for seed in range(20)] == [first.draw(seed) for seed in range(20)]
    assert [report(resumed, True), report(resumed, True)] == [1, 2]


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"format": 3, "reached": None}, "upgrade incident-env"),
        ({"reached": ["a", "b"]}, "another curriculum, whose stage 1"),
        ({"reached": [*STAGES, "d"]}, "another curriculum, whose stage 3"),
        ({"recent": "many"}, "recent"),
    ],
)
def test_a_bad_checkpoint_is_refused_and_changes_nothing(change, complaint):
    curriculum = Curriculum(STAGES)
    report(curriculum, True)
    before = curriculum.state_dict()
    with pytest.raises(InputError, match=complaint):
        curriculum.load_state_dict(before | change)
    assert curriculum.state_dict() == before


@pytest.mark.parametrize(
    ("make", "complaint"),
    [
        (lambda: TaskMix({}), "weights: needs a task"),
        (lambda: TaskMix({"a": 0}), "weights: needs a task"),
        (lambda: TaskMix({"a": -1}), "weights.a"),
        (lambda: TaskMix({"a": float("nan")}), "weights.a"),
        (lambda: TaskMix("a").draw(-1), "seed"),
        (lambda: Curriculum([]), "stages"),
        (lambda: Stage("easy", fault="deadlock"), "did you mean 'faults'"),
        (lambda: Stage("easy", noise=2), "noise"),
        (lambda: SampledTasks(gymnasium.make(ID), Stage("easy", faults="dedlock")), "'deadlock'"),
        (lambda: gymnasium.make(ID, task_id="medium", split="test", noise=0), "noise is for training"),
        (lambda: gymnasium.make(ID, noise=0), "narrow a generated task"),
        (lambda: Curriculum("easy"), "stages"),
        (lambda: Curriculum(STAGES, threshold=70), "threshold"),
        (lambda: Curriculum(STAGES, window=0), "window"),
        (lambda: SampledTasks(gymnasium.make(ID), Curriculum(["easy", "medum"])), "did you mean 'medium'"),
        (lambda: SampledTasks(gymnasium.make(ID), "easy").reset(options={"task_id": "easy"}), "no task_id"),
    ],
)
def test_bad_input_names_its_cause(make, complaint):
    with pytest.raises(InputError, match=complaint):
        make()


def test_the_wrapper_plays_what_is_drawn_and_reports_how_it_went(solution):
    curriculum = Curriculum(CLASSIC, threshold=1, window=2)
    env = SampledTasks(gymnasium.make(ID), curriculum)
    stages = []
    for actions in (solution, [GIVE_UP], solution, solution):
        env.reset()
        for action in actions:
            env.step(action)
        stages.append(curriculum.stage)
    assert stages == [0, 0, 0, 1]
    assert env.reset(seed=5) == gymnasium.make(ID, task_id=CLASSIC[1]).reset(seed=5)


@pytest.mark.filterwarnings("ignore:.*different from the unwrapped")
def test_the_wrapper_passes_gymnasiums_checker():
    env = SampledTasks(gymnasium.make(ID), CLASSIC)
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(GIVE_UP)
    check_env(env)


def test_copies_of_a_wrapper_follow_their_own_seeds():
    def starts(env, seed=None):
        return [env.reset(seed=seed)[0], *(env.reset()[0] for _ in range(4))]

    env = SampledTasks(gymnasium.make(ID), CLASSIC)
    assert not set(starts(copy.deepcopy(env), 1)) & set(starts(env, 2))
    assert starts(pickle.loads(pickle.dumps(env))) == starts(env)


def causes_of(env):
    return env.step({"action_type": "give_up"})[4]["result"]["causes"]


def test_a_stage_sets_its_faults_and_noise_for_as_long_as_it_lasts():
    narrow = {"faults": ["memory_leak"], "noise": 0, "max_steps": 7}
    curriculum = Curriculum([Stage("medium", **narrow), "medium"], window=1)
    env, adapter = SampledTasks(gymnasium.make(ID), curriculum), GRPOAdapter(curriculum)
    for arguments in (narrow, {}):
        expected = gymnasium.make(ID, task_id="medium", **arguments).reset(seed=3)
        assert env.reset(seed=3) == expected
        assert (causes_of(env)[0]["fault_type"] == "memory_leak") == bool(arguments)
        assert adapter.environment_factory["medium"]().reset(**next(adapter.rows(1, 3))) == expected[0]
        report(curriculum, True)


def test_without_noise_nothing_is_broken_but_the_cause(tmp_path):
    def broken(noise):
        incidents = incidents_of("medium", 6, noise=noise, faults=("memory_leak",))
        return [len(set(array(each.simulation.world.faults)["service"])) for each in incidents]

    assert broken(0) == [1] * 6
    assert min(broken(1)) > 1
    env = gymnasium.make(ID, task_id="medium", noise=0.5, record=tmp_path / "quiet.jsonl")
    env.reset(seed=0)
    causes_of(env)
    (record,) = read_records(tmp_path / "quiet.jsonl")
    assert (record.arguments["noise"], first_difference(record)) == (0.5, None)


def test_a_checkpoint_of_format_2_holds_the_stages_settings():
    stored = json.loads(Path(__file__).with_name("curriculum_format_2.json").read_text())
    first, resumed = (Curriculum([Stage("a", faults="Memory_Leak", noise=0), "a"], window=1) for _ in "12")
    report(first, True, True)
    assert json.loads(json.dumps(first.state_dict())) == stored
    resumed.load_state_dict(stored)
    assert resumed.stage == 1
    with pytest.raises(InputError, match="whose stage 0 sets"):
        Curriculum(["a", "a"]).load_state_dict(stored)
