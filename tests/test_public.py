"""The supported Python API. A name may join this list, and none may ever leave it."""

import ast
import importlib
import inspect
import pkgutil
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PUBLIC = {
    "incident_env": """WORLD_VERSION Agent ChatEnv Curriculum EpisodeOver GRPOAdapter Handbook
        IncidentAction InputError ModelChat ModelSettings Observation ProviderOutage Reward RunbookPage
        SampledTasks Stage Tally TaskMix Turn runbook_pages task_ids""",
    "incident_env.aiops": """NEW Algorithm Case Dataset DatasetWarning Evaluation Fault Leaderboard Window
        evaluate open_dataset read_leaderboards""",
    "incident_env.aiops.generation": "generate_dataset generate_suite",
    "incident_env.aiops.plans": "Plan PlanError PlanWarning Schedule load_plan save_plan",
    "incident_env.cli": "main",
    "incident_env.server": "ServerSettings app create_app",
}
RELEASED = re.findall(
    r"^([\w.:]+)(?:\((.*)\))?$", Path(__file__).with_name("released_api.txt").read_text("utf-8"), re.MULTILINE
)
AGENTS = sorted(path.relative_to(ROOT).as_posix() for path in (ROOT / "agents").rglob("*.py"))


@pytest.mark.parametrize("name", PUBLIC)
def test_each_public_name_is_there(name):
    module = importlib.import_module(name)
    assert module.__all__ == PUBLIC[name].split()
    assert all(hasattr(module, each) for each in module.__all__)


def test_no_other_module_promises_anything():
    sources = [path for folder in ("incident_env", "agents") for path in (ROOT / folder).rglob("*.py")]
    promising = {path.parent for path in sources if "\n__all__ = " in path.read_text("utf-8")}
    assert promising == {ROOT.joinpath(*name.split(".")) for name in PUBLIC}


@pytest.mark.parametrize("name", PUBLIC)
def test_the_manual_lists_the_public_names_and_no_other(name):
    page = (ROOT / "docs/python.md").read_text("utf-8")
    cells = re.findall(rf"^\| `{re.escape(name)}` \|([^|]*)\|", page, re.MULTILINE)
    assert sorted(re.findall(r"`(\w+)", "".join(cells))) == sorted(PUBLIC[name].split())


@pytest.mark.parametrize(("name", "parameters"), RELEASED, ids=[name for name, _ in RELEASED])
def test_what_was_released_takes_the_same_calls(name, parameters):
    found = pkgutil.resolve_name(name)
    if not parameters:
        return
    positional, _, by_name = (re.findall(r"\w+", part) for part in parameters.partition("*"))
    signature = inspect.signature(found)
    signature.bind(**dict.fromkeys(re.findall(r"(\w+)(?:,|$)", parameters)))  # with only what was required
    bound = signature.bind(*positional, **{each: each for each in by_name})
    assert bound.arguments == {each: each for each in [*positional, *by_name]}


def private_names(source):
    """What the source takes from `incident_env` and `incident_tasks` beyond the public API."""
    used = set()
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):  # a module in hand would give every attribute that it has
            used |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom) and not node.level:
            used |= {f"{node.module}:{alias.name}" for alias in node.names}
        elif isinstance(node, ast.Constant) and re.fullmatch(r"incident_env\.[\w.:]+", str(node.value)):
            used.add(node.value)  # as `importlib` would be given it
    public = {f"{module}:{name}" for module, names in PUBLIC.items() for name in names.split()}
    return {name for name in used - public if re.match(r"incident_(env|tasks)\b", name)}


@pytest.mark.parametrize("path", AGENTS)
def test_our_agents_import_only_the_public_api(path):
    assert not private_names((ROOT / path).read_text("utf-8"))


@pytest.mark.parametrize(
    "source",
    [
        "from incident_env.episode.episode import Episode",
        "from incident_env import Observation, rules",
        "import incident_env",
        "import incident_tasks as answers",
        "def act():\n    from incident_env.aiops import scoring",
        "importlib.import_module('incident_env.rules.truth')",
    ],
)
def test_a_private_import_would_be_noticed(source):
    assert len(private_names(source)) == 1


def test_every_module_is_named_for_what_it_knows():
    sources = [path for folder in ("incident_env", "agents") for path in (ROOT / folder).rglob("*.py")]
    assert not [path for path in sources if path.stem in ("helpers", "manager", "utils")]
