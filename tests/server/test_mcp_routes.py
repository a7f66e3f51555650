import json

import pytest

from incident_env.evaluation.replay import first_difference
from incident_env.llm.schemas import tool_schemas


def call(method, **more):
    return {"jsonrpc": "2.0", "method": method, **more}


def ask(server, sent):
    answer = server.http.post("/mcp", content=sent if isinstance(sent, str) else json.dumps(sent))
    assert answer.status_code == 200
    return answer.json()


@pytest.mark.parametrize("id_", [0, 1.5, "a", "\ud800", None], ids=ascii)
def test_a_result_carries_the_id_of_its_request(server, id_):
    assert ask(server, call("ping", id=id_)) == {"jsonrpc": "2.0", "id": id_, "result": {}}


@pytest.mark.parametrize(
    ("sent", "id_", "code"),
    [
        ("{", None, -32700),
        ({}, None, -32600),
        ([], None, -32600),
        ("[" * 5000 + "]" * 5000, None, -32600),
        ([call("ping", id=1)] * 101, None, -32600),
        (call("ping", id=float("nan")), None, -32600),
        (call("ping", id=[1]), None, -32600),
        (call("ping", id=1, params=3), None, -32600),
        (call(["ping"], id=1), None, -32600),
        (call("resources/list", id=4), 4, -32601),
        (call("tools/call", id=4, params={"name": "start_incident"}), 4, -32602),
        (call("ping", id=4, params=[1]), 4, -32602),
    ],
    ids=lambda value: str(value)[:20],
)
def test_errors_have_the_codes_of_the_standard(server, sent, id_, code):
    answer = ask(server, sent)
    assert (answer["jsonrpc"], answer["id"], answer["error"]["code"]) == ("2.0", id_, code)


def test_notifications_get_no_answer_alone_or_in_a_batch(server):
    alone = server.http.post("/mcp", json=call("ping"))
    assert (alone.status_code, alone.content) == (202, b"")
    assert ask(server, [call("nothing"), call("ping", id=1)]) == [{"jsonrpc": "2.0", "id": 1, "result": {}}]


class Host:
    """Speaks as an MCP host does."""

    def __init__(self, server, path="/mcp", version="2025-06-18", **query):
        self.http, self.path, self.headers = server.http, path, {}
        hello = {"protocolVersion": version, "capabilities": {}, "clientInfo": {"name": "tester"}}
        self.greeting = self.http.post(path, params=query, json=call("initialize", id=0, params=hello))
        if "Mcp-Session-Id" in self.greeting.headers:
            self.headers["Mcp-Session-Id"] = self.greeting.headers["Mcp-Session-Id"]

    def post(self, method, **params):
        return self.http.post(self.path, headers=self.headers, json=call(method, id=1, params=params))

    def tools(self):
        return {tool["name"]: tool for tool in self.post("tools/list").json()["result"]["tools"]}

    def use(self, name, **arguments):
        return self.post("tools/call", name=name, arguments=arguments).json()["result"]

    def play(self, actions):
        return [self.use(action["action_type"], target=action["target"]) for action in actions]


def text(result):
    return result["content"][0]["text"]


@pytest.mark.parametrize(
    ("asked", "agreed"), [("2024-11-05", "2024-11-05"), ("2099", "2025-11-25"), ([], "2025-11-25")]
)
def test_the_version_is_the_hosts_or_else_our_latest(server, asked, agreed):
    assert Host(server, version=asked).greeting.json()["result"]["protocolVersion"] == agreed


def test_the_transport_refuses_as_the_specification_says(server):
    host = Host(server)
    assert server.http.get("/mcp", headers=host.headers).status_code == 405
    strange = server.http.post("/mcp", headers={"MCP-Protocol-Version": "2099"}, json=call("ping", id=3))
    assert (strange.status_code, strange.json()["id"]) == (400, 3)
    assert server.http.delete("/mcp", headers=host.headers).status_code == 204
    assert host.post("ping").status_code == 404


def test_a_host_starts_plays_and_is_recorded(start, solution):
    server = start()
    host = Host(server)
    early = host.use("read_logs", target="auth-service")
    assert early["isError"]
    assert "start_incident" in text(early)

    briefing = host.use("start_incident", task_id="task_cpu_spike", seed=7)
    assert "ALERT" in text(briefing)
    assert host.use("get_briefing") == briefing
    assert "is open" in text(host.use("start_incident"))
    assert host.use("read_logs", target="nobody", action_type="declare_rca")["isError"]
    first, *_, last = host.play(solution)

    assert text(first).endswith("Step 2 of 10. Reward: +0.08.")
    assert "Score: 1.00. The cause was cpu_spike in auth-service." in text(last)
    (record,) = server.records()
    assert (record.agent, record.seed, len(record.steps)) == ("mcp:tester", 7, 5)
    assert first_difference(record) is None


def test_the_tools_are_those_that_a_model_is_given_with_hints(server):
    host = Host(server, task_id="task_cpu_spike")
    tools = host.tools()
    briefing = host.use("start_incident")["structuredContent"]["data"]
    schemas = {each["function"]["name"]: each["function"]["parameters"] for each in tool_schemas(briefing)}

    assert list(tools) == ["start_incident", "get_briefing", *schemas]
    assert {name: tools[name]["inputSchema"] for name in schemas} == schemas
    hints = {
        name: (tool["annotations"]["readOnlyHint"], tool["annotations"]["destructiveHint"])
        for name, tool in tools.items()
    }
    assert (hints["read_logs"], hints["restart_service"]) == ((True, False), (False, True))
    assert hints["declare_rca"] == (False, False)
    assert "skip_offset" in Host(server).tools().keys() - tools.keys()


def test_what_the_url_sets_is_not_the_agents_to_choose(start):
    server = start()
    host = Host(server, task_id="task_cpu_spike", seed=3, max_steps=1)
    assert host.tools()["start_incident"]["inputSchema"]["properties"] == {}
    assert "no arguments" in text(host.use("start_incident", seed=9))
    for _ in range(2):
        host.use("start_incident")
        host.use("check_health", target="auth-service")
    assert [record.seed for record in server.records()] == [3, 4]
    assert "takes task_id and seed" in text(Host(server).use("start_incident", reward="shaped"))
    for query in ({"task_id": "nothing"}, {"seed": "x"}, {"catalog": "."}, {"tsk": "easy"}):
        assert Host(server, **query).greeting.status_code == 422


def test_shaped_rewards_of_a_generated_task_do_not_reach_the_agent(server):
    host = Host(server, task_id="easy", seed=1, reward="shaped")
    briefing = host.use("start_incident")
    look = host.use("read_logs", target=briefing["structuredContent"]["data"]["services"][0])
    assert "reward" not in json.dumps([briefing, look]).lower()


def test_a_private_test_set_keeps_its_causes(start):
    server = start(salt="pepper")
    assert Host(server, split="test", salt="mine").greeting.status_code == 422
    host = Host(server, task_id="task_cpu_spike", split="test")
    host.use("start_incident")
    last = host.use("declare_rca", target="redis-cache")
    assert "Score: 0.00" in text(last)
    assert "auth-service" not in json.dumps(last)


def test_a_bound_url_plays_one_episode_and_keeps_the_result_from_the_agent(server, solution):
    session_id = server.reset(task_id="task_cpu_spike", seed=7)
    host = Host(server, f"/mcp/{session_id}")
    assert "start_incident" not in host.tools()
    assert host.post("tools/call", name="start_incident").json()["error"]["code"] == -32602
    assert "ALERT" in text(host.use("get_briefing"))

    last = host.play(solution)[-1]
    assert last["structuredContent"]["done"]
    assert "score" not in json.dumps(last).lower()
    assert server.get("/grade", session_id).json()["score"] == 1.0
    assert "over" in text(host.use("read_logs", target="auth-service"))
    assert Host(server, "/mcp/unknown").greeting.status_code == 404


def test_openenv_names_its_session_in_the_parameters(server):
    def result(method, **params):
        answer = ask(server, call(method, id=1, params=params))
        return answer.get("result") or answer["error"]

    seat = result("openenv/session/create", task_id="task_cpu_spike")["session_id"]
    assert result("tools/list", session_id=seat)["tools"]
    result("tools/call", session_id=seat, name="start_incident")
    look = {"name": "read_logs", "arguments": {"target": "auth-service"}}
    for named in (seat, server.reset()):
        assert result("tools/call", session_id=named, **look)["structuredContent"]["step"] == 1

    playing = server.metadata()["sessions"]["playing"]
    assert result("openenv/session/close", session_id=seat) == {"session_id": seat, "closed": True}
    assert server.metadata()["sessions"]["playing"] == playing - 1
    assert "no such session" in result("tools/call", session_id=seat, **look)["message"]


def test_hosts_are_capped_like_sessions(start):
    server = start(max_sessions=1)
    assert [Host(server).greeting.status_code for _ in range(2)] == [200, 429]


def test_the_shell_is_a_tool_where_the_interface_has_it(server):
    host = Host(server, task_id="task_cpu_spike", interface="shell")
    assert host.tools()["shell"]["annotations"]["destructiveHint"]
    assert "shell" not in Host(server, task_id="task_cpu_spike").tools()
    host.use("start_incident")
    assert "auth-service" in text(host.use("shell", command="kubectl get pods -A"))
    assert host.use("shell", command="kubectl get nonsense")["isError"]
