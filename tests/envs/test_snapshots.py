import copy
import json
import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import gymnasium
import pytest

from incident_agents.random import RandomAgent
from incident_env import EpisodeOver, InputError, Observation
from incident_env.catalog.loader import open_catalog
from incident_env.episode import snapshots
from incident_env.episode.trajectories import read_records

ID = "incident_env:IncidentResponse-v0"
TASKS = [task.id for task in open_catalog(None).tasks() if task.recipe] + ["task_expert"]
SAMPLE = Path(__file__).with_name("snapshot_format_1.pickle")

each_way = pytest.mark.parametrize(
    "snapshot", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))], ids=["deepcopy", "pickle"]
)


def started(task_id, **arguments):
    """An environment after a format error and two more steps, and actions that take it to its end."""
    env = gymnasium.make(ID, task_id=task_id, reward="shaped", max_steps=12, **arguments)
    text, info = env.reset(seed=3)
    agent, briefing = RandomAgent(), Observation(text, info["data"])
    drawn = [agent.act(briefing) for _ in range(40)]
    actions = ["not JSON", *(action for action in drawn if action["action_type"] != "declare_rca")]
    for action in actions[:3]:
        env.step(action)
    return env, actions[3:12]


def played(env, actions):
    return [*map(env.step, actions), env.reset()]


@each_way
@pytest.mark.parametrize("task_id", TASKS)
def test_a_copy_goes_on_as_the_original_and_neither_moves_the_other(snapshot, task_id):
    untouched, actions = started(task_id)
    expected = played(untouched, actions)
    env, _ = started(task_id)
    early, detour, late = snapshot(env), snapshot(env), snapshot(env)
    assert played(early, actions) == expected
    assert played(detour, actions[::-1]) != expected
    assert played(env, actions) == expected
    assert played(late, actions) == expected


@pytest.mark.integration
def test_a_pickle_goes_on_in_another_process():
    env, actions = started("easy", salt="pepper")
    code = "import json, pickle, sys; env, actions = pickle.load(sys.stdin.buffer)"
    code += "; print(json.dumps([*map(env.step, actions), env.reset()]))"
    there = subprocess.check_output([sys.executable, "-c", code], input=pickle.dumps((env, actions)))
    assert json.loads(there) == json.loads(json.dumps(played(env, actions)))


@each_way
def test_each_copy_records_its_whole_episode_and_no_salt(snapshot, solution, tmp_path):
    env = gymnasium.make(ID, record=tmp_path / "tree.jsonl", salt="pepper")
    env.reset(seed=0)
    env.step(solution[0])
    twin = snapshot(env)
    played(twin, solution[-1:])
    played(env, solution[1:])
    records = read_records(tmp_path / "tree.jsonl")
    assert [[step.action for step in record.steps] for record in records] == [solution[::3], solution]
    assert "pepper" not in (tmp_path / "tree.jsonl").read_text()


@each_way
def test_before_the_start_and_after_the_end(snapshot, solution):
    env = gymnasium.make(ID)
    env.action_space.seed(1)
    twin = snapshot(env)
    assert twin.action_space.sample() == env.action_space.sample()
    assert twin.reset(seed=1) == env.reset(seed=1)
    env.step(solution[-1])
    with pytest.raises(EpisodeOver):
        snapshot(env).step(solution[0])


@pytest.mark.parametrize(
    ("name", "complaint"), [("WORLD_VERSION", "cannot be restored in 0"), ("FORMAT", "upgrade incident-env")]
)
def test_a_pickle_of_another_version_is_refused(monkeypatch, name, complaint):
    stored = pickle.dumps(started("easy")[0])
    monkeypatch.setattr(snapshots, name, 0)
    with pytest.raises(InputError, match=complaint):
        pickle.loads(stored)


def test_a_pickle_is_refused_where_its_task_is_another(tmp_path, monkeypatch):
    for name in ("task_cpu_spike", "task_disk_full"):
        (tmp_path / name / "tasks").mkdir(parents=True)
        shutil.copy(open_catalog(None).files()["task"][name], tmp_path / name / "tasks/mine.yaml")
    monkeypatch.chdir(tmp_path / "task_cpu_spike")
    stored = pickle.dumps(started("mine", catalog=".")[0])
    pickle.loads(stored)
    monkeypatch.chdir(tmp_path / "task_disk_full")
    with pytest.raises(InputError, match="catalogue files were edited"):
        pickle.loads(stored)


def test_a_stored_pickle_of_format_1_is_still_read(monkeypatch, solution):
    """It is task_cpu_spike, seed 0, after a format error and one look."""
    monkeypatch.setattr(snapshots, "WORLD_VERSION", 0)
    monkeypatch.setattr(snapshots, "_crc", lambda briefing: 0)
    env = gymnasium.make(ID)
    env.reset(seed=0)
    env.step("not JSON")
    env.step(solution[0])
    assert played(pickle.loads(SAMPLE.read_bytes()), solution[1:]) == played(env, solution[1:])
