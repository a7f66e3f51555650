import json

import pytest


def call(method, **more):
    return {"jsonrpc": "2.0", "method": method, **more}


def ask(server, sent):
    answer = server.http.post("/mcp", content=sent if isinstance(sent, str) else json.dumps(sent))
    assert answer.status_code == 200
    return answer.json()


@pytest.mark.parametrize("id_", [0, 1.5, "a", "\ud800", None], ids=ascii)
def test_a_result_carries_the_id_of_its_request(server, id_):
    assert ask(server, call("tools/list", id=id_)) == {"jsonrpc": "2.0", "id": id_, "result": {"tools": []}}


@pytest.mark.parametrize(
    ("sent", "id_", "code"),
    [
        ("{", None, -32700),
        ({}, None, -32600),
        ([], None, -32600),
        ("[" * 5000, None, -32600),
        ([call("ping", id=1)] * 101, None, -32600),
        (call("ping", id=float("nan")), None, -32600),
        (call("ping", id=[1]), None, -32600),
        (call("ping", id=1, params=3), None, -32600),
        (call(["ping"], id=1), None, -32600),
        (call("tools/call", id=4), 4, -32601),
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
