import pytest
from websockets.exceptions import InvalidStatus

TOKEN = "s3cret-token"


def test_every_route_but_health_needs_the_token(start):
    server = start(token=TOKEN)
    paths = server.http.get("/openapi.json", headers={"Authorization": f"Bearer {TOKEN}"}).json()["paths"]
    answers = {path: server.http.request(next(iter(methods)), path) for path, methods in paths.items()}

    assert answers.pop("/health").json()["status"] in ("starting", "healthy")
    assert {"/reset", "/step", "/record", "/mcp"} < answers.keys()
    assert {(a.status_code, a.headers["WWW-Authenticate"]) for a in answers.values()} == {(401, "Bearer")}


def test_only_the_whole_token_is_taken(start):
    server = start(token=TOKEN)

    def status(header):
        return server.http.post("/reset", headers={"Authorization": header.encode()}).status_code

    wrong = [TOKEN, "Bearer", f"Basic {TOKEN}", f"Bearer {TOKEN[:-1]}", f"Bearer {TOKEN}x", "Bearer é"]
    assert {status(header) for header in wrong} == {401}
    assert status(f"Bearer {TOKEN}") == status(f"bearer  {TOKEN}") == 200


def test_a_socket_needs_the_token(start, caplog):
    server = start(token=TOKEN)
    with pytest.raises(InvalidStatus, match="401"):
        server.socket()
    assert server.socket(additional_headers={"Authorization": f"Bearer {TOKEN}"}).ask("reset")["data"]
    assert not caplog.records
