"""`eval --knowledge`, through litellm, against a scripted provider on loopback."""

import json
from pathlib import Path

import pytest

from incident_env.knowledge.skill import Skill
from incident_env.knowledge.store import SkillStore
from incident_env.llm.asides import MAX_IN_A_ROW, MAX_PER_EPISODE

LOOK = {"action_type": "read_logs", "target": "auth-service"}
DECLARE = {"action_type": "declare_rca", "target": "auth-service"}
LOAD = {"action_type": "load_skill", "name": "disks"}
LEARNER = "eval --agent learner:Agent --task task_cpu_spike --knowledge k"
RECORDS = "sft_data/trajectories.jsonl"

OWN_AGENT = """
class Agent:
    def __init__(self, knowledge):
        self.knowledge = knowledge

    def act(self, observation):
        assert self.knowledge.load_skill(next(iter(self.knowledge.skills))) == "Look first."
        self.knowledge.save_note(f"Fact {self.knowledge.prompt.count('Fact')}")
        return {"action_type": "declare_rca", "target": "auth-service"}
"""


def save(note):
    return {"action_type": "save_note", "note": note}


@pytest.fixture(autouse=True)
def folder(empty_folder):
    SkillStore(Path("k")).put(Skill("disks", "Use when full.", "Look first.", {"kind": "command"}))
    Path("k/environment.md").write_text("Two clusters.\n")
    Path("learner.py").write_text(OWN_AGENT)


@pytest.fixture
def line(provider):
    model = f"--model openai/gpt-4o --api-base {provider.url} --attempts 1 --concurrency 1"
    return f"eval {model} --task task_cpu_spike --episodes 1 --knowledge k"


def prompts(provider):
    return [request.body["messages"][0]["content"] for request in provider.requests]


def rows(cli, options):
    assert cli(f"export {options} --out rows.jsonl").code == 0
    return [json.loads(row) for row in Path("rows.jsonl").read_text().splitlines()]


@pytest.mark.parametrize("mode", ["json", "schema", "tools"])
def test_asides_cost_tokens_but_no_step(cli, line, provider, recorded, caplog, mode):
    script = [LOAD | {"name": "disk"}, LOAD, LOOK, save("Jobs are\nnamed shop/NAME."), DECLARE]
    if mode == "tools":
        script = [provider.says(calls=[(each["action_type"], each)]) for each in script]
    provider.script(*script)
    report = cli(f"{line} --mode {mode} --json").json

    heard = [request.body["messages"][-1] for request in provider.requests]
    assert heard[1]["content"] == "ERROR: no skill named 'disk'. Available skills: disks"
    assert (heard[2]["role"], heard[2]["content"]) == ("tool" if mode == "tools" else "user", "Look first.")
    [record] = recorded()
    assert [(len(step["asides"]), step["prompt_tokens"]) for step in record["steps"]] == [(2, 300), (1, 200)]
    assert (report["prompt_tokens"], report["cost_usd"]) == (500, pytest.approx(5 * 0.00035))
    assert set(prompts(provider)) == {record["system_prompt"]}
    assert report["knowledge"]["skills_loaded"] == {"disks": 1}
    assert [note["text"] for note in report["knowledge"]["notes"]] == ["Jobs are named shop/NAME."]
    assert [each.levelname for each in caplog.records if "shop/NAME" in each.getMessage()] == ["WARNING"]
    assert cli(f"replay {RECORDS}").code == 0


def test_the_schema_lets_a_model_write_an_aside(cli, line, provider):
    provider.script(DECLARE)
    shown = cli("knowledge prompt --knowledge k --mode schema").out
    cli(f"{line} --mode schema")
    fields = provider.requests[0].body["response_format"]["json_schema"]["schema"]["properties"]
    assert fields["action_type"]["enum"][-2:] == ["load_skill", "save_note"]
    assert (fields["name"], fields["note"]) == ({"type": "string"},) * 2
    assert prompts(provider) == [shown.removesuffix("\n")]


@pytest.mark.parametrize(("mode", "format"), [("json", "chat"), ("tools", "openai")])
def test_an_export_is_the_conversation_that_the_model_had(cli, line, provider, mode, format):
    provider.script(LOAD, LOOK, save("A fact."), LOAD, DECLARE)
    cli(f"{line} --mode {mode} --reward outcome")
    Path("k").rename("gone")
    [row], sent = rows(cli, f"{RECORDS} --format {format} --min-score 0"), provider.requests[-1].body
    assert (row["messages"][:-1], row.get("tools")) == (sent["messages"], sent.get("tools"))


def test_branches_pair_with_an_episode_that_had_knowledge(cli, line, provider):
    provider.script(
        LOAD,
        LOOK,
        LOOK | {"action_type": "check_metrics"},
        LOAD,
        LOOK | {"action_type": "restart_service"},
        DECLARE,
    )
    cli(line)
    assert cli(f"branch {RECORDS}").code == 0
    pairs = rows(cli, f"{RECORDS} sft_data/branches.jsonl --format dpo --min-score 0")
    assert pairs
    assert all(pair["prompt"][3]["content"] == "Look first." for pair in pairs)


def test_a_model_cannot_loop_for_ever(cli, line, provider, recorded):
    provider.script(LOAD)
    cli(f"{line} --max-steps 6")
    [record] = recorded()
    assert [len(step["asides"] or ()) for step in record["steps"]] == [MAX_IN_A_ROW] * 4 + [0, 0]
    assert len(provider.requests) == MAX_PER_EPISODE + 6


def test_an_episode_that_is_cut_short_is_paid_for_and_leaves_no_note(cli, line, provider):
    provider.script(save("Unfinished."), 500, DECLARE)
    assert cli(f"{line} --json").json["spent_usd"] == pytest.approx(2 * 0.00035)
    assert not Path("k/notes.md").exists()


def test_a_secret_reaches_no_file_or_output(cli, line, provider, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "correct-horse")
    provider.script(save("The key: correct-horse"), DECLARE)
    ran = cli(line)
    assert "may hold no secret" in provider.requests[1].body["messages"][-1]["content"]
    assert "correct-horse" not in ran.out + ran.err + Path(RECORDS).read_text()
    assert not Path("k/notes.md").exists()


def test_the_test_split_is_frozen(cli, line, provider, recorded):
    def edit(request):
        Path("k/notes.md").write_text("- Later.\n")
        Path("k/environment.md").write_text("Later.\n")
        return save("Mine.")

    Path("k/notes.md").write_text("- Earlier.\n")
    before = cli("knowledge doctor --knowledge k --json").json["hash"]
    provider.script(edit, DECLARE)
    first = cli(f"{line} --split test --episodes 2 --json").json
    [prompt] = set(prompts(provider))
    assert ("Earlier." in prompt, "save_note" in prompt) == (True, False)
    assert Path("k/notes.md").read_text() == "- Later.\n"
    assert {first["knowledge"]["hash"], *(record["knowledge"]["hash"] for record in recorded())} == {before}
    assert cli(f"{line} --split test --json").json["run_id"] != first["run_id"]


def test_a_train_run_reads_its_notes_anew_and_still_resumes(cli, recorded):
    first = cli(f"{LEARNER} --episodes 2 --json").json["run_id"]
    assert cli(f"{LEARNER} --episodes 1 --max-steps 5 --out other --json").json["run_id"] != first
    ran = cli(f"{LEARNER} --episodes 3")
    assert "Resuming: 2 of 3" in ran.err
    assert "- Fact 1 (task_cpu_spike seed 1)\n- Fact 3 (task_cpu_spike seed 2)" in ran.out
    assert len({record["knowledge"]["hash"] for record in recorded()}) == 3

    Path("k/notes.md").write_text(Path("k/notes.md").read_text() + "- A person's.\n")
    assert cli(f"{LEARNER} --episodes 1 --json").json["run_id"] != first


def test_values_alone_are_layered_over_the_skills_that_ship(cli, line, provider):
    Path("v.yaml").write_text("knowledge: {clusterNotes: Staging is here too.}")
    provider.script(DECLARE)
    cli(line.replace("--knowledge k", "--values v.yaml"))
    assert all(part in prompts(provider)[0] for part in ("Staging is here too.", "- first-response: Use"))


def test_a_dry_run_counts_the_knowledge(cli, line):
    lines = (line.removesuffix("--knowledge k"), line)
    without, informed = (cli(f"{each} --dry-run --json").json["expected"]["prompt_tokens"] for each in lines)
    assert informed > without + 500


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--knowledge k", "'runbook' takes no knowledge"),
        ("--agent learner:Agent", "needs --knowledge"),
        ("--command true --knowledge k", "does not go with --command"),
        ("--freeze", "needs --knowledge"),
    ],
)
def test_knowledge_that_would_be_ignored_is_refused(cli, flags, cause):
    assert cli(f"eval --task task_cpu_spike {flags}").refused(cause)


@pytest.mark.integration
def test_a_worker_is_told_the_notes_of_earlier_episodes(cli):
    ran = cli(f"{LEARNER} --notes n.md --episodes 4 --workers 1 --json")
    assert [note["text"] for note in ran.json["knowledge"]["notes"]] == [f"Fact {n}" for n in range(4)]
    assert Path("n.md").read_text().count("Fact") == 4
