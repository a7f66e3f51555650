"""`incident-env serve`."""

import os
import re
import signal
import subprocess
import sys
from types import SimpleNamespace

import httpx
import pytest

from incident_env.cli import main
from incident_env.episode.trajectories import read_records
from incident_env.server import listening
from incident_env.server.listening import is_exposed, listen


def test_it_serves_on_loopback_records_unasked_and_stops_cleanly(tmp_path, solution):
    command = [sys.executable, "-m", "incident_env", "serve", "--port=0", "--salt=pepper", "--max-sessions=3"]
    environment = os.environ | {"INCIDENT_ENV_TOKEN": "s3cret"}
    with subprocess.Popen(command, cwd=tmp_path, env=environment, stderr=subprocess.PIPE, text=True) as serve:
        try:
            url = re.match(r"Serving on (http://127\.0\.0\.1:\d+) ", serve.stderr.readline())[1]
            with httpx.Client(base_url=url, timeout=300, trust_env=False) as http:
                assert http.post("/reset").status_code == 401
                http.headers["Authorization"] = "Bearer s3cret"
                assert http.get("/metadata").json()["limits"]["max_sessions"] == 3
                session = {"session_id": http.post("/reset", json={"split": "test"}).json()["session_id"]}
                for action in solution:
                    http.post("/step", json=session | action)
                assert "causes" not in http.get("/grade", params=session).raise_for_status().json()
        finally:
            serve.send_signal(signal.SIGINT)
        log = serve.stderr.read()

    assert serve.returncode == 0
    assert not any(word in log for word in ("Traceback", "s3cret", "pepper", session["session_id"]))
    assert [record.final_score for record in read_records(tmp_path / "sft_data/trajectories.jsonl")] == [1.0]


@pytest.mark.parametrize(
    ("flag", "said"),
    [
        ("--token=", "token"),
        ("--token=two words", "token"),
        ("--salt=", "salt"),
        ("--catalog=missing", "missing"),
        ("--max-sessions=0", "max_sessions"),
        ("--idle-timeout-s=nan", "idle_timeout_s"),
        ("--workers=0", "--workers"),
        ("--port=70000", "--port"),
        ("--host=127.0.0.1", "already in use"),
    ],
)
def test_a_bad_flag_or_a_taken_port_is_one_line(flag, said, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    with listen("127.0.0.1", 0) as taken:
        assert main(["serve", f"--port={taken.getsockname()[1]}", flag]) != 0
    [line] = capsys.readouterr().err.splitlines()
    assert said in line
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("address", "token", "exposed"),
    [
        ("127.0.0.1", None, False),
        ("::1", None, False),
        ("0.0.0.0", None, True),
        ("::", None, True),
        ("192.0.2.1", None, True),
        ("0.0.0.0", "s3cret", False),
    ],
)
def test_a_server_is_exposed_off_loopback_with_no_token(address, token, exposed):
    assert is_exposed(address, token) is exposed


def test_exposure_and_a_folder_that_takes_no_records_are_warnings(tmp_path, monkeypatch, capsys):
    ran = []
    monkeypatch.setattr(listening, "is_exposed", lambda *_: True)  # so that no test leaves loopback
    monkeypatch.setattr(listening, "server_for", lambda *_: SimpleNamespace(run=ran.append))
    (tmp_path / "file").touch()

    assert main(["serve", "--port=0", f"--out={tmp_path / 'file'}"]) == 0
    exposed, unrecorded, _ = capsys.readouterr().err.splitlines()
    assert "set --token" in exposed
    assert "NOT be recorded" in unrecorded
    assert ran
