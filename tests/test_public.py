"""The supported Python API. A name may join this list, and none may ever leave it."""

import importlib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PUBLIC = {
    "incident_env": """WORLD_VERSION Agent Curriculum EpisodeOver GRPOAdapter IncidentAction InputError
        ModelSettings Observation ProviderOutage SampledTasks TaskMix Turn task_ids""",
    "incident_env.aiops": """NEW Algorithm Case Dataset Evaluation Fault Leaderboard Window evaluate
        open_dataset read_leaderboards""",
    "incident_env.aiops.generation": "generate_dataset generate_suite",
    "incident_env.aiops.plans": "Plan PlanError PlanWarning Schedule load_plan save_plan",
    "incident_env.cli": "main",
    "incident_env.server": "ServerSettings app create_app",
}


@pytest.mark.parametrize("name", PUBLIC)
def test_each_public_name_is_there(name):
    module = importlib.import_module(name)
    assert module.__all__ == PUBLIC[name].split()
    assert all(hasattr(module, each) for each in module.__all__)


def test_no_other_module_promises_anything():
    sources = [path for folder in ("incident_env", "agents") for path in (ROOT / folder).rglob("*.py")]
    promising = {path.parent for path in sources if "\n__all__ = " in path.read_text("utf-8")}
    assert promising == {ROOT.joinpath(*name.split(".")) for name in PUBLIC}
