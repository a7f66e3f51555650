import json
import struct
import time
import zlib

import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from incident_env.evaluation.replay import first_difference
from incident_env.server.clients import spdy, tunnels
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


def pod_socket(server, session_id, name, way, protocol, **options):
    pods = server.http.get(f"/k8s/{session_id}{PODS}").json()["items"]
    pod = next(each["metadata"] for each in pods if each["metadata"]["name"].startswith(name))
    path = f"/k8s/{session_id}/api/v1/namespaces/{pod['namespace']}/pods/{pod['name']}/{way}"
    return connect(server.url.replace("http", "ws") + path, subprotocols=[protocol], proxy=None, **options)


def test_a_watch_stays_open_for_longer_than_a_silent_client_may_and_ends_with_its_session(start, monkeypatch):
    monkeypatch.setattr(cluster_routes, "STREAM_PAUSE_S", 0.02)
    monkeypatch.setattr("incident_env.server.connections.MAX_PATIENCE_S", 0.3)
    server = start()
    session_id = server.reset(interface="shell")
    url = f"/k8s/{session_id}/api/v1/namespaces/default/configmaps"
    with server.http.stream("GET", f"{url}?watch=true&allowWatchBookmarks=true") as watch:
        time.sleep(0.5)
        server.step(session_id, {"action_type": "shell", "command": "kubectl create configmap late"})
        events = map(json.loads, watch.iter_lines())
        assert any(event["object"]["metadata"]["name"] == "late" for event in events)
        server.delete(session_id)
        assert not list(events)


def test_a_program_in_a_pod_has_input_output_and_an_exit_code(server):
    way = "exec?command=sh&command=-c&command=sort;exit+3&stdin=true&stdout=true"
    with pod_socket(server, server.reset(interface="shell"), "auth", way, "v5.channel.k8s.io") as socket:
        socket.send(b"\0b\na\n"), socket.send(b"\xff\0")
        output, ending = list(socket)
    assert output == b"\1a\nb\n"
    assert json.loads(ending[1:])["details"]["causes"] == [{"reason": "ExitCode", "message": "3"}]


@pytest.mark.parametrize(
    ("port", "sent", "told"),
    [
        (9090, b"GET /-/ready HTTP/1.0\r\n\r\n", b"Prometheus Server is Ready"),
        (9090, b"\x16\x03\x01\r\n\r\n", b"only HTTP is supported"),
        (81, b"GET / HTTP/1.0\r\n\r\n", b"connection refused"),
    ],
)
def test_a_forwarded_port_answers_or_says_why_not(server, port, sent, told):
    way = f"portforward?ports={port}"
    with pod_socket(
        server, server.reset(interface="shell"), "prometheus", way, "v4.channel.k8s.io"
    ) as socket:
        socket.send(b"\0" + sent)
        assert told in list(socket)[-1]


def test_requests_that_share_a_message_are_answered_one_by_one_even_if_a_bad_one_follows(server):
    session_id, way = server.reset(interface="shell"), "portforward?ports=9090"
    with pod_socket(server, session_id, "prometheus", way, "v4.channel.k8s.io") as socket:
        socket.send(b"\0" + b"GET /-/ready HTTP/1.1\r\nHost: a\r\n\r\n" * 3 + b"\x16\x03\x01\r\n\r\n")
        *answers, error = list(socket)[2:]
    assert [each.count(b"Server is Ready") for each in answers] == [1, 1, 1]
    assert b"only HTTP is supported" in error


@pytest.mark.parametrize("way", ["exec?command=env", "portforward?ports=80"])
def test_a_page_of_another_origin_gets_no_socket_to_a_pod(server, way):
    session_id = server.reset(interface="shell")
    with pytest.raises(InvalidStatus, match="403"):
        pod_socket(server, session_id, "auth", way, "v4.channel.k8s.io", origin="https://other.example")


def test_a_tunnel_whose_headers_are_too_large_is_closed(start, monkeypatch):
    assert zlib.adler32(spdy.DICTIONARY) == 0xE3C6A7C2  # as the protocol has it
    monkeypatch.setitem(tunnels.PROTOCOLS, tunnels.AS_A_TOKEN, tunnels.AS_A_TOKEN)  # for this client
    server, body = start(), bytes(10) + zlib.compress(bytes(10**7))
    with pod_socket(
        server, server.reset(interface="shell"), "auth", "portforward", tunnels.AS_A_TOKEN
    ) as socket:
        socket.send(struct.pack(">II", 0x8003_0001, len(body)) + body)
        with pytest.raises(ConnectionClosed):
            socket.recv(5)
