import json
import subprocess
import sys
import threading

import pytest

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


PLAY_AFTER_WARMING_UP = """
import gc
from numba.core.dispatcher import Dispatcher
from incident_env.episode.arguments import Arguments
from incident_env.episode.episode import Episode
from incident_env.server.warmup import warm_up
from incident_env.world.packaging import packaging_of

def loaded():
    kernels = [each for each in gc.get_objects() if issubclass(type(each), Dispatcher)]
    return {(each.py_func.__name__, len(each.signatures)) for each in kernels if each.signatures}

warm_up()
ready = loaded()
for task_id in ("task_canary_poison", "hard", "expert", "kafka", "cicd", "postmortem"):
    episode = Episode(Arguments(task_id=task_id, interface="shell", max_steps=200), 1)
    briefing, kubectl = episode.briefing.data, f"kubectl -n {packaging_of(episode.scene.system).namespace}"
    for name in briefing["services"]:
        episode.step({"action_type": "check_metrics", "target": name})
    for name in briefing["services"][:3]:
        for action_type in sorted(set(briefing["action_types"]) - {"declare_rca", "shell"}):
            episode.step({"action_type": action_type, "target": name})
        episode.step({"action_type": "shell", "command": f"{kubectl} logs deploy/{name}; {kubectl} top pods"})
    episode.step({"action_type": "declare_rca", "target": "none"})
print(sorted(loaded() - ready))
"""


@pytest.mark.integration
def test_no_kernel_is_left_to_load_once_it_has_warmed_up():
    assert subprocess.check_output([sys.executable, "-c", PLAY_AFTER_WARMING_UP], text=True).strip() == "[]"
