import json
import threading

from incident_env.server import warmup
from tests.server.waiting import wait_until


def health(server):
    answer = server.http.get("/health")
    return answer.status_code, answer.json()["status"]


def test_the_server_answers_while_a_reset_waits_for_the_compiler(start, monkeypatch):
    compiled = threading.Event()
    monkeypatch.setattr(warmup, "warm_up", compiled.wait)
    server = start()
    socket = server.socket()
    try:
        socket.connection.send(json.dumps({"type": "reset"}))
        assert health(server) == (503, "starting")
        assert server.http.get("/tasks").is_success
        assert not server.metadata()["compiled"]
        assert server.metadata()["sessions"]["playing"] == 0
    finally:
        compiled.set()
    assert socket.receive()["type"] == "observation"
    assert server.metadata()["compiled"]
    assert health(server) == (200, "healthy")


def test_a_simulator_that_fails_to_start_is_not_healthy(start, monkeypatch, caplog):
    monkeypatch.setattr(warmup, "warm_up", lambda: {}["the cause"])
    server = start()
    wait_until(lambda: health(server) == (503, "failed"))
    assert "the cause" in caplog.text


def test_the_rehearsal_plays_a_whole_episode_and_records_none(start, caplog):
    server = start()
    server.reset()
    assert not caplog.records
    assert not server.settings.trajectories.exists()
