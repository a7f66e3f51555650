"""The console gives a player no way to an answer."""

import re

import pytest
from starlette.requests import Request

from incident_env.server import ServerSettings, app
from incident_env.server.console.access import why_locked

FOR_PLAYERS = {"/console/about", "/console/debriefing"}
FOR_THE_OPERATOR = [
    (method, re.sub(r"\{\w+\}", "0", path))
    for path, methods in app.openapi()["paths"].items()
    if path.startswith("/console") and path not in FOR_PLAYERS
    for method in methods
]
GIVE_UP = {"action_type": "declare_rca", "target": "none"}


def statuses(client, **options):
    return {client.request(method, path, **options).status_code for method, path in FOR_THE_OPERATOR}


def begin(client, **fields):
    return client.post("/reset", json={"agent": "player", **fields}).json()["session_id"]


def test_a_server_on_the_network_shows_only_play(console, tmp_path):
    client = console(loopback_only=False)  # to a client on its own machine too
    assert len(FOR_THE_OPERATOR) >= 12
    assert statuses(client) == {403}
    assert "--token" in client.get("/console/about").json()["locked"]
    assert client.get("/").status_code == 200
    assert not (tmp_path / "datasets").exists()


def test_the_token_opens_it_and_only_the_pages_need_none(console):
    client = console(peer="192.0.2.1", loopback_only=False, token="s3cret")
    assert statuses(client) == {401}
    assert client.get("/console/about").status_code == 401
    assert client.get("/").status_code == client.get("/static/console.js").status_code == 200
    assert client.get("/console/episodes", headers={"Authorization": "Bearer s3cret"}).json()["rows"]


def is_locked(headers=(), peer="127.0.0.1", version="1.1", **settings):
    scope = {"type": "http", "headers": headers, "client": (peer, 1), "http_version": version}
    return bool(why_locked(Request(scope), ServerSettings(**{"loopback_only": True} | settings)))


@pytest.mark.parametrize(
    "circumstance",
    [
        {"headers": [(b"x-forwarded-for", b"192.0.2.1")]},
        {"headers": [(b"forwarded", b"for=192.0.2.1")]},
        {"version": "1.0"},
        {"allowed_hosts": ["sim.example.org"]},
        {"peer": "192.0.2.1"},
        {"loopback_only": ServerSettings().loopback_only},  # as under a uvicorn of one's own
        {"play_only": True, "token": "s3cret"},
    ],
)
def test_loopback_is_not_enough_behind_a_proxy(circumstance):
    assert not is_locked()
    assert is_locked(**circumstance)


def test_another_origin_cannot_drive_it_or_frame_it(console):
    client = console()
    assert statuses(client, headers={"Origin": "http://127.0.0.1:9"}) == {403}
    assert statuses(client, headers={"Sec-Fetch-Site": "cross-site"}) == {403}
    assert statuses(client, headers={"Host": "rebound.example"}) == {403}
    policy = client.get("/").headers["Content-Security-Policy"]
    assert policy.endswith("frame-ancestors 'self'")
    assert "unsafe" not in policy
    assert client.get("/static/%2e%2e/pages.py").status_code == 404


def test_an_incident_in_play_is_kept_back_until_it_ends(console):
    client = console()
    begin(client, seed=8)
    client.get("/console/episodes")
    assert client.get("/console/episodes/0").json()["result"]["causes"]

    session_id = begin(client, seed=7, max_steps=3)
    assert client.get("/console/episodes/0").status_code == 409
    assert client.get("/console/debriefing", params={"session_id": session_id}).status_code == 409
    told = client.get("/console/leaderboards/agents").text + client.get("/console/episodes").text
    assert '"cpu_spike"' not in told
    assert "auth-service" not in told

    client.post("/step", json={"session_id": session_id, **GIVE_UP})
    assert client.get("/console/episodes/0").status_code == 200
    assert '"cpu_spike"' in client.get("/console/leaderboards/agents").text
    assert client.get("/console/debriefing", params={"session_id": session_id}).json()["story"]["causes"]


def test_a_private_test_set_stays_private_even_with_the_token(console):
    client = console(salt="of-the-operator", token="s3cret")
    client.headers["Authorization"] = "Bearer s3cret"
    session_id = begin(client, seed=1, task_id="task_disk_full", split="test")
    client.post("/step", json={"session_id": session_id, **GIVE_UP})

    debriefing = client.get("/console/debriefing", params={"session_id": session_id}).json()
    assert (debriefing["story"], debriefing["result"]["causes"], debriefing["health"]) == (None, [], [])
    listing = client.get("/console/episodes").json()
    assert ([row["split"] for row in listing["rows"]], listing["private_episodes"]) == (["train"], 1)
    assert client.get("/console/episodes/1").status_code == 404
    boards = client.get("/console/leaderboards/agents")
    assert '"player"' in boards.text
    assert '"disk_full"' not in boards.text


def test_what_another_worker_plays_could_be_any_incident(console):
    class Peers:
        async def metadata(self):
            return [{"sessions": {"playing": 1}}]

    client = console()
    client.get("/console/episodes")
    client.sessions.peers = Peers()
    assert client.get("/console/episodes/0").status_code == 409
