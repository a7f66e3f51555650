"""A private test set cannot be rehearsed unseen."""

import json
import shutil
from pathlib import Path

import pytest

from incident_env.evaluation.statistics.recorded_runs import read_runs
from tests.server.waiting import wait_until

SALT = "a-secret-of-the-operator"
INCIDENT = {"task_id": "task_cpu_spike", "split": "test", "seed": 5}


@pytest.fixture
def private(start):
    return start(salt=SALT)


def attempts(server):
    return [record.attempt for record in server.records()]


def counted_scores(server):
    """By agent, as `compare` and the leaderboards have them."""
    runs = read_runs([server.settings.trajectories], lambda: None)
    return {run.agent: run.as_json()["mean_score"] for run in runs}


def test_exploring_one_of_two_sessions_is_recorded_and_counts(private, solution):
    kept, explored = private.reset(**INCIDENT), private.reset(**INCIDENT)
    private.step(explored, solution[0])
    private.delete(explored)
    assert private.solve(kept)["observation"]["result"]["score"] == 1

    given_up, solved = private.records()
    assert (given_up.steps[0].action, given_up.final_score) == (solution[0], 0)
    assert (given_up.attempt["abandoned"], given_up.attempt["number"]) == (True, 2)
    assert (solved.attempt["abandoned"], solved.attempt["number"], solved.attempt["others"]) == (False, 1, 1)
    assert counted_scores(private) == {"remote": 0}


def test_only_an_agents_first_attempt_counts(private):
    private.solve(private.reset(**INCIDENT, agent="good"))
    private.delete(private.reset(**INCIDENT, agent="good"))
    private.delete(private.reset(**INCIDENT, agent="peeks"))
    private.solve(private.reset(**INCIDENT, agent="peeks"))

    assert [(each["number"], each["repeat"]) for each in attempts(private)] == [
        (1, False),
        (2, True),
        (3, False),
        (4, True),
    ]
    assert counted_scores(private) == {"good": 1, "peeks": 0}


def test_other_arguments_make_no_new_incident(private):
    private.delete(private.reset(**INCIDENT, interface="shell", reward="outcome"))
    private.solve(private.reset(**INCIDENT | {"task_id": " Task_CPU_Spike"}))
    assert [each["repeat"] for each in attempts(private)] == [False, True]


LEAVINGS = {
    "hangs up": lambda server, socket: socket.connection.close_socket(),
    "resets": lambda server, socket: socket.ask("reset"),
    "outlasts the server": lambda server, socket: server.stop(),
}


@pytest.mark.parametrize("leave", LEAVINGS.values(), ids=LEAVINGS)
def test_however_a_client_leaves_its_attempt_is_recorded(private, leave):
    socket = private.socket()
    socket.ask("reset", INCIDENT)
    leave(private, socket)
    wait_until(lambda: private.settings.trajectories.exists() and private.records())
    assert [each["abandoned"] for each in attempts(private)] == [True]


def test_an_idle_attempt_is_recorded_though_no_request_follows(start):
    server = start(salt=SALT, idle_timeout_s=0.5)
    server.reset(**INCIDENT)
    wait_until(lambda: server.settings.trajectories.exists() and server.records())
    assert [each["abandoned"] for each in attempts(server)] == [True]


def test_attempts_are_counted_across_restarts_and_past_a_damaged_line(start):
    first = start(salt=SALT)
    first.delete(first.reset(**INCIDENT))
    first.stop()
    with Path(f"{first.settings.trajectories}.attempts").open("a") as log:
        log.write("damaged\n")
    second, other_salt = start(salt=SALT), start(salt="another")
    for server in (second, other_salt):
        server.solve(server.reset(**INCIDENT))
    assert [(each["number"], each["repeat"]) for each in attempts(second)[1:]] == [(2, True), (1, False)]


def test_a_stored_log_of_format_1_is_read(private):
    """Its attempt was opened by a server that was then killed, so it has no end."""
    log = Path(f"{private.settings.trajectories}.attempts")
    shutil.copy(Path(__file__).with_name("format-1.attempts"), log)
    private.solve(private.reset(**INCIDENT))
    stored, opened, ended = map(json.loads, log.read_text().splitlines())
    assert stored.keys() == opened.keys() == ended.keys()
    assert attempts(private)[0]["others"] == (stored["world_version"] == opened["world_version"])


def test_an_attempt_that_cannot_be_logged_is_not_shown(private, caplog):
    Path(f"{private.settings.trajectories}.attempts").mkdir()
    refused = private.post("/reset", **INCIDENT)
    assert (refused.status_code, private.metadata()["sessions"]["playing"]) == (503, 0)
    assert "NOT logged" in caplog.text
    assert private.post("/reset", split="train").is_success


def test_the_limit_on_steps_is_the_tasks(private):
    own = private.post("/reset", **INCIDENT).json()["observation"]["max_steps"]
    refused = private.post("/reset", **INCIDENT, max_steps=500)
    assert (refused.status_code, refused.json()["detail"][-len(str(own)) :]) == (422, str(own))
    assert private.post("/reset", **INCIDENT, max_steps=own).is_success
    assert private.post("/reset", split="train", max_steps=500).is_success


def test_the_train_split_may_be_left_without_a_trace(private):
    private.delete(private.reset(split="train"))
    assert not list(private.settings.trajectories.parent.iterdir())
