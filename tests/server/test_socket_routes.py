import pytest
from websockets.exceptions import ConnectionClosed, ConnectionClosedOK

from incident_env.episode.episode import Episode
from incident_env.server.settings import SOCKET_CEILING_BYTES
from tests.server.waiting import wait_until


def code_of(frame):
    assert frame["type"] == "error"
    return frame["data"]["code"]


def test_a_socket_gives_what_http_gives(server, solution):
    socket = server.socket()
    over_socket = socket.ask("reset", {"seed": 3, "episode_id": "e"})["data"]
    over_http = server.post("/reset", seed=3).json()
    assert over_socket["observation"] == over_http["observation"]

    for action in solution:
        expected = {"type": "observation", "data": server.step(over_http["session_id"], action)}
        assert socket.ask("step", action | {"metadata": {}}) == expected
    state = socket.ask("state")
    assert (state["type"], state["data"]["episode_id"], state["data"]["step_count"]) == ("state", "e", 4)


def test_sockets_that_play_in_turn_get_what_each_gets_alone(server, solution):
    def play(sockets):
        for seed, socket in sockets.items():
            socket.ask("reset", {"seed": seed})
        turns = [
            {seed: socket.ask("step", action) for seed, socket in sockets.items()} for action in solution
        ]
        return {seed: [turn[seed] for turn in turns] for seed in sockets}

    together = play({seed: server.socket() for seed in range(16)})
    socket = server.socket()
    assert together == {seed: play({seed: socket})[seed] for seed in range(16)}
    assert together[0] != together[1]


@pytest.mark.parametrize("kind", ["step", "state"])
def test_nothing_is_played_before_a_reset(server, solution, kind):
    socket = server.socket()
    refused = socket.ask(kind, solution[0])
    assert code_of(refused) == "EXECUTION_ERROR"
    assert "reset" in refused["data"]["message"]
    assert socket.ask("reset")["type"] == "observation"


def test_a_finished_episode_takes_no_step_and_outlives_its_socket(server, solution):
    socket = server.socket()
    session_id = socket.ask("reset")["data"]["session_id"]
    for action in solution:
        socket.ask("step", action)
    assert code_of(socket.ask("step", solution[0])) == "EXECUTION_ERROR"
    assert socket.ask("reset")["data"]["observation"]["step"] == 0

    with pytest.raises(ConnectionClosedOK):
        socket.ask("close")
    assert server.get("/grade", session_id).json()["score"] == 1.0


def test_a_refused_reset_keeps_the_episode_under_way(server, solution):
    socket = server.socket()
    socket.ask("reset")
    socket.ask("step", solution[0])
    assert code_of(socket.ask("reset", {"task_id": "nope"})) == "VALIDATION_ERROR"
    assert socket.ask("step", solution[1])["data"]["observation"]["step"] == 2


def test_a_reset_takes_the_place_of_the_episode_before_it(start):
    server = start(max_sessions=1)
    socket = server.socket()
    assert [socket.ask("reset")["type"] for _ in range(3)] == ["observation"] * 3
    assert server.metadata()["sessions"]["playing"] == 1


def test_a_client_that_vanishes_frees_its_place(start):
    server = start(max_sessions=1)
    socket = server.socket()
    socket.ask("reset")
    socket.connection.close_socket()

    wait_until(lambda: server.metadata()["sessions"]["playing"] == 0)
    assert server.socket().ask("reset")["type"] == "observation"


def test_sockets_that_never_reset_are_capped_too(start):
    server = start(max_sessions=1)
    first = server.socket()
    second = server.socket()
    assert code_of(second.receive()) == "CAPACITY_REACHED"
    with pytest.raises(ConnectionClosed):
        second.receive()
    assert first.ask("reset")["type"] == "observation"


def test_sockets_and_http_share_the_cap_on_episodes(start):
    server = start(max_sessions=1)
    server.reset()
    socket = server.socket()
    assert code_of(socket.ask("reset")) == "CAPACITY_REACHED"
    with pytest.raises(ConnectionClosed):
        socket.receive()


def test_an_idle_socket_is_told_why_it_is_closed(start):
    socket = start(idle_timeout_s=0.05).socket()
    assert "idle for 0.05 s" in socket.receive()["data"]["message"]
    with pytest.raises(ConnectionClosed):
        socket.receive()


def test_a_message_too_large_to_read_closes_the_socket_but_not_the_session(server):
    socket = server.socket()
    session_id = socket.ask("reset")["data"]["session_id"]
    with pytest.raises(ConnectionClosed):
        socket.raw("x" * (SOCKET_CEILING_BYTES + 1))
    assert server.solve(session_id)["observation"]["result"]["score"] == 1.0


def test_a_failure_inside_the_server_is_logged_and_not_told(server, solution, monkeypatch, caplog):
    socket = server.socket()
    socket.ask("reset")
    monkeypatch.setattr(Episode, "step", lambda *_: {}["the cause"])
    refused = socket.ask("step", solution[0])

    assert code_of(refused) == "EXECUTION_ERROR"
    assert "the cause" in caplog.text
    assert "the cause" not in str(refused)
    assert socket.ask("state")["type"] == "state"
