"""No session waits for another's work. `benchmarks/isolation.py` measures how little."""

import json
import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import pytest

from incident_env.episode.episode import Episode
from tests.server.waiting import PATIENCE_S, wait_until

CHILD_PROCESSES = True  # for the `server` fixture

SHELL = {"interface": "shell", "max_steps": 30}
LIST_PODS = {"action_type": "shell", "command": "kubectl get pods -A"}
DECLARE = {"action_type": "declare_rca", "target": "none"}


@contextmanager
def held_up(method, monkeypatch):
    """The next call of an episode's method lasts until this ends. The event says that it has begun."""
    begun, released, original = threading.Event(), threading.Event(), getattr(Episode, method)

    def slowly(*arguments, **named):
        if not begun.is_set():
            begun.set()
            assert released.wait(PATIENCE_S)
        return original(*arguments, **named)

    monkeypatch.setattr(Episode, method, slowly)
    try:
        yield begun
    finally:
        released.set()


@pytest.mark.parametrize(
    ("method", "message"),
    [
        ("step", {"type": "step", "data": LIST_PODS}),
        ("record_fields", {"type": "step", "data": DECLARE}),
        ("__init__", {"type": "reset", "data": {"task_id": "easy"}}),
    ],
    ids=["a command", "a record", "a generated reset"],
)
def test_others_play_while_one_sessions_work_goes_on(start, monkeypatch, method, message):
    server = start()
    slow = server.socket()
    slow.ask("reset", SHELL)
    with held_up(method, monkeypatch) as begun:
        slow.connection.send(json.dumps(message))
        assert begun.wait(PATIENCE_S)
        assert server.http.get("/health").is_success
        session_id = server.reset(**SHELL)
        assert server.step(session_id, LIST_PODS)["observation"]["data"]["exit_status"] == 0
        assert server.solve(session_id)["observation"]["result"]["success"]
    assert slow.receive()["type"] == "observation"


def test_waiting_for_the_server_is_not_idleness(start, monkeypatch):
    server = start(idle_timeout_s=1)
    server.reset()
    slow = server.socket()
    slow.ask("reset", SHELL)
    with held_up("step", monkeypatch) as begun:
        slow.connection.send(json.dumps({"type": "step", "data": LIST_PODS}))
        assert begun.wait(PATIENCE_S)
        server.reset()
        wait_until(lambda: server.metadata()["sessions"]["playing"] == 1)
    assert slow.receive()["data"]["observation"]["step"] == 1
    assert slow.ask("state")["data"]["step_count"] == 1


def test_steps_that_are_sent_at_once_are_played_one_by_one_and_recorded_once(server):
    session_id = server.reset(interface="shell", max_steps=8, agent="all at once")
    with ThreadPoolExecutor(12) as pool:
        answers = list(
            pool.map(lambda _: server.post("/step", session_id=session_id, **LIST_PODS), range(12))
        )
    assert sorted(each.json()["observation"]["step"] for each in answers if each.is_success) == [*range(1, 9)]
    assert [each.status_code for each in answers].count(409) == 4
    assert [record.agent for record in server.records()].count("all at once") == 1


def episode_processes():
    children = (
        pid for path in Path("/proc/self/task").glob("*/children") for pid in path.read_text().split()
    )
    return {int(pid) for pid in children if "episodes.child" in Path(f"/proc/{pid}/cmdline").read_text()}


@pytest.mark.integration
@pytest.mark.skipif(not Path("/proc/self/task").exists(), reason="it finds processes through /proc")
def test_an_episode_process_that_dies_is_replaced_and_none_outlives_the_server(start, caplog):
    before = episode_processes()
    server = start(child_processes=True)
    classic, shell = server.reset(), server.reset(**SHELL)
    (child,) = episode_processes() - before
    os.kill(child, signal.SIGKILL)

    lost = server.post("/step", session_id=shell, action=LIST_PODS)
    assert (lost.status_code, server.get("/state", shell).status_code) == (410, 404)
    assert server.solve(classic)["observation"]["result"]["success"]
    wait_until(lambda: server.http.get("/health").is_success)
    assert "an episode process died (status -9)" in caplog.text
    assert server.step(server.reset(**SHELL), LIST_PODS)["observation"]["step"] == 1

    server.stop()
    assert episode_processes() == before
