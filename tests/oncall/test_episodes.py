"""The task as a user meets it: in Gymnasium, on a server, and in records."""

import json

import gymnasium
import pytest

from incident_env.episode.arguments import Arguments
from incident_env.episode.episode import Episode
from incident_env.episode.records import Record
from incident_env.evaluation.statistics.outcomes import GROUPINGS, Outcome
from incident_env.server.episodes.served import ServedEpisode

SMALL = {"task_id": "oncall", "topology": "sock-shop", "dials": "overlap=0,false_alarm=0,report=1,hint=1"}
GIVING_UP = {"action_type": "declare_rca", "target": "none"}


@pytest.fixture(scope="module")
def ended():
    episode = Episode(Arguments.parse(**SMALL), 0, witnessed=True)
    episode.step(GIVING_UP)
    return episode


def test_a_report_takes_the_place_of_the_alerts_and_a_hint_names_the_object(ended):
    briefing = ended.briefing
    assert (briefing.data["alerts"], briefing.data["max_steps"]) == ([], 100)
    assert briefing.data["report"] in briefing.message
    assert ended.result.causes[0].object in briefing.message


def test_a_record_keeps_the_reference_and_is_grouped_by_hardness(ended):
    record = Record.model_validate_json(ended.record("me").model_dump_json())
    assert record.result == ended.result
    assert any("Mend" in step.why for step in record.result.reference)
    assert "report" in GROUPINGS["hardness"].groups_of(Outcome.of(record))


def test_a_private_test_set_tells_neither_the_reference_nor_the_hardness(ended):
    _, grade, shown = ServedEpisode(ended, private=True).ending("me", None)
    told = set(grade) | set(json.loads(shown)["result"])
    assert "score" in told
    assert not told & {"reference", "hardness"}


def test_the_reference_solves_it_through_gymnasium(ended):
    env = gymnasium.make("incident_env:IncidentResponse-v0", **SMALL)
    env.reset(seed=0)
    for step in ended.result.reference:
        env.step({"action_type": "shell", "command": step.command})
    (cause,) = ended.result.causes
    _, reward, *_, info = env.step(
        {"action_type": "declare_rca", "target": cause.object, "field": cause.field}
    )
    assert reward >= 0.9
    assert json.loads(json.dumps(info))["result"]["reference"][0]["why"]
