import pytest

from incident_env import Observation
from incident_env.catalog.loader import open_catalog
from incident_env.episode.arguments import Arguments
from incident_env.episode.episode import Episode
from incident_env.evaluation.agents import find_agent
from incident_env.server.witnessed import WitnessedEpisode


@pytest.mark.parametrize("agent_name", ["runbook", "random"])
def test_its_record_is_the_one_that_a_replay_makes(agent_name):
    for task in open_catalog().tasks():
        episode = WitnessedEpisode(Arguments(task_id=task.id, split="test"), seed=3)
        agent, seen = find_agent(agent_name).make(), episode.briefing
        episode.step("not an action")
        while not episode.done:
            seen = episode.step(agent.act(Observation(seen.message, seen.data)))
        kept, replayed = episode.record("a"), Episode.record(episode, "a")
        assert (kept, kept.model_fields_set) == (replayed, replayed.model_fields_set)
