import asyncio

import pytest

from incident_env.server import ServerSettings
from incident_env.server.refusal import Refusal
from incident_env.server.sessions.registry import Sessions


class Clock:
    now_s = 0.0

    def __call__(self):
        return self.now_s


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def sessions(tmp_path, clock):
    limits = {"max_sessions": 2, "max_finished_mb": 1, "idle_timeout_s": 100}
    return Sessions(ServerSettings(trajectories=tmp_path / "t.jsonl", **limits), clock)


async def opened(sessions):
    return (await sessions.reset({}))["session_id"]


async def finished(sessions):
    session_id = await opened(sessions)
    await sessions.step(session_id, {"action_type": "declare_rca", "target": "auth-service"})
    return session_id


@pytest.mark.parametrize("make", [opened, finished])
def test_a_session_lives_while_it_is_used_and_no_longer(sessions, clock, make):
    used, idle = (asyncio.run(make(sessions)) for _ in range(2))
    for clock.now_s in (99, 198, 297):
        sessions.state(used)

    with pytest.raises(Refusal, match="lay idle for 100 s"):
        sessions.state(idle)
    clock.now_s += 101
    assert sessions.counts() == {"playing": 0, "finished": 0}


def test_idle_sessions_give_up_their_places(sessions, clock):
    for _ in range(2):
        asyncio.run(opened(sessions))
    with pytest.raises(Refusal, match="all 2 sessions are in use"):
        asyncio.run(opened(sessions))
    clock.now_s = 101
    assert asyncio.run(opened(sessions))


@pytest.mark.integration
def test_a_client_that_never_deletes_fills_neither_the_places_nor_the_memory(sessions):
    async def play():
        return await opened(sessions), [await finished(sessions) for _ in range(1200)]

    unfinished, played = asyncio.run(play())

    kept = played[-sessions.counts()["finished"] :]
    assert 0.9 * 2**20 < sum(len(sessions.finished(session_id).record_json) for session_id in kept) <= 2**20
    with pytest.raises(Refusal, match="no such session"):
        sessions.finished(played[0])
    assert not sessions.state(unfinished)["done"]
    assert sessions.settings.trajectories.read_text().count("\n") == 1200


def test_a_full_server_refuses_the_newcomer_until_a_place_is_free(start):
    server = start(max_sessions=1)
    first = server.reset()
    refused = server.post("/reset")
    assert (refused.status_code, refused.headers["Retry-After"]) == (429, "1")

    server.solve(first)
    second = server.reset()
    server.http.delete("/session", params={"session_id": second})
    assert server.reset()
    assert server.get("/grade", first).json()["success"]
