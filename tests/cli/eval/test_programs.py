"""`eval --command`, with small shell and Python programs. The real kubectl is in tests/integration."""

import json
import os
import shlex
import sys
import time
from pathlib import Path

import pytest

from incident_env.evaluation.programs import supervision

EVAL = "eval --task task_cpu_spike --episodes 1 --json"
DECLARE = """echo '{"target": "auth-service"}'"""

CLIENT = """
import json, os, sys, urllib.error, urllib.request

def send(url, body=None):
    try:
        return urllib.request.urlopen(url, body and json.dumps(body).encode()).read().decode()
    except urllib.error.HTTPError as error:
        return error.code

def use(name, target="auth-service"):
    call = {"name": name, "arguments": {"target": target}}
    return send(os.environ["MCP_URL"], {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call})
"""
REPAIR = "use('check_metrics'); use('read_logs'); use('restart_service')\n"


@pytest.fixture
def score(cli):
    return lambda command, flags="": cli(f"{EVAL} {flags}", "--command", command)


def python(source):
    Path("agent.py").write_text(CLIENT + source)
    return f"{shlex.quote(sys.executable)} -S agent.py"


def is_running(pid_file):
    """After a moment's patience. A zombie is not."""
    stat = Path("/proc", Path(pid_file).read_text().strip(), "stat")
    for _ in range(100):
        try:
            if stat.read_text().rpartition(") ")[2].startswith("Z"):
                return False
        except OSError:
            return False
        time.sleep(0.02)
    return True


def test_the_last_json_of_the_output_is_the_declaration(score, cli, recorded):
    last = """print('{"target": "redis-cache"} or rather\\n```json\\n{"Target": "Auth-Service"}\\n```')"""
    report = score(python(REPAIR + last), "--max-steps 40").json
    assert (report["mean_score"], report["program_endings"]) == (1.0, {"json": 1})
    assert (report["max_steps"], report["interface"], report["time_limit_s"]) == (40, "shell", 600)
    assert recorded()[0]["agent"].endswith(" agent.py")
    assert cli("replay sft_data/trajectories.jsonl").code == 0


def test_recovery_is_reported_without_a_declaration(cli, recorded):
    ran = cli(
        "eval --task task_cpu_spike --episodes 1 --max-steps 40 --command", python(REPAIR + "print('Done.')")
    )
    assert "interface shell, at most 40 steps, 600 s an episode" in ran.out
    assert "declared nothing in 1" in ran.out
    assert "Recovered, with or without a declaration: 100%" in ran.out
    (record,) = recorded()
    assert (record["final_score"], record["steps"][-1]["action"]["action_type"]) == (0, "give_up")
    assert cli("replay sft_data/trajectories.jsonl").code == 0


def test_a_declaration_through_mcp_counts_whatever_follows(score):
    report = score(python(REPAIR + "use('declare_rca'); assert 'over' in use('read_logs'); sys.exit(3)")).json
    assert (report["mean_score"], report["program_endings"]) == (1.0, {"mcp": 1})


def test_a_declaration_of_an_unknown_service_is_named(score, recorded):
    assert score("""echo '{"target": "nobody"}'""").json["program_endings"] == {"invalid": 1}
    assert "unknown service" in recorded()[0]["steps"][0]["observation"]


def test_a_program_that_is_out_of_steps_is_not_waited_for(score, monkeypatch):
    monkeypatch.setattr(supervision, "WIND_DOWN_S", 0)
    report = score(python("use('read_logs'); import time; time.sleep(600)"), "--max-steps 1").json
    assert report["program_endings"] == {"out_of_steps": 1}


def test_a_time_out_is_scored_and_stops_all_that_the_program_started(score, monkeypatch):
    monkeypatch.setattr(supervision, "TERMINATION_S", 0.1)
    report = score(f"trap '' TERM; {DECLARE}; sleep 600 & echo $! > pid; wait", "--time-limit 0.5").json
    assert (report["mean_score"], report["program_endings"]) == (0, {"timed_out": 1})
    assert not is_running("pid")


def test_a_crash_is_named_and_played_again(score, monkeypatch):
    monkeypatch.setenv("MY_API_KEY", "sk-0123456789")
    command = f'test -e mended || {{ echo "bad key $MY_API_KEY" >&2; exit 3; }}; {DECLARE}'
    ran = score(command)
    assert (ran.code, ran.json["agent_errors"], ran.json["episodes"]) == (1, 1, 0)
    assert "the program crashed (exit code 3): bad key [secret]" in ran.err
    assert "signal 9" in score("kill -9 $$").err
    Path("mended").touch()
    assert score(command).json["episodes"] == 1


@pytest.mark.parametrize(
    ("command", "flags", "cause"),
    [
        ("no-such-program-here", "", "cannot be found"),
        ("./", "", "cannot be run"),
        (" ", "", "needs a program"),
        ("echo 'a", "", "no closing quotation"),
        ("true", "--time-limit nan", "--time-limit"),
        ("true", "--agent random", "--agent does not go"),
        ("true", "--dry-run", "--dry-run does not go"),
    ],
)
def test_bad_input_is_refused(score, command, flags, cause):
    assert score(command, flags).refused(cause)


def test_only_the_end_of_a_flood_is_read(score):
    assert score(f"yes | head -c 20000000; {DECLARE}").json["program_endings"] == {"json": 1}


def test_the_program_gets_its_incident_and_none_of_our_secrets(score, monkeypatch):
    ours = {
        "INCIDENT_ENV_TOKEN": "the-token",
        "MINE": "the-salt",
        "INCIDENT_ENV_FALLBACK_API_KEY": "the-fallback",
    }
    for name, value in (ours | {"KUBERNETES_SERVICE_HOST": "the-cluster", "OWN_KEY": "the-own-key"}).items():
        monkeypatch.setenv(name, value)
    source = """
path, root = os.environ["KUBECONFIG"], os.environ["MCP_URL"].partition("/mcp")[0]
seen = {"env": dict(os.environ), "stdin": sys.stdin.read(), "mode": os.stat(path).st_mode & 0o777}
seen["others"] = [send(root + route, {"seed": 1}) for route in ("/reset", "/step", "/state", "/mcp")]
json.dump(seen | {"kubeconfig": json.load(open(path))}, open("seen.json", "w"))
print(os.environ)
"""
    ran = score(f"A_KEY=sk-first {python(source)} --key sk-second", "--salt the-salt")
    seen = json.loads(Path("seen.json").read_text())
    env, session_id = seen["env"], seen["env"]["MCP_URL"].rpartition("/")[2]

    assert [value for value in env.values() if value.startswith("the-")] == ["the-own-key"]
    assert env["INCIDENT_ALERT"].startswith("ALERT")
    assert env["INCIDENT_ALERT"] in seen["stdin"] == env["INCIDENT_BRIEFING"] + "\n"
    assert "auth-service" in json.loads(env["INCIDENT_DATA"])["services"]
    assert seen["kubeconfig"]["clusters"][0]["cluster"]["server"].endswith(f"/k8s/{session_id}")
    assert (seen["mode"], os.path.lexists(env["KUBECONFIG"]), seen["others"]) == (0o600, False, [404] * 4)
    kept = Path("sft_data/trajectories.jsonl").read_text() + ran.out + ran.err
    assert not [secret for secret in ("sk-first", "sk-second", "the-own-key", session_id) if secret in kept]


@pytest.mark.integration
def test_a_run_resumes_until_its_command_or_its_script_changes(score):
    script = Path("agent.sh")
    script.write_text(f"{DECLARE}; echo played")
    ids = [
        score("sh agent.sh | tee -a log", flags).json["run_id"]
        for flags in ("", "--episodes 3 --concurrency 2")
    ]
    assert (ids[0], Path("log").read_text().count("played")) == (ids[1], 3)
    ids.append(score("sh agent.sh").json["run_id"])
    script.write_text(DECLARE)
    ids.append(score("sh agent.sh").json["run_id"])
    assert len(set(ids)) == 3


def test_a_model_converts_prose_and_sees_nothing_else(score, provider, recorded, monkeypatch):
    monkeypatch.setenv("MY_TOKEN", "0123456789")
    provider.script({"causes": [{"service": "auth-service", "fault_type": "unheard_of"}]}, {"causes": []})
    model = f"--model openai/scripted --api-base {provider.url} --mode schema"
    report = score("echo The login pods ran hot. $MY_TOKEN", model).json

    assert (report["program_endings"], report["prompt_tokens"]) == ({"prose": 1}, 100)
    (record,) = recorded()
    names = {name: record["briefing_data"][name] for name in ("services", "fault_types")}
    sent = provider.requests[0].body
    assert json.loads(sent["messages"][1]["content"]) == names | {
        "report": "The login pods ran hot. [secret]"
    }
    assert "auth-service" not in sent["messages"][0]["content"]
    assert (record["rca_correct"], record["steps"][-1]["model"]) == (True, "openai/scripted")

    assert score("echo No idea.", model).json["program_endings"] == {"undeclared": 1}
    assert score(DECLARE, model).json["program_endings"] == {"json": 1}
    assert len(provider.requests) == 2


@pytest.mark.integration
def test_workers_play_it_too(score):
    report = score(python(REPAIR + "use('declare_rca')"), "--episodes 4 --workers 2").json
    assert (report["mean_score"], report["program_endings"]) == (1.0, {"mcp": 4})


@pytest.mark.integration
def test_the_program_does_not_outlive_a_killed_eval(spawn):
    Path("agent").write_text("#!/bin/sh\nsleep 600 & echo $! > new; mv new pid; wait")
    Path("agent").chmod(0o700)
    running = spawn(f"{EVAL} --command ./agent", env=os.environ | {"TMPDIR": str(Path.cwd())})
    while not Path("pid").exists():
        assert running.poll() is None
        time.sleep(0.05)
    running.kill()
    assert not is_running("pid")
