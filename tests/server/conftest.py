"""A real server on a loopback port, and real clients for it."""

import json
import threading
from contextlib import ExitStack

import httpx
import pytest
from websockets.sync.client import connect

from incident_env.episode.trajectories import read_records
from incident_env.server import ServerSettings, create_app
from incident_env.server.listening import listen, server_for, url_of
from tests.server.waiting import PATIENCE_S

SOLUTION = [
    {"action_type": action_type, "target": "auth-service"}
    for action_type in ("check_metrics", "read_logs", "restart_service", "declare_rca")
]


class Socket:
    def __init__(self, connection):
        self.connection = connection

    def receive(self):
        return json.loads(self.connection.recv(PATIENCE_S))

    def raw(self, frame):
        self.connection.send(frame)
        return self.receive()

    def ask(self, kind, data=None):
        return self.raw(json.dumps({"type": kind, "data": data}))


class Served:
    def __init__(self, settings, cleanup):
        self.settings = settings
        self._cleanup = cleanup
        listener = listen("127.0.0.1", 0)
        self.url = url_of(listener)
        self.port = listener.getsockname()[1]
        self.uvicorn = server_for(create_app(settings), settings.idle_timeout_s)
        self._thread = threading.Thread(target=self.uvicorn.run, args=([listener],))
        self._thread.start()
        cleanup.callback(self.stop)
        self.http = cleanup.enter_context(
            httpx.Client(base_url=self.url, timeout=PATIENCE_S, trust_env=False, verify=False)
        )

    def stop(self):
        self.uvicorn.should_exit = True
        self._thread.join()

    def socket(self, **options):
        url = self.url.replace("http", "ws") + "/ws"
        return Socket(self._cleanup.enter_context(connect(url, proxy=None, **options)))

    def post(self, path, **fields):
        return self.http.post(path, content=json.dumps(fields))  # httpx's own encoder refuses NaN

    def get(self, path, session_id):
        return self.http.get(path, params={"session_id": session_id})

    def delete(self, session_id):
        self.http.delete("/session", params={"session_id": session_id}).raise_for_status()

    def reset(self, **fields):
        return self.post("/reset", **fields).raise_for_status().json()["session_id"]

    def step(self, session_id, action):
        return self.post("/step", session_id=session_id, action=action).raise_for_status().json()

    def solve(self, session_id):
        """Play task_cpu_spike to a full score, and return the last reply."""
        return [self.step(session_id, action) for action in SOLUTION][-1]

    def metadata(self):
        return self.http.get("/metadata").json()

    def records(self):
        return list(read_records(self.settings.trajectories))


@pytest.fixture
def start(tmp_path):
    with ExitStack() as cleanup:
        # A child process takes seconds to start.
        defaults = {"trajectories": tmp_path / "trajectories.jsonl", "child_processes": False}
        yield lambda **settings: Served(ServerSettings(**defaults | settings), cleanup)


@pytest.fixture(scope="module")
def server(tmp_path_factory, request):
    """One server with the default limits, for the tests that touch only their own sessions."""
    settings = ServerSettings(
        trajectories=tmp_path_factory.mktemp("served") / "t.jsonl",
        child_processes=getattr(request.module, "CHILD_PROCESSES", False),
    )
    with ExitStack() as cleanup:
        yield Served(settings, cleanup)


@pytest.fixture
def solution():
    return [dict(action) for action in SOLUTION]
