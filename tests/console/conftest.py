import pytest
from starlette.testclient import TestClient

from incident_env.episode.trajectories import append_record
from incident_env.server import ServerSettings
from incident_env.server.application import app_of
from incident_env.server.sessions.registry import Sessions


@pytest.fixture(scope="session")
def solved(record_actions, solution):
    return record_actions(solution, seed=7)


@pytest.fixture
def console(tmp_path, solved):
    """The application with one record, and a client of it. Nothing warms the simulator up."""

    def start(peer="127.0.0.1", **settings):
        path = tmp_path / "trajectories.jsonl"
        if not path.exists():
            append_record(path, solved)
        sessions = Sessions(ServerSettings(**{"trajectories": path, "loopback_only": True} | settings))
        client = TestClient(app_of(sessions), base_url="http://127.0.0.1", client=(peer, 50000))
        client.sessions = sessions
        return client

    return start
