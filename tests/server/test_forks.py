"""`POST /fork`."""

import pytest

WRONG = {"action_type": "declare_rca", "target": "redis-cache"}


def fork(server, session_id):
    return server.post("/fork", session_id=session_id).raise_for_status().json()


@pytest.mark.parametrize(
    ("fields", "apart"),
    [
        ({}, False),
        ({"interface": "shell"}, False),
        pytest.param({"interface": "shell"}, True, marks=pytest.mark.integration),
    ],
)
def test_a_fork_goes_on_as_its_source_would_and_apart_from_it(start, solution, fields, apart):
    server = start(child_processes=apart)
    source = server.reset(seed=7, agent="tree", **fields)
    server.step(source, solution[0])
    twin, other = fork(server, source), fork(server, source)["session_id"]
    assert twin.keys() == ({"session_id", "metadata"} if fields else {"session_id"})
    assert server.get("/state", other).json()["step_count"] == 1
    assert server.step(other, WRONG)["observation"]["result"]["score"] == 0
    ours = [server.step(source, action) for action in solution[1:]]
    server.delete(source)
    assert [server.step(twin["session_id"], action) for action in solution[1:]] == ours
    recorded = [(record.agent, len(record.steps), record.final_score) for record in server.records()]
    assert recorded == [("tree", 2, 0), ("tree", 4, 1), ("tree", 4, 1)]


def test_what_cannot_be_forked_is_refused_and_left_as_it_was(start, solution):
    server = start(max_sessions=2)
    finished, judged = server.reset(), server.reset(split="test")
    server.solve(finished)

    def status(session_id):
        return server.post("/fork", session_id=session_id).status_code

    assert [status(each) for each in (None, "unknown", finished, judged)] == [400, 404, 409, 422]
    assert status(server.reset()) == 429
    assert server.metadata()["sessions"]["playing"] == 2
    assert server.solve(judged)["observation"]["result"]["score"] == 1
