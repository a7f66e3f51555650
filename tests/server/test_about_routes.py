from pathlib import Path

import yaml
from uvicorn.importer import import_from_string

import incident_tasks
from incident_env.episode.records import HardResult, Result
from incident_env.rules import table
from incident_env.server import app

MANIFEST = yaml.safe_load((Path(__file__).parents[2] / "openenv.yaml").read_text())


def test_the_manifest_describes_this_server(server):
    assert import_from_string(MANIFEST["app"]) is app
    assert all(MANIFEST[key] == server.metadata()[key] for key in ("name", "version", "description"))
    worst = min(table.WRONG_DECLARATION, table.OUT_OF_STEPS, table.WRONG_SERVICE)
    assert MANIFEST["validation"]["reward"]["range"] == [worst, 1.0]


def test_the_worst_last_step_is_within_the_declared_range(server):
    reply = server.step(
        server.reset(max_steps=1), {"action_type": "restart_service", "target": "redis-cache"}
    )
    assert reply["reward"] >= MANIFEST["validation"]["reward"]["range"][0]


def test_the_schemas_name_all_that_is_sent(server):
    schemas = server.http.get("/schema").json()
    session_id = server.reset()
    observation = server.solve(session_id)["observation"]

    assert observation.keys() == schemas["observation"]["properties"].keys()
    graded = schemas["observation"]["$defs"]["Grade"]["properties"].keys()
    assert observation["result"].keys() == Result.model_fields.keys()
    assert graded == HardResult.model_fields.keys()
    assert server.get("/state", session_id).json().keys() == schemas["state"]["properties"].keys()
    assert schemas["action"]["required"] == ["action_type"]


def test_the_limits_in_force_are_stated(start):
    limits = {"max_sessions": 3, "max_finished_mb": 4, "max_message_kb": 5, "idle_timeout_s": 6}
    assert start(**limits).metadata()["limits"] == limits | {"max_depth": 32, "max_values": 20_000}


def test_the_operators_own_tasks_are_listed_and_played(start, tmp_path):
    shipped = Path(incident_tasks.__file__).parent / "classic/task_cpu_spike.yaml"
    (tmp_path / "mine/classic").mkdir(parents=True)
    (tmp_path / "mine/classic/task_mine.yaml").write_text(shipped.read_text())
    server = start(catalog=tmp_path / "mine")

    assert "task_mine" in [task["task_id"] for task in server.http.get("/tasks").json()["tasks"]]
    assert server.solve(server.reset(task_id="task_mine"))["observation"]["result"]["success"]
