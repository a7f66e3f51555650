import json
import re

import pytest
from fastapi.testclient import TestClient

from incident_env.episode.arguments import Arguments
from incident_env.episode.episode import Episode
from incident_env.episode.records import Record
from incident_env.server import ServerSettings, create_app

SPELLINGS = {
    "nested": lambda action: {"action": action},
    "flat": lambda action: action,
    "text": lambda action: {"action": json.dumps(action)},
    "after reasoning": lambda action: {"action": f"<think>Hm.</think>\n{json.dumps(action)}"},
    "fenced": lambda action: {"action": f"```json\n{json.dumps(action)}\n```"},
    "flat with a key named action": lambda action: action | {"action": "look around"},
}


@pytest.mark.parametrize("spell", SPELLINGS.values(), ids=SPELLINGS)
def test_the_worked_example_scores_in_full(server, solution, spell):
    session_id = server.reset(task_id="task_cpu_spike", seed=7)
    replies = [server.post("/step", session_id=session_id, **spell(action)).json() for action in solution]

    assert [reply["reward"] for reply in replies] == pytest.approx([0.08, 0.10, 0.30, 0.85])
    assert [reply["done"] for reply in replies] == [False, False, False, True]
    grade = server.get("/grade", session_id).json()
    assert grade == replies[-1]["observation"]["result"]
    assert grade["score"] == 1.0
    assert grade["causes"] == [{"service": "auth-service", "fault_type": "cpu_spike"}]


def test_the_record_is_the_one_made_in_process(server, solution):
    episode = Episode(Arguments(reward="outcome", max_steps=30), seed=2**64 - 1)
    for action in solution:
        episode.step(action)
    session_id = server.reset(seed=2**64 - 1, reward="outcome", max_steps=30, agent="Zoë's agent")
    server.solve(session_id)

    assert Record.model_validate(server.get("/record", session_id).json()) == episode.record("Zoë's agent")


def test_running_out_of_steps_ends_the_episode(server, solution):
    reply = server.step(server.reset(max_steps=1), solution[0])
    assert reply["done"]
    assert reply["observation"]["result"]["score"] == 0


def test_a_reset_needs_no_body_and_takes_null_for_a_default(server):
    assert server.http.post("/reset").json()["observation"]["step"] == 0
    assert server.post("/reset", task_id=None, seed=None, catalog=None, record=True).status_code == 200


def test_a_step_takes_its_session_from_the_query_too(server, solution):
    reply = server.http.post("/step", params={"session_id": server.reset()}, json=solution[0])
    assert reply.json()["observation"]["step"] == 1


def test_sessions_that_share_an_episode_id_share_nothing_else(server, solution):
    first, second = (server.reset(episode_id="same", seed=1) for _ in range(2))
    server.step(first, solution[0])

    assert re.fullmatch("[0-9a-f]{32}", first)
    states = [server.get("/state", session_id).json() for session_id in (first, second)]
    assert [(state["episode_id"], state["step_count"]) for state in states] == [("same", 1), ("same", 0)]
    assert server.get("/state", "same").status_code == 404


def test_a_drawn_seed_is_told_at_the_end_and_gives_the_same_incident_again(server):
    first, second = (server.post("/reset").json() for _ in range(2))
    seeds = []
    for reply in (first, second):
        assert "seed" not in server.get("/state", reply["session_id"]).json()
        server.solve(reply["session_id"])
        seeds.append(server.get("/state", reply["session_id"]).json()["seed"])

    assert seeds[0] != seeds[1]
    assert str(seeds[0]) not in json.dumps(first)
    assert server.post("/reset", seed=seeds[0]).json()["observation"] == first["observation"]


@pytest.mark.parametrize("session_id", [None, "", 7, ["a"], {"a": 1}])
def test_a_step_with_no_session_is_told_what_to_send(server, solution, session_id):
    refused = server.post("/step", session_id=session_id, action=solution[0])
    assert refused.status_code == 400
    assert "`session_id` that POST /reset gives" in refused.json()["detail"]


@pytest.mark.parametrize("route", ["GET /state", "GET /grade", "GET /record", "DELETE /session"])
def test_every_route_refuses_a_missing_or_unknown_session(server, route):
    assert server.http.request(*route.split()).status_code == 400
    assert server.http.request(*route.split(), params={"session_id": "é\0"}).status_code == 404


def test_a_step_after_the_end_changes_nothing(server, solution):
    session_id = server.reset()
    result = server.solve(session_id)["observation"]["result"]
    refused = server.post("/step", session_id=session_id, action=solution[0])

    assert refused.status_code == 409
    assert "the episode is over" in refused.json()["detail"]
    assert server.get("/grade", session_id).json() == result
    assert server.get("/state", session_id).json()["step_count"] == 4


@pytest.mark.parametrize("finished", [False, True])
def test_a_deleted_session_is_gone(server, finished):
    session_id = server.reset()
    if finished:
        server.solve(session_id)
    assert server.http.delete("/session", params={"session_id": session_id}).status_code == 204
    assert server.get("/state", session_id).status_code == 404


def test_the_app_plays_where_nothing_announces_its_start(tmp_path, solution):
    client = TestClient(create_app(ServerSettings(trajectories=tmp_path / "t.jsonl")))
    session_id = client.post("/reset").json()["session_id"]
    replies = [client.post("/step", json={"session_id": session_id, **action}) for action in solution]
    assert replies[-1].json()["observation"]["result"]["score"] == 1.0
    assert (tmp_path / "t.jsonl").read_text().count("\n") == 1
