import json
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from filelock import FileLock

from incident_env import WORLD_VERSION
from incident_env.catalog.loader import open_catalog
from incident_env.cli import main
from incident_env.knowledge.checkup import Checkup
from incident_env.knowledge.skill import Skill
from incident_env.knowledge.store import SkillStore
from incident_env.learning.model_free.logbook import entries_in
from incident_env.learning.roles.budgeted_shell import BudgetedShell, Exchange, OutOfSteps
from incident_env.learning.roles.interfaces import Situation, Task, Verdict, Work
from incident_env.learning.roles.planner import carry_out
from incident_env.learning.roles.skills import LearntSkill, SkillLibrary
from incident_env.learning.teams import MODEL_FREE_TEAM
from incident_env.operations.drills import reserved_topic
from incident_env.operations.ground import Ground
from incident_env.operations.shell import Shell

HERE = Path(__file__).parent
SERVICES = ("catalogue", "front-end")
JOURNAL = "trial-1/journal.jsonl"


def changes(report, what):
    rounds = report["trials"][0]["rounds"]
    return [change for round in rounds for change in round["changes"] if change["what"] == what]


def facts(folder="learned"):
    learnt = [page.details["learnt"] for page in SkillStore(Path(folder)).skills()]
    return {each["subject"]: each["value"] for each in learnt if each["kind"] == "configuration"}


def situation(**given):
    usual = {"running_state": [], "history": [], "areas": [], "documentation": "", "observe_only": False}
    return Situation(SERVICES, reserved=[], **usual | given)


def worked(task, done):
    return Work(
        task=task, verdict=Verdict(done=done, summary=""), reports=[], exchanges=[], feedback=[], steps=1
    )


def propose(count=3, **given):
    return MODEL_FREE_TEAM.curriculum.propose(situation(**given), count)


@pytest.mark.parametrize("seed", [200, *(pytest.param(n, marks=pytest.mark.integration) for n in (201, 202))])
def test_it_finds_a_generated_sites_conventions(learn, seed):
    learn(f"--topology generated --seed {seed} --rounds 3 --repeats 0")
    site, found = Ground.named(open_catalog(), "generated", seed).topology.conventions, facts()
    assert (found["namespace"], found["selector-label"]) == (site.namespace, site.selector)
    assert (found["latency-histogram"], found["status-label"]) == (site.latency_histogram, site.status_label)
    assert found["service-label"] == site.job_label
    assert found["service-value"] == site.job.format(namespace=site.namespace, service="<service>")


def test_the_pass_rate_rises_with_the_library(learn):
    report = learn("--rounds 3 --repeats 1 --levels 1,4")
    first, *_, last = report["trials"][0]["rounds"]
    assert set(report["roles"].values()) == {"model-free"}
    assert (first["pass_rate"], last["pass_rate"]) == (0.8, 1.0)
    assert [each["drills"]["report-p99"]["passed"] for each in (first, last)] == [0, 1]


@pytest.mark.integration
def test_with_steps_to_explore_an_empty_library_passes_every_drill(learn):
    [only] = learn("--rounds 0 --repeats 1 --spare-steps 3")["trials"][0]["rounds"]
    assert (only["pass_rate"], len(only["drills"])) == (1.0, 23)


def test_a_change_to_the_site_raises_a_conflict_that_the_cluster_settles(learn):
    report = learn("--repeats 0")
    [disputed], [resolved] = changes(report, "disputed"), changes(report, "resolved")
    assert (disputed["loser"]["value"], resolved["skill"]["value"]) == ("200Mi", "250Mi")
    assert facts()["catalogue memory limit"] == "250Mi"
    assert not changes(report, "rejected")
    assert report["trials"][0]["rounds"][-1]["skills"] == {"command": 13, "reflection": 3, "configuration": 9}
    acts = [line["work"]["task"]["acts"] for line in _lines() if line["event"] == "worked"]
    assert acts == [False] * 12 + [True] * 3


def _lines(folder="learned"):
    return [json.loads(line) for line in Path(folder, JOURNAL).read_text().splitlines()]


@pytest.mark.integration
def test_another_sites_skills_are_retired_and_its_own_are_not(learn):
    learn("--rounds 3 --repeats 0 --out shop")
    start = "--rounds 0 --repeats 0 --knowledge shop"
    assert not changes(learn(f"{start} --out again"), "retired")
    assert facts("again") == facts("shop")
    assert changes(learn(f"{start} --topology generated --seed 200"), "retired")
    assert facts() == {}


@pytest.mark.integration
def test_when_a_topology_is_edited_only_the_skills_that_it_falsifies_are_retired(learn):
    services = "services:\n  portal: {kind: gateway, calls: [booking]}\n  booking:\n"
    for name, text in {"old": services, "new": f"{services}conventions: {{status_label: code}}\n"}.items():
        Path(name, "topologies").mkdir(parents=True)
        Path(name, "topologies/clinic.yaml").write_text(text)
    line = "--topology clinic --repeats 0 --catalog"
    learn(f"{line} old --rounds 3 --out before")
    assert "differs in site" in learn(f"{line} new --out before", code=2)
    learn(f"{line} new --rounds 0 --knowledge before --out checked")
    assert facts("before").keys() - facts("checked").keys() == {"status-label"}
    learn(f"{line} new --rounds 3 --knowledge before")
    assert facts() == facts("before") | {"status-label": "code"}


def test_a_wrong_fact_is_found_out_and_replaced():
    wrong = [
        LearntSkill(kind="configuration", subject=subject, value="other", statement="", command="")
        for subject in ("namespace", "selector-label")
    ]
    console = BudgetedShell(Shell(Ground.named(open_catalog(), "sock-shop").simulation(1)).run, 3)
    work = carry_out(
        Task(text="List the pods of catalogue."), SERVICES, SkillLibrary(wrong), MODEL_FREE_TEAM, console
    )
    assert work.verdict.done
    assert [each.kind for each in work.feedback] == ["environment"]
    assert "reflection" in [claim.skill.kind for claim in MODEL_FREE_TEAM.curator.extract(work, [])]


def test_chained_calls_each_take_a_step():
    console = BudgetedShell(Shell(Ground.named(open_catalog(), "sock-shop").simulation(1)).run, 2)
    console.run("kubectl get ns; kubectl get nodes")
    with pytest.raises(OutOfSteps):
        console.run("kubectl get ns")


def test_no_lesson_is_a_drill_and_observers_get_no_change():
    lessons = propose(100)
    assert len(lessons) > 30
    assert [task.text for task in lessons if reserved_topic(task.text)] == []
    assert any(task.acts for task in lessons)
    assert not any(task.acts for task in propose(100, observe_only=True))


def test_the_curriculum_is_steered():
    assert ["Prometheus" in task.text or "p95" in task.text for task in propose(areas=["Latency"])] == [
        True
    ] * 3
    assert "quota" in propose(documentation="Capacity is tight here.")[0].text
    ailing = Exchange(command="", output="sock-shop   catalogue   0/2   2   0   5d", ok=True)
    assert "events" in propose(running_state=[ailing])[0].text


def test_a_failure_comes_again_once_and_holds_back_what_builds_on_it():
    [histograms, series, _] = propose(areas=["latency"])
    once, twice = (propose(areas=["latency"], history=[worked(histograms, False)] * n) for n in (1, 2))
    assert histograms in once
    assert not {histograms, series} & {*once[1:], *twice}


def test_a_persons_log_gives_the_commands_that_still_work(learn):
    report = learn(f"--rounds 0 --repeats 0 --incident-log {HERE / 'incident.md'}")
    assert [each["skill"]["statement"] for each in changes(report, "kept")] == [
        "Paged. Looking at the pods of catalogue first",
        "Requests by status, to see whether it is failing too",
        "When catalogue is slow under load, more pods help",
    ]
    [gone] = changes(report, "rejected")
    assert "not found" in gone["why"]
    observing = learn(f"--rounds 0 --repeats 0 --incident-log {HERE / 'incident.md'} --observe-only --out o")
    assert "Forbidden" in changes(observing, "rejected")[1]["why"]


def test_a_secret_in_a_log_reaches_no_file(learn, caplog):
    Path("log.txt").write_text(
        "Is it up?\ncurl -s \\\n  -H 'Authorization: Bearer abc123def456ghi789' \\\n"
        "  $PROMETHEUS_URL/api/v1/query?query=up\n"
    )
    Path("prose.txt").write_text("It got better by itself.")
    report = learn("--rounds 0 --repeats 0 --incident-log log.txt --incident-log prose.txt")
    assert len(changes(report, "kept")) == 1
    assert not any("abc123" in path.read_text() for path in Path("learned").rglob("*") if path.is_file())
    assert "log.txt:3: left out, since it seems to have a token" in caplog.text
    assert "no command to make a skill of in prose.txt" in caplog.text


def test_a_log_may_come_from_a_word_processor():
    log = (HERE / "incident.md").read_text()
    typed = log.replace("'query", "\u2018query").replace("'\n", "\u2019\n").replace(" --", " \u2014")
    typed = (
        typed.replace(" -n", "\u00a0\u2013n")
        .replace("$ kubectl", "me@laptop:~$ Kubectl")
        .replace("\n", "\r\n")
    )
    assert [each.command for each in entries_in(typed)] == [each.command for each in entries_in(log)]


@pytest.mark.integration
def test_a_run_resumes_from_any_byte_of_its_journal(learn):
    line = "--repeats 1 --levels 4 --out"
    learn(line, "whole")
    whole = Path("whole", JOURNAL).read_bytes()
    after_a_change = whole.index(b"\n", whole.index(b"memory=250Mi")) + 1
    for number, size in enumerate((len(whole) // 3, after_a_change)):
        shutil.copytree("whole", cut := f"cut-{number}")
        Path(cut, JOURNAL).write_bytes(whole[:size])
        learn(line, cut)
        assert Path(cut, JOURNAL).read_bytes() == whole
        assert facts(cut) == facts("whole")


@pytest.mark.integration
def test_a_killed_run_gives_what_an_unbroken_one_gives(learn):
    learn("--repeats 1 --out whole")
    command = [sys.executable, "-m", "incident_env", "learn", "--repeats", "1", "--out", "killed"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None and not list(Path().glob("killed/skills/*")):
            with pytest.raises(subprocess.TimeoutExpired):
                process.wait(0.01)
        process.kill()
    assert process.returncode == -signal.SIGKILL
    learn("--repeats 1 --out killed")
    assert _lines("killed") == _lines("whole")
    assert facts("killed") == facts("whole")


@pytest.mark.integration
def test_more_rounds_and_trials_extend_a_run(learn):
    learn("--rounds 1 --repeats 0")
    extended = learn("--rounds 2 --trials 2 --repeats 0")
    assert extended == json.loads(Path("learned/report.json").read_text())
    shutil.rmtree("learned")
    assert learn("--rounds 2 --trials 2 --repeats 0") == extended
    assert Path("learned", JOURNAL).read_text() != Path("learned/trial-2/journal.jsonl").read_text()


def test_format_1_is_read(learn):
    line = "--tasks-per-round 1 --levels 4 --repeats 1 --rounds"
    learn(line, "0", "--out", "today")
    shutil.copytree(HERE / "format_1", "learned")
    sample, today = (json.loads(Path(each, "run.json").read_text()) for each in ("learned", "today"))
    for name in ("site", "world_version"):  # a topology or the world may change, and the format stay
        sample["settings"][name] = today["settings"][name]
    Path("learned/run.json").write_text(json.dumps(sample) + "\n")
    before, report = _lines(), learn(line, "2")
    assert _lines()[: len(before)] == before
    assert [each["skills"].get("command", 0) for each in report["trials"][0]["rounds"]] == [0, 1, 2]
    assert report["usage"]["prompt_tokens"] == 100


def test_a_run_in_an_older_world_is_left_whole_and_its_skills_start_a_new_one(learn, monkeypatch):
    monkeypatch.setattr("incident_env.learning.run.WORLD_VERSION", WORLD_VERSION + 1)
    for sample in ("format_1", "format_1_knowledge"):
        shutil.copytree(HERE / sample, "old", dirs_exist_ok=True)
    files = {path: path.read_bytes() for path in Path("old").rglob("*") if path.is_file()}
    refusal = learn("--tasks-per-round 1 --levels 4 --repeats 1 --out old", code=2)
    assert "differs in world_version" in refusal
    assert "give this one as --knowledge" in refusal
    assert not changes(learn("--rounds 0 --repeats 0 --knowledge old"), "retired")
    assert facts() == facts("old") == {"namespace": "sock-shop", "selector-label": "name"}
    assert files == {path: path.read_bytes() for path in files}


def test_learnt_skills_of_format_1_keep_the_hash_by_which_runs_resume():
    found = Checkup([str(HERE / "format_1_knowledge")], [], None)
    assert (found.skills, found.hash, found.problems) == (4, "39eab0998639", [])


def test_the_report_has_the_grid_and_the_knowledge(learn, capsys):
    assert main(["learn", "--rounds", "1", "--repeats", "1", "--levels", "4", "--trials", "2"]) == 0
    lines = [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]
    assert "4 explain-traffic_surge 0/1 0/1" in lines
    assert "1 3 0 5 0 0 0 0 $0.0000" in lines
    assert "1 67% 67% 67% 2" in lines


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("--topology sock-shoe", "did you mean 'sock-shop'"),
        ("--levels 1,6", "levels.1"),
        ("--max-cost -1", "max_cost"),
        ("--role judge=gpt-4o", "unknown role 'judge'"),
        ("--api-base http://127.0.0.1:1/v1", "need --model"),
        ("--docs missing.md", "missing.md"),
        ("--knowledge .", "no skill that `learn` wrote"),
    ],
)
def test_bad_input_is_named(learn, line, cause):
    assert cause in learn(line, code=2)
    assert not Path("learned").exists()


def test_a_run_adds_to_a_persons_folder_but_not_to_another_runs_skills(learn):
    store, theirs = SkillStore(Path("learned")), Skill("configuration-namespace", "Ours.", "By hand.")
    store.put(theirs)
    learn("--rounds 1 --repeats 0")
    assert (theirs in store.skills(), len(store.skills())) == (True, 8)
    shutil.copytree("learned/skills", "copy/skills")
    assert "skills of another run" in learn("--rounds 0 --repeats 0 --out copy", code=2)


def test_a_folder_holds_one_run(learn):
    line = "--rounds 0 --repeats 0"
    learn(f"{line} --salt hush-hush")
    assert "hush" not in Path("learned/run.json").read_text()
    assert "differs in salt" in learn(line, code=2)
    with FileLock("learned/run.lock"):
        assert "is running" in learn(line, code=2)
    Path("learned", JOURNAL).write_text('{"format": 2}\n')
    assert "format 2" in learn(f"{line} --salt hush-hush", code=2)
