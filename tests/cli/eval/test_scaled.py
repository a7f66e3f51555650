"""`--ray` on a cluster of two nodes, and the cases of `--workers` that are too slow for a unit test."""

import importlib.util
import json
import os
import re
import signal
import socket
import subprocess
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace

import pytest

from incident_env.llm import client
from tests.cli.eval.test_knowledge import OWN_AGENT
from tests.fixtures.tools import require
from tests.integration import ray_cluster

pytestmark = pytest.mark.integration

TASK = "eval --task task_cpu_spike --json"
LOOK = {"action_type": "read_logs", "target": "auth-service"}
DECLARE = {"action_type": "declare_rca", "target": "auth-service"}

# Waits until both nodes play. Then the first worker to reach its tenth step is killed in mid-episode.
ON_BOTH_NODES = """
import neighbour
if "ray" in sys.modules:
    calls.append(1)
    assert os.path.dirname(__file__) != neighbour.FOLDER, "it was not sent to the node"
    nodes = pathlib.Path(neighbour.FOLDER, "nodes")
    (nodes / sys.modules["ray"].get_runtime_context().get_node_id()).touch()
    while len(list(nodes.iterdir())) < 2:
        time.sleep(0.01)
    if len(calls) == 10:
        try:
            os.remove(os.path.join(neighbour.FOLDER, "doomed"))
            os.kill(os.getpid(), 9)
        except FileNotFoundError:
            pass
"""


@pytest.fixture(scope="module")
def cluster():
    require(importlib.util.find_spec("ray"), "Ray")
    with tempfile.TemporaryDirectory() as folder:  # pytest's own is too deep for a Unix socket's name
        home = Path(folder)
        environment = os.environ | ray_cluster.environment(home)
        command = [sys.executable, ray_cluster.__file__]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        nodes_own = environment | {"OPENAI_API_KEY": "key-of-the-nodes", "ANTHROPIC_API_KEY": ""}
        with subprocess.Popen(command, cwd=home, env=nodes_own, **pipes) as nodes:
            address = nodes.stdout.readline().strip()
            assert re.fullmatch(r"127\.0\.0\.1:\d+", address)
            yield SimpleNamespace(address=address, environment=environment, home=home)
        assert (home / "outside").read_text() == ""


@pytest.fixture
def on_ray(cluster, spawn):
    return lambda line, **more: spawn(f"{line} --ray {cluster.address}", env=cluster.environment | more)


def by_job(records):
    return sorted(records, key=lambda record: (record["task_id"], record["seed"], record["trial"]))


def test_two_nodes_give_the_records_of_one_process_though_a_worker_is_killed(on_ray, cli, agent, recorded):
    Path("mine/suites").mkdir(parents=True)
    Path("mine/suites/mine.yaml").write_text("tasks: {task_cpu_spike: 50, easy: 50}\n")
    Path("neighbour.py").write_text(f"FOLDER = {str(Path.cwd())!r}\n")
    Path("nodes").mkdir()
    Path("doomed").touch()
    line = f"eval --suite mine --catalog mine --trials 2 --agent {agent(ON_BOTH_NODES)} --json"
    alone = cli(f"{line} --out a").json

    out, err = on_ray(f"{line} --out b").communicate(timeout=300)
    assert json.loads(out) == alone | {"trajectories": "b/trajectories.jsonl", "workers_lost": 1}, err
    assert by_job(recorded("b")) == by_job(recorded("a"))
    assert (len(recorded("b")), len(list(Path("nodes").iterdir()))) == (200, 2)


def test_nested_shells_give_the_same_records_in_workers_and_on_ray(on_ray, cli, agent, recorded):
    command = (
        "N=$(kubectl get pods -A | awk '/auth-service/ {print $1; exit}'); "
        "echo $RANDOM | kubectl -n $N exec -i deploy/auth-service -- sudo sed s/^/piped-$((6*7))-/"
    )
    body = f"if first: self.plan[0] = {{'action_type': 'shell', 'command': {command!r}}}"
    line = f"{TASK} --episodes 4 --interface shell --agent {agent(body)}"
    cli(f"{line} --out a")
    cli(f"{line} --out b --workers 2")
    on_ray(f"{line} --out c").communicate(timeout=300)
    assert ["piped-42-" in json.dumps(record) for record in recorded("a")] == [True] * 4
    assert by_job(recorded("a")) == by_job(recorded("b")) == by_job(recorded("c"))


@pytest.mark.usefixtures("interruptible")
def test_a_model_on_ray_has_the_nodes_key_and_is_paid_for_at_ctrl_c(on_ray, cluster, provider, recorded):
    def interrupt(_):
        process.send_signal(signal.SIGINT)
        return provider.SILENCE

    provider.script(500, DECLARE, LOOK, LOOK, interrupt)
    line = f"{TASK} --model openai/scripted --api-base {provider.url} --attempts 1 --price 5000,50000"
    process = on_ray(f"{line} --workers 1 --concurrency 1 --rpm 6000", OPENAI_API_KEY="key-of-the-command")
    out, err = process.communicate(timeout=300)
    wanted = {"stopped": "interrupted", "episodes": 1, "provider_errors": 1, "spent_usd": 3}
    assert json.loads(out).items() >= wanted.items()
    assert (process.returncode, len(recorded())) == (130, 1)
    assert "Traceback" not in err
    assert {request.headers["authorization"] for request in provider.requests} == {"Bearer key-of-the-nodes"}
    logs = [path for path in cluster.home.rglob("logs/*") if path.is_file()]
    assert logs
    assert not any(b"key-of-the" in path.read_bytes() for path in logs)


@pytest.mark.usefixtures("cluster")
def test_a_bad_or_dead_address_is_one_line(cli):
    for address in ("local", "ray://127.0.0.1:10001", "127.0.0.1:port", ""):
        assert cli(f"{TASK} --ray={address}").refused("HOST:PORT")
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        assert cli(f"{TASK} --ray 127.0.0.1:{deaf.getsockname()[1]}").refused("cannot reach Ray")
    assert not Path("sft_data").exists()


def test_rpm_and_max_cost_hold_across_workers_and_the_judge(cli, provider, monkeypatch):
    waits = []
    monkeypatch.setattr(
        client._Turnstile, "wait", lambda _, gap_s: waits.append(gap_s)
    )  # only this process's
    verdict = {"verdicts": [{"step": 1, "feedback": "Rash.", "score": 0.125}]}
    provider.script(429, lambda request: verdict if request.body["model"] == "wise" else DECLARE)
    line = f"{TASK} --model openai/scripted --api-base {provider.url} --judge openai/wise --attempts 1"
    line += " --price 5000,50000 --price openai/wise=5000,50000"
    report = cli(f"{line} --workers 2 --rpm 20 --max-cost 13").json
    wanted = {"stopped": "max_cost", "episodes": 6, "spent_usd": 12, "provider_errors": 1, "unjudged": 0}
    assert report.items() >= wanted.items()
    assert waits == [3] * len(provider.requests) == [3] * 13


def test_workers_play_on_a_server(spawn, cli, recorded):
    url = re.match(
        r"Serving on (\S+)", spawn("serve --port 0 --token s3cret --out served").stderr.readline()
    )[1]
    assert (
        cli(f"{TASK} --url {url} --token s3cret --workers 2 --out b").code == cli(f"{TASK} --out a").code == 0
    )
    assert by_job(recorded("b")) == by_job(recorded("a"))
    assert len(recorded("served")) == 10


def test_a_death_is_noticed_though_the_agent_has_left_a_child_behind(cli, agent):
    name = agent("""
    if not os.path.exists("forked"):
        pathlib.Path("forked").touch()
        if os.fork() == 0:
            while not os.path.exists("over") and len(calls) < 1200:
                calls.append(time.sleep(0.1))
            pathlib.Path("left").touch()
        os._exit(3)
    """)
    ran = cli(f"{TASK} --agent {name} --workers 1")
    assert (ran.code, ran.json["workers_lost"], Path("left").exists()) == (0, 1, False)
    Path("over").touch()


def test_a_worker_does_not_outlive_a_command_that_is_killed(spawn, agent):
    name = agent("print('held', flush=True); time.sleep(600)")
    process = spawn(f"{TASK} --agent {name} --workers 1")
    assert "held\n" in process.stderr
    process.kill()
    process.communicate(timeout=60)  # which waits for everyone who holds its standard error


def test_knowledge_reaches_nodes_that_have_no_such_folder(on_ray):
    Path("k").mkdir()
    Path("k/skill__disks.md").write_text("---\ndescription: Use when full.\n---\nLook first.\n")
    Path("learner.py").write_text(OWN_AGENT)
    out, err = on_ray(f"{TASK} --episodes 2 --agent learner:Agent --knowledge k --workers 1").communicate()
    assert json.loads(out)["knowledge"]["skills_loaded"] == {"disks": 2}
    for text in (err, Path("k/notes.md").read_text()):
        assert re.findall(r"Fact \d", text) == ["Fact 0", "Fact 1"]


def test_a_raw_task_gives_the_records_of_one_process(on_ray, cli, recorded):
    line = "eval --task kubernetes --agent random --episodes 2 --json"
    on_ray(f"{line} --out there").communicate()
    cli(line)
    assert sorted(recorded("there"), key=lambda record: record["seed"]) == recorded()
