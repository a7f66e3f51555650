import json
import re

import pytest

from incident_env.catalog.actions import ACTION_TYPES
from incident_env.catalog.loader import open_catalog
from incident_env.episode.arguments import Arguments
from incident_env.episode.episode import Episode
from incident_env.knowledge.folders import open_knowledge

SKILLS = open_knowledge(warn=pytest.fail).reviewed.skills
ORDINARY = {"rate"}  # a plain word, which one topology also uses as a name


def test_five_skills_ship_and_each_says_when_to_use_it():
    assert [skill.description.startswith("Use when") for skill in SKILLS.values()] == [True] * 5


@pytest.mark.parametrize("name", SKILLS)
def test_a_skill_names_no_service_or_fault_type(name):
    catalog = open_catalog(None)
    answers = {
        service for system in catalog.files()["topology"] for service in catalog.topology(system).services
    }
    answers |= {mechanism.name for mechanism in catalog.mechanisms()}
    words = set(re.findall(r"[\w-]+", f"{SKILLS[name].description} {SKILLS[name].body}".lower()))
    assert "auth-service" in answers
    assert words & answers <= ORDINARY


@pytest.mark.parametrize("name", SKILLS)
def test_the_actions_and_skills_that_it_names_exist(name):
    assert set(re.findall(r"`([a-z]+(?:[_-][a-z]+)+)`", SKILLS[name].body)) <= {*ACTION_TYPES, *SKILLS}


@pytest.mark.parametrize("name", SKILLS)
def test_every_command_runs_in_the_shell(name):
    arguments = Arguments(task_id="medium", topology="sock-shop", interface="shell", faults="bad_deployment")
    episode = Episode(arguments, 1)

    def run(command):
        return episode.step({"action_type": "shell", "command": command}).data

    site = {"NAMESPACE": "sock-shop", "SERVICE": "catalogue", "HISTOGRAM": "request_duration_seconds"}
    site |= {"LABEL": "job", "STATUS": "status_code"}
    site["POD"] = run("kubectl get pods -n sock-shop -o name")["stdout"].split()[0].removeprefix("pod/")
    commands = "".join(re.findall(r"```sh\n(.*?)```", SKILLS[name].body, re.DOTALL)).splitlines()
    assert commands
    for command in commands:
        output = run(re.sub("|".join(site), lambda match: site[match[0]], command))
        assert output["exit_status"] == 0, (command, output)
        if command.startswith("curl"):
            data = json.loads(output["stdout"])["data"]
            assert data["result"] if isinstance(data, dict) else data, command
