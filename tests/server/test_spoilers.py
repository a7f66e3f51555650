"""What the server must not tell: any cause before the end, and a private test set's causes at all."""

import json

import pytest

from incident_env.catalog.loader import open_catalog
from incident_env.episode.arguments import Arguments
from incident_env.episode.episode import Episode
from incident_env.episode.records import Record

TASK_IDS = [task.id for task in open_catalog(None).tasks()]
ASSISTED = [task.id for task in open_catalog(None).tasks() if not task.raw]
SALT = "a-secret-of-the-operator"
ALIKE = {"reward": "outcome", "max_steps": 400}  # shaped rewards point at the cause by design


def asides(server, ws, session_id):
    """Everything that can be asked about a session without taking a step."""
    answers = [server.get(path, session_id) for path in ("/state", "/grade", "/record")]
    return [ws.ask("state"), *((a.status_code, a.text, a.headers["content-length"]) for a in answers)]


@pytest.mark.parametrize("task_id", ASSISTED)
def test_before_the_end_the_server_adds_nothing_to_what_the_agent_sees(server, task_id):
    episode = Episode(Arguments(task_id=task_id, **ALIKE), seed=11)
    ws, other = server.socket(), server.socket()
    reply = ws.ask("reset", {"task_id": task_id, "seed": 11, **ALIKE})["data"]
    session_id = reply.pop("session_id")
    other_id = other.ask("reset", ALIKE)["data"]["session_id"]

    def seen(transition):
        observation = {"message": transition.message, "data": transition.data, "alert": episode.alert}
        return {
            "observation": observation | {"step": episode.steps, "max_steps": 400},
            "reward": 0,
            "done": False,
        }

    assert reply == seen(episode.briefing)
    said = [reply]
    for action_type in episode.briefing.data["action_types"]:
        for target in episode.briefing.data["services"][:6] if action_type != "declare_rca" else []:
            action = {"action_type": action_type, "target": target}
            said.append(ws.ask("step", action)["data"])
            assert said[-1] == seen(episode.step(action))
            other.ask("step", "pass")

    # Another incident, in which nothing was found or fixed, gets the very same answers.
    assert asides(server, ws, session_id) == asides(server, other, other_id)
    assert not any(word in json.dumps(said) for word in (f'"{task_id}"', '"causes"', '"score"', '"seed"'))


def test_the_list_of_tasks_holds_no_answers(server):
    tasks = server.http.get("/tasks").json()["tasks"]
    assert [task["task_id"] for task in tasks] == TASK_IDS
    assert {key for task in tasks for key in task} == {"task_id", "difficulty", "max_steps"}


def test_the_salt_makes_the_test_split_and_is_never_told(start):
    server = start(salt=SALT)

    def served(split):
        session_id = server.reset(split=split, seed=5)
        server.solve(session_id)
        return server.get("/record", session_id)

    def briefing(**arguments):
        return Episode(Arguments(**arguments), seed=5).briefing.message

    test, train = served("test"), served("train")
    assert test.json()["briefing"] == briefing(split="test", salt=SALT) != briefing(split="test")
    assert train.json()["briefing"] == briefing(split="train")
    assert train.json()["result"]["causes"]
    told = test.text + train.text + str(server.metadata()) + server.settings.trajectories.read_text()
    assert SALT not in told


def test_only_a_server_with_no_salt_takes_a_clients(start, server):
    refused = start(salt=SALT).post("/reset", split="test", salt="mine")
    assert (refused.status_code, refused.json()["detail"]) == (422, "salt: this server keeps its own")
    assert server.solve(server.reset(split="test", salt="mine"))["observation"]["result"]["causes"]


def test_a_private_episode_keeps_its_causes_after_the_end(start):
    server = start(salt=SALT)
    for task_id in ASSISTED:
        session_id = server.reset(task_id=task_id, seed=0, split=" Test", reward="outcome")
        server.step(session_id, {"action_type": "check_metrics", "target": "auth-service"})
        last = server.step(session_id, {"action_type": "declare_rca", "target": "none"})
        assert "causes" not in last["observation"]["result"]
        assert server.get("/grade", session_id).json() == last["observation"]["result"]

        told = Record.model_validate(server.get("/record", session_id).json())
        kept = server.records()[-1]
        assert kept.result.causes
        assert kept.steps[0].judge_feedback
        assert (told.withheld, told.result.causes, told.health) == (True, [], {})
        assert not any(step.health or step.judge_score or step.judge_feedback for step in told.steps)
        assert [step.observation for step in told.steps] == [step.observation for step in kept.steps]


def test_a_private_test_set_cannot_be_narrowed_to_its_answers(start):
    server = start(salt=SALT)
    assert server.post("/reset", task_id="easy", split="test", faults=["deadlock"]).status_code == 422
    assert server.post("/reset", task_id="easy", split="train", faults=["deadlock"]).status_code == 200
