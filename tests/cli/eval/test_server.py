import socket
import threading

import httpx
import pytest

from incident_env.server import ServerSettings, create_app
from incident_env.server.listening import listen, server_for, url_of

TASK = "eval --task task_cpu_spike --json"


@pytest.fixture
def serve(tmp_path):
    running = []

    def start(**settings):
        listener = listen("127.0.0.1", 0)
        server = server_for(create_app(ServerSettings(trajectories=tmp_path / "server.jsonl", **settings)))
        thread = threading.Thread(target=server.run, args=([listener],))
        running.append((server, thread))
        url = url_of(listener)
        thread.start()
        return url

    yield start
    for server, thread in running:
        server.should_exit = True
        thread.join()


def by_job(records):
    return sorted(records, key=lambda record: (record["task_id"], record["seed"]))


def test_runbook_leaves_the_same_records_over_http(cli, serve, recorded):
    url = serve()
    here = cli("eval --suite classic --json --out here").json
    there = cli(f"eval --suite classic --json --out there --url {url} --concurrency 4").json
    assert there == here | {"trajectories": "there/trajectories.jsonl"}
    assert there["mean_score"] >= 0.90
    assert by_job(recorded("there")) == by_job(recorded("here"))
    assert httpx.get(f"{url}/metadata", trust_env=False).json()["sessions"] == {"playing": 0, "finished": 0}


@pytest.mark.integration
def test_so_does_an_agent_that_returns_anything_at_all(cli, serve, agent, recorded):
    name = agent("""
        if not hasattr(self, "junk"):
            self.junk = [None, 5, [1], "", "\\ud800", "[" * 5_000_000, b"?", object(), {"action": {1}}]
        if self.junk:
            return self.junk.pop()
    """)
    line = f"{TASK} --agent {name} --episodes 1 --max-steps 20 --split test --salt pepper"
    assert cli(f"{line} --out here").json["format_errors"] == 8
    cli(f"{line} --out there --url {serve()}")
    assert recorded("there") == recorded("here")


def test_the_token(cli, serve, monkeypatch):
    line = f"{TASK} --episodes 1 --url {serve(token='sesame')}"
    assert cli(line).refused("needs a token")
    assert cli(line, "--token", "barley").refused("refused the token")
    assert cli(line, "--token", "ses\name").refused("line break")
    monkeypatch.setenv("INCIDENT_ENV_TOKEN", "sesame")
    assert cli(line).code == 0


def test_a_full_server_is_waited_for(cli, serve):
    assert cli(f"{TASK} --episodes 3 --concurrency 2 --url {serve(max_sessions=1)}").json["episodes"] == 3


def test_a_servers_private_test_set_is_another_run(cli, serve, recorded):
    line = f"{TASK} --episodes 1 --split test"
    assert cli(line).json["run_id"] != cli(f"{line} --url {serve(salt='pepper')}").json["run_id"]
    assert len(recorded()) == 2


def test_withheld_causes_are_not_taken_for_false_alarms(cli, serve):
    line = f"eval --task task_cpu_spike --episodes 2 --split test --url {serve(salt='pepper')}"
    report = cli(f"{line} --json").json
    assert (report["episodes"], report["mechanisms"], report["withheld"]) == (2, {}, 2)
    assert "the server withholds: 2." in cli(f"{line} --by mechanism").out


def test_a_server_of_another_world_is_refused(cli, serve, monkeypatch):
    monkeypatch.setattr("incident_env.server.routes.about.WORLD_VERSION", 0)
    assert cli(f"{TASK} --url {serve()}").refused("has world_version 0")


def test_a_wrong_address(cli, serve):
    assert cli(f"{TASK} --url {serve()}/elsewhere").refused("status 404")
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        assert cli(f"{TASK} --url http://127.0.0.1:{unheard.getsockname()[1]}").refused("cannot reach")


def test_a_server_with_another_catalogue_is_refused(cli, serve, write_catalog):
    folder = write_catalog({"suites/mine.yaml": {"tasks": {"task_expert": 1}}})
    assert cli(f"{TASK} --episodes 1 --url {serve(catalog=folder)}").refused("another catalogue")


def test_a_private_test_record_replays_for_whoever_has_the_salt(cli, serve):
    cli(f"{TASK} --episodes 2 --split test --url {serve(salt='pepper')}")
    assert cli("replay sft_data/trajectories.jsonl --salt pepper").code == 0


@pytest.mark.integration
def test_a_raw_task_is_played_there_as_it_is_here(cli, serve, recorded):
    line = "eval --task kubernetes --agent random --episodes 1 --json"
    assert cli(f"{line} --url {serve()} --out there").code == cli(line).code == 0
    assert recorded("there") == recorded()
