"""Loki, Jaeger and Alertmanager on the server: for their own clients, and as MCP tools."""

import json
import time

import pytest

from incident_env.evaluation.replay import first_difference
from incident_env.server.mcp.monitoring import MONITORING_TOOLS
from tests.server.test_mcp_routes import Host, text

SHELL = {"task_id": "task_auth_service_500", "interface": "shell", "seed": 0, "max_steps": 20}


def test_real_clients_are_answered_by_their_clock_with_no_token_and_the_record_replays(start):
    server = start(token="a-token-of-the-operator")
    server.http.headers["Authorization"] = "Bearer a-token-of-the-operator"
    reset = server.post("/reset", **SHELL).json()

    def get(name, path, **parameters):
        return server.http.get(
            reset["metadata"][f"{name}_path"] + path, params=parameters, headers={"Authorization": ""}
        )

    assert get("loki", "/ready").text == "ready\n"
    logs = get("loki", "/loki/api/v1/query_range", query='{app="auth-service"}', limit=1).json()["data"][
        "result"
    ]
    (trace,) = get("jaeger", "/api/traces", service="auth-service", limit=1).json()["data"]
    assert 0 <= time.time() - int(logs[0]["values"][0][0]) / 1e9 < 60
    assert 0 <= time.time() - trace["spans"][0]["startTime"] / 1e6 < 60
    assert get("alertmanager", "/api/v2/alerts").json()[0]["status"]["state"] == "active"
    last = server.step(reset["session_id"], {"action_type": "declare_rca", "target": "auth-service"})
    assert last["observation"]["step"] == 4
    assert first_difference(server.records()[0]) is None


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("loki", str),
        ("jaeger", lambda body: json.loads(body)["errors"][0]["msg"]),
        ("alertmanager", lambda body: json.loads(body)["message"]),
    ],
)
def test_a_refusal_is_in_the_form_that_its_clients_print(server, name, message):
    answer = server.http.get(f"/{name}/{server.reset()}/api")
    assert answer.status_code == 400
    assert message(answer.text).startswith("this episode has no cluster")


def test_each_tool_answers_in_one_step(server):
    host, used = Host(server, **SHELL), []
    host.use("start_incident")

    def use(name, **arguments):
        result = host.use(name, **arguments)
        used.append(name)
        assert result["structuredContent"]["step"] == len(used)
        assert not result["isError"], text(result)
        return result["structuredContent"]["data"]["stdout"]

    assert (
        len(json.loads(use("prometheus_query", query="count(up)", minutes=10))["data"]["result"][0]["values"])
        == 31
    )
    assert "pg_up" in use("prometheus_labels", label="__name__")
    assert "namespace" in use("loki_labels")
    lines = use(
        "loki_query", query="""{app="auth-service"} |= `ERROR` != "it's $(odd)\"""", limit=4
    ).splitlines()
    assert [line[:13] for line in lines] == ["auth-service-"] * 4
    assert '"vector"' in use("loki_query", query='sum(rate({app="auth-service"}[1m]))')
    assert "auth-service" in use("jaeger_services")
    heading, *spans = use("jaeger_traces", service="auth-service", errors_only=True, limit=1).splitlines()
    assert any(span.startswith("  auth-service server") and "ERROR" in span for span in spans)
    assert len(json.loads(use("jaeger_trace", trace_id=heading.split()[1]))["data"][0]["spans"]) == len(spans)
    assert "callCount" in use("jaeger_dependencies")
    assert "HighErrorRate" in use("alertmanager_alerts")
    assert set(used) == MONITORING_TOOLS.keys() <= host.tools().keys()

    mistaken, misused = host.use("loki_query", query="{app=x}"), host.use("loki_query", limit="few")
    assert mistaken["isError"]
    assert "parse error at line 1, col 6" in text(mistaken)
    assert text(misused).startswith("loki_query was not called: query: Field required; limit: ")
    assert "loki_query" not in Host(server, task_id="task_cpu_spike").tools()


def test_a_figure_over_time_is_not_taken_for_a_time(server):
    path = server.post("/reset", **SHELL).json()["metadata"]["prometheus_path"] + "/api/v1/query"

    def value(query):
        return float(server.http.get(path, params={"query": query}).json()["data"]["result"][0]["value"][1])

    assert value("max_over_time(vector(2^30)[1m:])") == 2**30
    assert value("vector(time())") == pytest.approx(time.time(), abs=60)
