"""Hundreds of sockets at once, on `serve --workers 2`."""

import asyncio
import json
import os
import re
import signal
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

import httpx
import pytest
from websockets.asyncio import client as asynchronous
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from incident_env import Observation
from incident_env.catalog.loader import open_catalog
from incident_env.episode.trajectories import read_records
from incident_env.evaluation.agents import find_agent

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="--workers needs Linux")

SESSIONS = 256
TOKEN = {"Authorization": "Bearer s3cret"}
OPTIONS = {"proxy": None, "additional_headers": TOKEN, "open_timeout": 300}


@pytest.fixture
def served(tmp_path):
    command = [sys.executable, "-m", "incident_env", "serve", "--port=0", "--workers=2", "--token=s3cret"]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as process:
        try:
            address = re.match(r"Serving on http://(\S+)", process.stderr.readline())[1]
            with httpx.Client(
                base_url=f"http://{address}", headers=TOKEN, timeout=300, trust_env=False
            ) as http:
                yield SimpleNamespace(process=process, http=http, url=f"ws://{address}/ws")
        finally:
            process.kill()
        assert "Traceback" not in process.stderr.read()  # which ends only when every worker has


async def play(socket, number, tasks, all_started):
    """Every answer but for the session's id. The agent acts on what it is told, so a mix-up would spread."""

    async def ask(kind, data):
        await socket.send(json.dumps({"type": kind, "data": data}))
        return json.loads(await socket.recv())["data"]

    answers = [await ask("reset", {"task_id": tasks[number % len(tasks)], "seed": number})]
    del answers[0]["session_id"]
    await all_started.wait()
    agent = find_agent("runbook").make()
    while not answers[-1]["done"]:
        seen = answers[-1]["observation"]
        answers.append(await ask("step", agent.act(Observation(seen["message"], seen["data"]))))
    return answers


@pytest.mark.integration
def test_256_sessions_at_once_get_what_each_gets_alone(served, tmp_path):
    tasks = [task.id for task in open_catalog().tasks() if not task.raw]

    async def on_a_socket(numbers, all_started):
        async with asynchronous.connect(served.url, **OPTIONS) as socket:
            return [await play(socket, number, tasks, all_started) for number in numbers]

    async def together_then_alone():
        all_started = asyncio.Barrier(SESSIONS)
        together = await asyncio.gather(*(on_a_socket([number], all_started) for number in range(SESSIONS)))
        return [answers for (answers,) in together], await on_a_socket(range(SESSIONS), asyncio.Barrier(1))

    together, alone = asyncio.run(together_then_alone())
    assert together == alone
    assert len({json.dumps(answers) for answers in alone}) == SESSIONS
    records = list(read_records(tmp_path / "sft_data/trajectories.jsonl"))
    assert sorted(records[:SESSIONS], key=lambda record: record.seed) == records[SESSIONS:]
    assert served.http.get("/metadata").json()["sessions"] == {"playing": 0, "finished": 2 * SESSIONS}


@pytest.mark.integration
def test_real_clients_reach_another_workers_session(served):
    with connect(served.url, **OPTIONS) as socket:
        socket.send('{"type": "reset", "data": {"interface": "shell"}}')
        reply = json.loads(socket.recv(300))["data"]
        paths, tokenless = reply["metadata"], {"Authorization": "", "Kubectl-Session": "one command"}
        assert reply["session_id"].startswith("1-")
        for kind in ("pods", "events"):
            listed = served.http.get(f"{paths['kubernetes_path']}/api/v1/{kind}", headers=tokenless)
            assert listed.json()["kind"] == f"{kind[:-1].title()}List"
        query = served.http.post(
            f"{paths['prometheus_path']}/api/v1/query", data={"query": "up"}, headers=tokenless
        )
        assert query.json()["data"]["result"]
        call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "get_briefing"}}
        assert (
            served.http.post(paths["mcp_path"], json=call).json()["result"]["structuredContent"]["step"] == 2
        )
        pods = f"{paths['kubernetes_path']}/api/v1/namespaces/shop/pods"
        with served.http.stream("GET", f"{pods}?watch=true") as watch:
            pod = json.loads(next(watch.iter_lines()))["object"]["metadata"]["name"]
        url = f"{served.url.removesuffix('/ws')}{pods}/{pod}/exec?command=hostname&stdout=true"
        with connect(url, subprotocols=["v5.channel.k8s.io"], proxy=None) as program:
            assert program.recv(300) == f"\1{pod}\n".encode()
    assert served.http.get("/k8s/1-unknown/api").json()["kind"] == "Status"


@pytest.mark.integration
def test_another_workers_session_is_reached_over_http_until_it_dies(served, solution):
    def opened():
        socket = cleanup.enter_context(connect(served.url, **OPTIONS))
        socket.send('{"type": "reset"}')
        return socket, {"session_id": json.loads(socket.recv(300))["data"]["session_id"]}

    http = served.http
    with ExitStack() as cleanup:
        (socket, theirs), (_, ours) = opened(), opened()
        assert (theirs["session_id"][:2], "-" in ours["session_id"]) == ("1-", False)
        with pytest.raises(InvalidStatus, match="401"):  # it is the other worker's turn
            connect(served.url, proxy=None)
        assert http.get("/state", params=theirs, headers={"Authorization": ""}).status_code == 401
        assert http.get("/grade", params=theirs).status_code == 409
        for action in solution:
            http.post("/step", json=theirs | action).raise_for_status()
        assert http.get("/record", params=theirs).json()["final_score"] == 1
        assert http.get("/metadata").json()["workers"] == 2

        pid = served.process.pid
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
        (worker,) = (
            child for child in children if "spawn_main" in Path(f"/proc/{child}/cmdline").read_text()
        )
        os.kill(int(worker), signal.SIGKILL)
        assert "a worker died (signal 9" in served.process.stderr.readline()
        with pytest.raises(ConnectionClosed):
            socket.recv(300)
        assert http.get("/record", params=theirs).status_code == 404
        assert http.get("/metadata").json()["workers"] == 1
        assert all(http.get("/state", params=each).is_success for each in (ours, opened()[1], opened()[1]))
