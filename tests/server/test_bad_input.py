import json
import socket
from urllib.parse import urlsplit

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from incident_env.server.sessions.reset import ResetRequest
from incident_env.server.settings import MAX_DEPTH

CHILD_PROCESSES = True  # for the `server` fixture

BAD_ACTIONS = {
    "random text": "let me think about it",
    "long text": "x" * 100_000,
    "text that looks like many values": '[{"a": "\\"}, ' * 30_000,
    "unknown service": {"action_type": "read_logs", "target": "mainframe"},
    "unknown action": {"action_type": "pray"},
    "lone surrogate": {"action_type": "read_logs", "target": "\ud800"},
    "lone surrogate as text": "\udfff",
    "NaN": {"action_type": "read_logs", "target": float("nan")},
    "escapes": {"action_type": "\x1b[2J\0", "target": "\r\n"},
    "object for a name": {"action_type": {"a": [1]}},
    "empty": {},
    "null": None,
    "list": [1],
    "number": 1e308,
}

# What is sent, then the HTTP status, the socket's code and a part of the answer.
BAD_MESSAGES = {
    "random text": ("hello?", 400, "INVALID_JSON", "not valid JSON"),
    "cut short": ('{"type": "step"', 400, "INVALID_JSON", "not valid JSON"),
    "endless number": ("1" * 10_000, 400, "INVALID_JSON", "too many digits"),
    "list": ("[1]", 422, "VALIDATION_ERROR", "must be a JSON object"),
    "NaN": ("NaN", 422, "VALIDATION_ERROR", "must be a JSON object"),
    "deep": ('{"a":' * 100 + "1" + "}" * 100, 422, "VALIDATION_ERROR", "at most 32 deep"),
    "deeper than the stack": ("[" * 500_000, 422, "VALIDATION_ERROR", "at most 32 deep"),
    "many values": (json.dumps({"a": [0] * 20_000}), 422, "VALIDATION_ERROR", "at most 20000 values"),
    "huge": (json.dumps({"a": "x" * 5_000_000}), 413, "VALIDATION_ERROR", "at most 1048576 bytes"),
    "huge only in bytes": ('"' + "é" * 600_000 + '"', 413, "VALIDATION_ERROR", "at most 1048576 bytes"),
    "binary": (b"\xff\xfe\x00", 400, "INVALID_JSON", "text"),
}

BAD_RESETS = [
    ({"task_id": "task_cpu_spik"}, "did you mean 'task_cpu_spike'"),
    ({"task_id": "../../tasks/classic/task_cpu_spike"}, "unknown task"),
    ({"task_id": "\ud800"}, "task_id"),
    ({"task": "task_cpu_spike"}, "task: unknown field"),
    ({"cls": 1}, "cls: unknown field"),
    ({"\ud800": 1}, "unicode"),
    ({"seed": -1}, "seed"),
    ({"seed": 2**64}, "seed"),
    ({"seed": True}, "seed"),
    ({"seed": float("nan")}, "seed"),
    ({"max_steps": float("inf")}, "max_steps"),
    ({"episode_id": "\ud800"}, "episode_id"),
    ({"agent": "\ud800"}, "agent"),
    ({"agent": "x" * 201}, "agent"),
    ({"salt": "\ud800"}, "salt"),
    ({"catalog": "my-tasks"}, "takes no paths"),
    ({"record": "elsewhere.jsonl"}, "serve --out"),
]

any_text = st.text(st.characters(), max_size=20)
any_json = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | any_text,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(any_text, inner, max_size=3),
    max_leaves=5,
)
known_keys = [*ResetRequest.model_fields, "record", "action", "action_type", "target", "fault_type"]
any_fields = st.dictionaries(st.sampled_from(known_keys) | any_text, any_json, max_size=3)


@pytest.mark.parametrize("action", BAD_ACTIONS.values(), ids=BAD_ACTIONS)
def test_a_bad_action_is_an_observation_that_costs_a_step(server, solution, action):
    session_id = server.reset(seed=1)
    reply = server.step(session_id, action)
    assert reply["observation"]["step"] == 1
    assert reply["observation"]["data"]["error"]

    ws = server.socket()
    ws.ask("reset", {"seed": 1})
    assert ws.ask("step", action) == {"type": "observation", "data": reply}

    assert server.solve(session_id)["observation"]["result"]["success"]
    assert len(server.get("/record", session_id).json()["steps"]) == 5


@pytest.mark.parametrize(("sent", "status", "code", "said"), BAD_MESSAGES.values(), ids=BAD_MESSAGES)
def test_a_bad_message_is_refused_and_costs_nothing(server, solution, sent, status, code, said):
    ws = server.socket()
    session_id = ws.ask("reset")["data"]["session_id"]
    for path in ("/reset", "/step"):
        refused = server.http.post(path, params={"session_id": session_id}, content=sent)
        assert refused.status_code == status
        assert said in refused.json()["detail"]
    refused = ws.raw(sent)
    assert refused["data"]["code"] == code
    assert said in refused["data"]["message"]

    assert ws.ask("step", solution[0])["data"]["observation"]["step"] == 1


@pytest.mark.parametrize("kind", ["dance", None, 3, ["step"], "\ud800"], ids=ascii)
def test_an_unknown_type_is_answered_with_the_known_ones(server, kind):
    refused = server.socket().ask(kind)["data"]
    assert refused["code"] == "UNKNOWN_TYPE"
    assert "reset, step, state or close" in refused["message"]


@pytest.mark.parametrize(("fields", "said"), BAD_RESETS, ids=ascii)
def test_a_bad_reset_names_its_cause(server, fields, said):
    refused = server.post("/reset", **fields)
    assert refused.status_code == 422
    assert said in refused.json()["detail"]


def test_the_limits_are_exact(server):
    def status(body):
        return server.http.post("/step", params={"session_id": server.reset()}, content=body).status_code

    def nested(depth):
        return '{"a":' * depth + "1" + "}" * depth

    limit = server.settings.max_message_bytes
    assert (status("{}".ljust(limit)), status("{}".ljust(limit + 1))) == (200, 413)
    assert (status(nested(MAX_DEPTH)), status(nested(MAX_DEPTH + 1))) == (200, 422)
    assert status(json.dumps({"wide": [[]] * 100, "quoted": "[" * 100})) == 200


@pytest.mark.parametrize(
    "unfinished",
    [b"Content-Length: 2000\r\n\r\n", b"Transfer-Encoding: chunked\r\n\r\n" + b"1\r\n \r\n" * 2000],
    ids=["declared", "chunked"],
)
def test_a_body_past_the_limit_is_refused_before_it_ends(start, unfinished):
    url = urlsplit(start(max_message_kb=1).url)
    with socket.create_connection((url.hostname, url.port), timeout=60) as client:
        client.sendall(b"POST /reset HTTP/1.1\r\nHost: localhost\r\n" + unfinished)
        assert client.recv(100).startswith(b"HTTP/1.1 413")


def test_a_body_saved_on_windows_and_sent_in_chunks_is_read(server):
    reply = server.http.post("/reset", content=iter([b"\xef\xbb", b'\xbf{"max_steps":', b" 3}\r\n"]))
    assert reply.json()["observation"]["max_steps"] == 3


def test_any_fields_get_an_answer_and_lose_no_session(start):
    server = start()
    ws = server.socket()
    ws.ask("reset")

    @settings(max_examples=80, derandomize=True, deadline=None, database=None)
    @given(any_fields)
    def check(fields):
        body = json.dumps(fields)
        assert server.http.post("/reset", content=body).status_code in (200, 422)
        assert server.http.post("/step", params={"session_id": server.reset()}, content=body).is_success
        assert ws.ask("reset", fields)["data"].get("code") in (None, "VALIDATION_ERROR")
        assert ws.ask("state")["type"] == "state"
        ws.ask("reset")
        assert ws.ask("step", fields)["type"] == "observation"

    check()
