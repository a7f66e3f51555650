import json
import threading

from incident_env.server import warmup


def test_the_server_answers_while_a_reset_waits_for_the_compiler(start, monkeypatch):
    compiled = threading.Event()
    monkeypatch.setattr(warmup, "warm_up", compiled.wait)
    server = start()
    socket = server.socket()
    try:
        socket.connection.send(json.dumps({"type": "reset"}))
        assert server.http.get("/health").json() == {"status": "healthy"}
        assert server.http.get("/tasks").is_success
        assert not server.metadata()["compiled"]
        assert server.metadata()["sessions"]["playing"] == 0
    finally:
        compiled.set()
    assert socket.receive()["type"] == "observation"
    assert server.metadata()["compiled"]


def test_the_rehearsal_plays_a_whole_episode_and_records_none(start, caplog):
    server = start()
    server.reset()
    assert not caplog.records
    assert not server.settings.trajectories.exists()
