"""OpenEnv's own validator, client and graders, against a real `incident-env serve`.

OpenEnv lives in an environment of its own, so it is run as a subprocess.
"""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

from incident_env.episode.trajectories import read_records
from tests.fixtures.tools import require
from tests.server.waiting import wait_until

pytestmark = pytest.mark.integration

ROOT = Path(__file__).parents[2]
OPENENV_BIN = ROOT / ".venv/openenv/bin"
PATIENCE_S = 900

SOLUTION = [
    {"action_type": action_type, "target": "auth-service"}
    for action_type in ("check_metrics", "read_logs", "restart_service", "declare_rca")
]
BLUNDERS = [
    {"action_type": "pray"},
    {"action_type": "read_logs", "target": "\ud800"},
    {"action_type": "restart_service", "target": "redis-cache"},
    {"action_type": "declare_rca", "target": "api-gateway"},
]

PLAY = """
import json, sys
from openenv.core.generic_client import GenericEnvClient

url, episodes = sys.argv[1], json.loads(sys.argv[2])
played = []
with GenericEnvClient(base_url=url).sync() as env:
    for actions in episodes:
        env.reset(task_id="task_cpu_spike", seed=7, episode_id="mine", agent="openenv-client")
        steps = [env.step(action) for action in actions]
        played.append({"steps": [vars(step) for step in steps], "state": env.state()})
print(json.dumps(played))
"""

USE_TOOLS = """
import json, sys
from openenv.core.mcp_client import MCPToolClient

with MCPToolClient(base_url=sys.argv[1]).sync() as env:
    env.reset(task_id="task_cpu_spike", seed=7)
    tools = [tool.name for tool in env.list_tools()]
    results = [env.call_tool(step["action_type"], target=step["target"]) for step in json.loads(sys.argv[2])]
print(json.dumps([tools, results[-1]]))
"""

# What `openenv push` does before it signs in and uploads.
STAGE = """
import json, sys
from contextlib import redirect_stdout
from importlib import import_module
from pathlib import Path

push = import_module("openenv.cli.commands.push")
space, staged = map(Path, sys.argv[1:])
with redirect_stdout(sys.stderr):
    name, _ = push._validate_openenv_directory(space)
    push._prepare_staging_directory(space, name, staged, push._load_ignore_patterns(space, None))
print(json.dumps(name))
"""

FROM_ENV = """
import json, sys

sys.path.insert(0, sys.argv[1])
from staged import IncidentEnv

options = {"project_path": f"{sys.argv[1]}/staged", "host": "127.0.0.1", "context_timeout_s": 800}
options["env_vars"] = {"UVICORN_LOG_LEVEL": "warning", "UVICORN_WS_PING_TIMEOUT": "900"}
options["env_vars"]["INCIDENT_ENV_CACHE"] = f"{sys.argv[1]}/cache"
with IncidentEnv.from_env("unused/unused", use_docker=False, **options).sync() as env:
    env.reset(task_id="task_cpu_spike", seed=7)
    steps = [env.step(action) for action in json.loads(sys.argv[2])]
print(json.dumps(steps[-1].observation["result"]))
"""

GRADE = """
import json, sys
from pathlib import Path
from openenv.validation.graders import Subject
from openenv.validation.graders.runtime import basic
from openenv.validation.parsers.openenv_yaml import OpenEnvYamlParser
from openenv.validation.runtime.collector import collect_runtime_evidence
from openenv.validation.runtime.contracts import RuntimePlan

url, plan = sys.argv[1], RuntimePlan.model_validate_json(sys.argv[2])
manifest = OpenEnvYamlParser().parse(Path.cwd())
evidence = collect_runtime_evidence(url, plan, episode_timeout_s=manifest.resources.episode_timeout_s)
assert evidence.failure_reason is None, evidence.failure_reason
subject = Subject(Path.cwd(), manifest, None, None, Path.cwd(), evidence)
graders = basic.RewardWellFormedGrader, basic.ObservationSchemaGrader, basic.StateContractGrader
print(json.dumps([grader().run(subject).model_dump(mode="json") for grader in graders]))
"""


@pytest.fixture(scope="module", autouse=True)
def _installed():
    require((OPENENV_BIN / "openenv").exists(), "OpenEnv")


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    return tmp_path_factory.mktemp("served")


@pytest.fixture(scope="module")
def url(out):
    command = [sys.executable, "-m", "incident_env", "serve", "--port=0", f"--out={out}"]
    environment = os.environ | {"INCIDENT_ENV_TOKEN": ""}
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as serve:
        try:
            url = re.match(r"Serving on (\S+)", serve.stderr.readline())[1]
            wait_until(lambda: httpx.get(f"{url}/health", trust_env=False, timeout=60).is_success)
            yield url
        finally:
            serve.terminate()


def run(program, *arguments, cwd=ROOT):
    """The JSON that one of OpenEnv's programs prints."""
    offline = {"HF_HUB_OFFLINE": "1", "GRADIO_ANALYTICS_ENABLED": "False", "no_proxy": "127.0.0.1"}
    done = subprocess.run(
        [OPENENV_BIN / program, *arguments],
        cwd=cwd,
        env=os.environ | offline | {"PATH": f"{OPENENV_BIN}{os.pathsep}{os.environ['PATH']}"},
        capture_output=True,
        text=True,
        timeout=PATIENCE_S,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return json.loads(done.stdout)


def test_the_package_passes_the_static_validation():
    report = run("openenv", "validate", "--level", "static", "--json")
    assert report["verdict"] == "pass"
    assert {result["check_id"]: result["status"] for result in report["results"]}["static.manifest"] == "pass"


def test_the_folder_for_a_space_is_fit_to_push_and_starts_without_docker(tmp_path):
    space, staged = tmp_path / "space", tmp_path / "staged"
    subprocess.run([sys.executable, ROOT / "deploy/space.py", space], check=True)
    assert run("openenv", "validate", "--level", "static", "--json", cwd=space)["verdict"] == "pass"
    assert run("python", "-c", STAGE, space, staged) == "incident-env"
    assert re.findall(r"^base_path: .*", (staged / "README.md").read_text(), re.M) == ["base_path: /"]

    assert run("python", "-c", FROM_ENV, tmp_path, json.dumps(SOLUTION), cwd=tmp_path)["score"] == 1.0
    assert len(list(read_records(tmp_path / "sft_data/trajectories.jsonl"))) == 1


def test_the_running_server_passes_the_validation(url):
    report = run("openenv", "validate", "--url", url, "--timeout", "60", "--json")
    assert (report["passed"], report["summary"]["failed_criteria"]) == (True, [])
    assert (report["mode"], report["standard_profile"]) == ("simulation", "openenv-http/1.x")


def test_the_real_client_survives_bad_actions_and_plays_to_a_full_score(url, out):
    lost, won = run("python", "-c", PLAY, url, json.dumps([BLUNDERS, SOLUTION]))

    assert [step["reward"] for step in lost["steps"]] == pytest.approx([0, 0, -0.30, -0.40])
    assert [step["reward"] for step in won["steps"]] == pytest.approx([0.08, 0.10, 0.30, 0.85])
    assert [step["done"] for step in won["steps"]] == [False, False, False, True]
    assert won["steps"][-1]["observation"]["result"]["score"] == 1.0
    assert (won["state"]["episode_id"], won["state"]["step_count"]) == ("mine", 4)
    records = read_records(out / "trajectories.jsonl")
    assert [record.final_score for record in records if record.agent == "openenv-client"] == [0.0, 1.0]


def test_its_mcp_client_resets_on_the_socket_and_plays_with_tools(url):
    tools, last = run("python", "-c", USE_TOOLS, url, json.dumps(SOLUTION))
    assert "read_logs" in tools
    assert last["structuredContent"]["result"]["score"] == 1.0


@pytest.mark.parametrize(
    ("options", "actions"),
    [({}, SOLUTION), ({"reward": "outcome"}, SOLUTION), ({"max_steps": 2}, [BLUNDERS[0], BLUNDERS[2]])],
    ids=["solved", "highest reward", "lowest reward"],
)
def test_the_runtime_graders_pass(url, options, actions):
    reset = {"episode_id": "graded", "seed": 1, "options": options}
    plan = {"plan_schema_version": "1", "reset": reset, "actions": actions}
    checks = run("python", "-c", GRADE, url, json.dumps(plan))
    assert [check["status"] for check in checks] == ["pass"] * 3, checks
