import pytest

from incident_env import Observation
from incident_env.catalog.loader import open_catalog
from incident_env.episode.arguments import Arguments
from incident_env.episode.episode import Episode
from incident_env.episode.trajectories import line_of, line_of_fields
from incident_env.evaluation.agents import find_agent


@pytest.mark.parametrize("agent_name", ["runbook", "random", "idle"])
def test_its_record_is_the_one_that_a_replay_makes(agent_name):
    for task in (each for each in open_catalog().tasks() if not each.raw):
        episodes = [
            Episode(Arguments(task_id=task.id, split="test"), 3, witnessed=each) for each in (True, False)
        ]
        agent, seen, action = find_agent(agent_name).make(), episodes[0].briefing, "not an action"
        for episode in episodes:
            episode.step(action)
        while not episodes[0].done:
            action = agent.act(Observation(seen.message, seen.data))
            seen, _ = (episode.step(action) for episode in episodes)
        kept, replayed = (episode.record("a") for episode in episodes)
        assert (kept, kept.model_fields_set) == (replayed, replayed.model_fields_set)
        assert line_of_fields(episodes[0].record_fields("a")) == line_of(replayed)


@pytest.mark.parametrize("agent_name", ["a", "zo\u00eb", "half \ud800"])
def test_a_line_written_from_fields_is_the_records_own(agent_name):
    episode = Episode(Arguments(task_id="easy", interface="shell", max_steps=3), 2**64 - 1, witnessed=True)
    for command in ("kubectl get pods -A", "echo \x7f 1e16", "nonsense"):
        episode.step({"action_type": "shell", "command": command})
    assert line_of_fields(episode.record_fields(agent_name)) == line_of(episode.record(agent_name))
