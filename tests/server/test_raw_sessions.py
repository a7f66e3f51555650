"""Raw tasks over HTTP, a socket, MCP and the routes of real clients. No request here asks for the shell."""

import json

import pytest

from incident_env.evaluation.replay import first_difference
from incident_env.server.episodes.placement import Kind
from incident_env.server.mcp.monitoring import MONITORING_TOOLS
from incident_env.server.sessions.reset import ResetRequest
from tests.server.test_mcp_routes import Host, text


def test_a_raw_task_is_placed_with_the_shells(server):
    assert ResetRequest.read({"task_id": "sandbox"}).kind(server.settings) is Kind.SHELL


def test_real_clients_reach_its_cluster(server):
    paths = server.post("/reset", task_id="sandbox", seed=0).json()["metadata"]
    pods = server.http.get(f"{paths['kubernetes_path']}/api/v1/pods").json()["items"]
    found = server.http.get(f"{paths['prometheus_path']}/api/v1/query", params={"query": "kube_pod_info"})
    named = {row["metric"]["pod"] for row in found.json()["data"]["result"]}
    assert named == {pod["metadata"]["name"] for pod in pods}


@pytest.mark.integration
@pytest.mark.parametrize("child_processes", [False, True])
def test_http_and_a_socket_give_what_a_local_episode_does(start, raw_case, raw_record, child_processes):
    server = start(child_processes=child_processes)
    session_id, ws = server.reset(seed=0, **raw_case.arguments), server.socket()
    ws.ask("reset", {"seed": 0, **raw_case.arguments})
    for action, step in zip(raw_case.actions, raw_record.steps, strict=True):
        reply = server.step(session_id, action)
        assert (reply, reply["observation"]["message"]) == (ws.ask("step", action)["data"], step.observation)
    assert server.get("/grade", session_id).json() == raw_record.result.model_dump()
    assert first_difference(server.records()[0]) is None


@pytest.mark.integration
def test_a_private_one_keeps_its_cause(start):
    server = start(salt="a-secret-of-the-operator")
    session_id = server.reset(task_id="kubernetes", split="test", seed=0)
    last = server.step(session_id, {"action_type": "declare_rca", "target": "none"})
    told = json.dumps(last) + server.get("/grade", session_id).text + server.get("/record", session_id).text
    (cause,) = server.records()[0].result.causes
    assert cause.object not in told
    assert cause.fault_type not in told


@pytest.mark.integration
def test_an_mcp_host_plays_one(start, raw_case):
    host = Host(start(), seed=0, **raw_case.arguments | {"faults": "scaled_to_zero"})
    tools = host.tools()
    assert list(tools) == [
        "start_incident",
        "get_briefing",
        "declare_rca",
        "shell",
        "wait",
        *MONITORING_TOOLS,
    ]
    assert list(tools["declare_rca"]["inputSchema"]["properties"]) == ["target", "field", "summary"]
    assert "## The declaration" in text(host.use("start_incident"))
    *_, last = (host.use(action.pop("action_type"), **action) for action in raw_case.actions)
    assert f"Score: 1.00. The cause was scaled_to_zero in {raw_case.target} (spec.replicas)." in text(last)


def test_a_host_that_may_choose_its_task_can_declare_in_either_form(server):
    tools = Host(server).tools()
    assert "shell" in tools
    assert list(tools["declare_rca"]["inputSchema"]["properties"]) == [
        "target",
        "fault_type",
        "field",
        "summary",
    ]
