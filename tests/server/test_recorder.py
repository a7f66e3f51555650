import asyncio

from filelock import FileLock

from incident_env.episode.arguments import Arguments
from incident_env.episode.episode import Episode
from incident_env.episode.records import Record
from incident_env.episode.trajectories import line_of, read_records
from incident_env.server.sessions import recorder


def test_an_episode_is_in_the_file_once_by_the_time_its_client_sees_the_end(start, solution):
    server = start()
    server.step(server.reset(agent="unfinished"), solution[0])
    session_id = server.reset(agent="http")
    server.solve(session_id)
    assert server.records() == [Record.model_validate(server.get("/record", session_id).json())]

    socket = server.socket()
    socket.ask("reset", {"agent": "socket"})
    for action in solution * 2:
        socket.ask("step", action)
    assert [record.agent for record in server.records()] == ["http", "socket"]


def test_a_failure_to_record_is_loud_and_play_goes_on(start, tmp_path, caplog):
    obstacle = tmp_path / "out"
    obstacle.write_text("a file where the folder should be")
    server = start(trajectories=obstacle / "t.jsonl")
    session_id = server.reset()

    assert server.solve(session_id)["observation"]["result"]["score"] == 1.0
    assert server.get("/record", session_id).json()["final_score"] == 1.0
    assert f"NOT recorded in {obstacle}" in caplog.text
    assert server.metadata()["unrecorded_episodes"] == 1

    obstacle.unlink()
    server.solve(server.reset())
    assert len(server.records()) == 1


def test_records_wait_for_a_locked_file_up_to_a_limit(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(recorder, "PATIENCE_S", 0.01)
    monkeypatch.setattr(recorder, "MAX_WAITING", 2)
    episode = Episode(Arguments(max_steps=1), seed=0)
    episode.step({})
    path = tmp_path / "t.jsonl"
    saver = recorder.Recorder(path)

    async def save_three():
        with FileLock(f"{path}.lock"):
            for agent in "abc":
                await saver.save(line_of(episode.record(agent)))
        await saver.drain()

    asyncio.run(save_three())
    assert [record.agent for record in read_records(path)] == ["a", "b"]
    assert saver.failures == 1
    assert "locked or slow" in caplog.text
    assert "NOT recorded" in caplog.text
