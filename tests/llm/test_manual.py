import re
from pathlib import Path

import pytest

from incident_env.catalog.actions import ACTION_TYPES
from incident_env.catalog.loader import open_catalog
from incident_env.episode.arguments import Arguments
from incident_env.episode.episode import Episode
from incident_env.llm.manual import agent_md, system_prompt
from incident_env.llm.schemas import action_format, tool_schemas
from incident_env.rules import table


@pytest.fixture(scope="module")
def briefing():
    return Episode(Arguments(), 0).briefing.data


def test_agent_md_is_the_rendered_manual():
    committed = (Path(__file__).parents[2] / "AGENT.md").read_text(encoding="utf-8")
    assert committed == agent_md(), "run: python -m incident_env.llm.manual > AGENT.md"


def test_agent_md_holds_all_that_a_classic_episode_sends(briefing):
    sent = system_prompt(briefing, "json", rewards=True)
    assert [part for part in re.split(r"\n|\. |, ", sent) if part not in agent_md()] == []
    assert [name for name in ACTION_TYPES if f"`{name}`" in sent] == briefing["action_types"]


@pytest.mark.parametrize("name", [name for name in vars(table) if name.isupper()])
def test_every_number_of_the_rules_comes_from_the_table(briefing, monkeypatch, name):
    general = briefing | {"classic": False, "action_types": list(ACTION_TYPES)}
    before = system_prompt(general, "json", rewards=True)
    monkeypatch.setattr(table, name, getattr(table, name) + 60)
    assert system_prompt(general, "json", rewards=True) != before


def test_every_action_and_fault_type_is_explained():
    explained = [action.summary for action in ACTION_TYPES.values()]
    explained += [mechanism.signature for mechanism in open_catalog(None).mechanisms()]
    assert [text for text in explained if text not in agent_md()] == []


@pytest.mark.parametrize("advice", ["never the cause", "is enough", "counts as the repair", "is played as"])
def test_classic_advice_is_given_only_there(briefing, advice):
    assert advice in system_prompt(briefing, "json", rewards=False)
    assert advice not in system_prompt(briefing | {"classic": False}, "json", rewards=False)


def test_the_manual_names_no_task_and_no_service_that_can_be_a_cause(briefing):
    assert [name for name in briefing["services"] if name in agent_md()] == ["api-gateway"]
    assert "task_" not in agent_md()
    assert set(re.findall(r'"(?:target|fault_type)": "(\w+)"', agent_md())) == {"SERVICE", "FAULT_TYPE"}


def test_all_classic_tasks_get_one_manual():
    classic = [task.id for task in open_catalog(None).tasks() if task.classic]
    briefings = (Episode(Arguments(task_id=name), 0).briefing.data for name in classic)
    assert len({system_prompt(data, "json", rewards=True) for data in briefings}) == 1


def test_a_users_own_fault_type_is_listed_as_text(briefing):
    assert "- `{{ 7 * 7 }}`\n" in system_prompt(briefing | {"fault_types": ["{{ 7 * 7 }}"]}, "json", False)


def test_the_schemas_offer_the_briefings_names(briefing):
    tools = {tool["function"]["name"]: tool["function"]["parameters"] for tool in tool_schemas(briefing)}
    assert list(tools) == sorted(briefing["action_types"])
    assert list(tools["declare_rca"]["properties"]) == ["target", "fault_type"]
    assert list(tools["read_logs"]["properties"]) == ["target"]
    fields = action_format(briefing)["json_schema"]["schema"]["properties"]
    assert fields["action_type"]["enum"] == briefing["action_types"]
    assert fields["target"]["anyOf"][0]["enum"] == briefing["services"]


def test_the_schemas_allow_all_that_an_action_takes(briefing):
    briefing = briefing | {"action_types": ["check_lag", "read_audit_log", "scale_service"]}
    lag, audit, _ = (tool["function"]["parameters"]["properties"] for tool in tool_schemas(briefing))
    assert "'all'" in lag["target"]["description"]
    assert "'all'" in audit["target"]["description"]
    assert "replicas" in action_format(briefing)["json_schema"]["schema"]["properties"]
