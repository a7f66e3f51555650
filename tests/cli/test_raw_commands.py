"""Raw tasks in each command that can name a task or read a record."""

import io
import json
import shlex
from pathlib import Path

import pytest

from incident_env.catalog.loader import open_catalog
from incident_env.episode.trajectories import append_record, read_records

SAMPLE = Path(__file__).parents[1] / "episode" / "format_1_raw.jsonl"  # Never regenerate it.
FAULT = """\
summary: A workload wants no pods.
target: {kinds: [service]}
variants:
  mine:
    steps: [{workload: {spec: {replicas: 0}}}]
    causes: [{field: spec.replicas}]
    repairs: ["kubectl -n <namespace> scale <workload> --replicas=%s"]
"""


def test_the_sample_record_loads_whole(cli):
    (record,) = read_records(SAMPLE)
    (cause,) = record.result.causes
    assert (cause.fault_type, cause.field, record.final_score) == ("scaled_to_zero", "spec.replicas", 1.0)
    assert record.steps[-1].played()[-2:] == ("spec.replicas", "It had no Pods.")
    assert record.steps[-1].played().target == cause.object


@pytest.mark.parametrize("format", ["chat", "tools", "openai"])
def test_an_export_has_the_raw_manual_and_the_whole_declaration(cli, format):
    assert cli(f"export {SAMPLE} --format {format} --out rows.jsonl").code == 0
    messages = json.loads(Path("rows.jsonl").read_text())["messages"]
    assert "## The declaration" in messages[0]["content"]
    said = json.dumps([each for each in messages if each["role"] == "assistant"][-1])
    assert "spec.replicas" in said
    assert "It had no Pods." in said


def test_they_are_listed(cli):
    assert {"sandbox", "kubernetes"} <= {each["task_id"] for each in cli("tasks --json").json}


@pytest.mark.parametrize("agent", ["runbook", "blame-alert"])
def test_an_assisted_agent_says_that_it_plays_none(cli, agent):
    ran = cli(f"eval --task sandbox --agent {agent} --episodes 1")
    assert (ran.code, "plays only assisted tasks" in ran.err) == (2, True)


@pytest.mark.integration
def test_a_person_types_commands_and_declares_an_object(cli, raw_case, monkeypatch, recorded):
    lines = ["help", "declare_rca carts", "X=1; ssh nowhere", raw_case.repair, "wait"]
    lines.append(f"declare_rca {raw_case.target} {raw_case.field} -- It had no Pods.")
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO("\n".join(lines).encode()), "utf-8"))
    ran = cli(f"play {raw_case.flags}")
    (record,) = recorded()
    assert [step["action"]["action_type"] for step in record["steps"]] == [
        "shell",
        "shell",
        "wait",
        "declare_rca",
    ]
    assert record["steps"][-1]["action"] == raw_case.actions[-1]
    assert "no step used" in ran.out
    assert "Solved. The cause: scaled_to_zero in" in ran.out


@pytest.mark.integration
def test_the_random_agent_plays_the_same_on_workers_and_is_replayed(cli, recorded):
    line = "eval --task kubernetes --agent random --episodes 2 --json"
    alone, apart = cli(line).json, cli(f"{line} --workers 2 --interface shell --out apart").json
    assert (alone["run_id"], alone["interface"]) == (apart["run_id"], "shell")
    assert recorded() == sorted(recorded("apart"), key=lambda record: record["seed"])
    assert set(alone["mechanisms"]) == {each["result"]["causes"][0]["fault_type"] for each in recorded()}
    assert cli("replay sft_data/trajectories.jsonl").code == 0
    assert cli("report sft_data/trajectories.jsonl --out report.html").code == 0


@pytest.mark.integration
@pytest.mark.parametrize("mode", ["json", "schema"])
def test_a_model_plays_one(cli, raw_case, provider, mode):
    line = f"eval {raw_case.flags} --episodes 1 --model openai/scripted --api-base {provider.url} --json"
    assert cli(f"{line} --mode {mode} --dry-run").json["expected"]["requests"] == 16
    provider.script(*raw_case.actions)
    assert cli(f"{line} --mode {mode}").json["mean_score"] == 1.0
    assert "## The declaration" in provider.requests[0].body["messages"][0]["content"]


@pytest.mark.integration
@pytest.mark.parametrize("in_prose", [False, True])
def test_a_program_declares_an_object(cli, raw_case, provider, recorded, in_prose):
    said = "It has no pods." if in_prose else json.dumps({"target": raw_case.target, "field": raw_case.field})
    provider.script({"causes": [{"object": raw_case.target, "field": raw_case.field}]})
    line = f"eval {raw_case.flags} --episodes 1 --model openai/scripted --api-base {provider.url}"
    assert cli(line, "--command", f"grep -q NAMESPACE/KIND/NAME && echo {shlex.quote(said)}").code == 0
    (record,) = recorded()
    assert (record["program_ending"], record["result"]["found"]) == ("prose" if in_prose else "json", 1.0)
    assert not record["result"]["recovered"]


@pytest.mark.integration
def test_branches_make_preference_pairs(cli, raw_record):
    append_record(Path("solved.jsonl"), raw_record)
    assert cli("branch solved.jsonl --json").json["added"] > 1
    assert all(each.final_score < 1 for each in read_records(Path("sft_data/branches.jsonl")))
    assert cli("export solved.jsonl sft_data/branches.jsonl --format dpo --out pairs.jsonl").code == 0
    assert "declare_rca" in json.dumps(
        json.loads(Path("pairs.jsonl").read_text().splitlines()[0])["rejected"]
    )


@pytest.mark.integration
@pytest.mark.parametrize(("replicas", "problems"), [("<replicas>", 0), ("0", 1)])
def test_a_users_fault_is_rehearsed(cli, replicas, problems):
    Path("mine/kubernetes-faults").mkdir(parents=True)
    Path("mine/kubernetes-faults/no_pods.yaml").write_text(FAULT % replicas)
    found = cli("validate mine --json").json["problems"]
    assert ["its first repair does not mend it" in each["cause"] for each in found] == [True] * problems


def test_a_users_raw_task_is_started(cli):
    Path("mine.yaml").write_text(open_catalog().files()["task"]["sandbox"].read_text())
    assert cli("validate mine.yaml").code == 0
    Path("bad.yaml").write_text(Path("mine.yaml").read_text() + "  faults: [harmless_edit]\n")
    assert "harmless" in cli("validate bad.yaml --json").json["problems"][0]["cause"]
