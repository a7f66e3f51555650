import time

import pytest

from incident_env.evaluation.replay import first_difference
from incident_env.server.routes import cluster as cluster_routes

CHILD_PROCESSES = True  # for the `server` fixture

PODS = "/api/v1/pods"
QUERY = "/api/v1/query"


def command(name):
    return {"Kubectl-Session": name}


def test_a_reset_tells_where_the_cluster_is_on_a_socket_too(server):
    over_http = server.post("/reset", interface="shell").json()
    over_socket = server.socket().ask("reset", {"interface": "shell"})["data"]
    for reply in (over_http, over_socket):
        paths = reply["metadata"]
        assert server.http.get(paths["kubernetes_path"] + PODS).json()["kind"] == "PodList"
        assert server.http.post(paths["prometheus_path"] + QUERY, data={"query": "up"}).json()["data"][
            "result"
        ]
        assert paths["mcp_path"] == f"/mcp/{reply['session_id']}"
    assert "metadata" not in server.post("/reset").json()


def test_a_command_is_one_step_and_discovery_none(server):
    session_id = server.reset(interface="shell")
    for path, name in [("/api", "a"), (PODS, "b"), ("/apis", "b"), ("/api/v1/events", "b"), (PODS, "c")]:
        server.http.get(f"/k8s/{session_id}{path}", headers=command(name)).raise_for_status()
    assert server.get("/state", session_id).json()["step_count"] == 2


def test_a_client_that_asks_about_its_own_now_gets_the_episodes(server):
    url = f"/prometheus/{server.reset(interface='shell')}{QUERY}"
    assert server.http.get(url, params={"query": "up", "time": time.time()}).json()["data"]["result"]


def test_the_session_id_is_the_only_credential(start):
    server = start(token="s3cret")
    reply = server.http.post(
        "/reset", json={"interface": "shell"}, headers={"Authorization": "Bearer s3cret"}
    )
    paths = reply.json()["metadata"]
    assert server.http.get(paths["kubernetes_path"] + PODS).status_code == 200
    assert server.http.get(paths["prometheus_path"] + QUERY, params={"query": "1"}).status_code == 200
    assert server.http.post(paths["mcp_path"]).status_code == 401


def test_refusals_come_in_each_apis_own_form(server, solution):
    over = server.reset(interface="shell")
    server.solve(over)
    for session_id, cause in [
        ("x", "no such session"),
        (server.reset(), '"interface": "shell"'),
        (over, "is over"),
    ]:
        status = server.http.get(f"/k8s/{session_id}{PODS}").json()
        assert (status["kind"], status["code"], status["reason"]) == ("Status", 400, "BadRequest")
        assert cause in status["message"]
        error = server.http.get(f"/prometheus/{session_id}{QUERY}").json()
        assert (error["status"], error["error"]) == ("error", status["message"])


def test_a_body_is_bounded_and_need_not_be_text(start):
    server = start(max_message_kb=1)
    session_id = server.reset(interface="shell")
    url = f"/k8s/{session_id}/api/v1/namespaces/default/configmaps"
    assert server.http.post(url, content=b"x" * 1025).json()["code"] == 413
    assert server.get("/state", session_id).json()["step_count"] == 0
    assert server.http.post(url, content=b"k8s\0\xff\xfe").json()["kind"] == "Status"
    server.solve(session_id)
    assert first_difference(server.records()[0]) is None


@pytest.mark.parametrize("ending", ["another command", "a query", "a grade", "silence"])
def test_an_episode_that_runs_out_of_steps_is_recorded(start, monkeypatch, ending):
    monkeypatch.setattr(cluster_routes, "LAST_COMMAND_S", 0.05 if ending == "silence" else 600)
    server = start()
    session_id = server.reset(interface="shell", max_steps=1)
    if ending == "a query":
        assert server.http.get(f"/prometheus/{session_id}{QUERY}?query=up").status_code == 200
    else:
        assert server.http.get(f"/k8s/{session_id}{PODS}", headers=command("a")).status_code == 200
    if ending == "another command":
        assert "all 1 steps" in server.http.get(f"/k8s/{session_id}{PODS}", headers=command("b")).text
    if ending == "a grade":
        assert server.get("/grade", session_id).json()["score"] == 0
    for _ in range(500):
        if server.settings.trajectories.exists() and server.records():
            break
        time.sleep(0.01)

    (record,) = server.records()
    assert first_difference(record) is None
    assert session_id not in server.settings.trajectories.read_text()
