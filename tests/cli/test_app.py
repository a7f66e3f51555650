import subprocess
import sys
from importlib import metadata
from pathlib import Path

import pytest


@pytest.mark.parametrize("command", ["", "tasks", "play", "eval", "compare", "replay", "export", "serve"])
def test_every_command_has_help_with_an_example(cli, command):
    ran = cli(f"{command} --help")
    assert (ran.code, ran.err) == (0, "")
    assert f"incident-env {command}" in ran.out.partition("Example")[2]


def test_no_arguments_give_help(cli):
    assert cli("") == cli("--help")


def test_version(cli):
    assert cli("--version").out.startswith(f"incident-env {metadata.version('incident-env')} (world_version ")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("evl", "Did you mean 'eval'"),
        ("tasks --jsn", "--jsn"),
        ("replay", "FILE"),
        ("eval --episodes many", "--episodes"),
        ("replay missing.jsonl", "missing.jsonl: No such file"),
        ("replay .", "Is a directory"),
        ("replay \x1b[31mred", "?[31mred"),
        ("tasks --catalog nowhere", "nowhere"),
    ],
)
def test_bad_input_is_one_line(cli, line, cause):
    assert cli(line).refused(cause)


def test_other_packages_add_commands_and_a_broken_one_harms_only_itself(cli, tmp_path, monkeypatch):
    Path("greeter.py").write_text("def greet(name: str):\n    print('hello', name)\n")
    Path("greeter-1.dist-info").mkdir()
    Path("greeter-1.dist-info/METADATA").write_text("Name: greeter\nVersion: 1\n")
    Path("greeter-1.dist-info/entry_points.txt").write_text(
        "[incident_env.commands]\ngreet = greeter:greet\nbroken = greeter:absent\ntasks = greeter:greet\n"
    )
    monkeypatch.syspath_prepend(tmp_path)

    assert cli("greet you") == (0, "hello you\n", "")
    assert cli("broken").refused("greeter:absent")
    assert "greet" in cli("--help").out
    assert "task_cpu_spike" in cli("tasks").out


def test_help_loads_nothing_heavy():
    code = "import sys; from incident_env.cli import main; main(['--help']); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert "Commands:" in loaded
    assert not {"litellm", "fastapi", "numba", "scipy", "httpx"} & set(loaded.split())


def test_tasks_lists_no_answers(cli):
    rows = cli("tasks --json").json
    assert {"task_id": "task_cpu_spike", "difficulty": "easy", "max_steps": 10} in rows
    assert {tuple(row) for row in rows} == {("task_id", "difficulty", "max_steps")}
    table = cli("tasks").out
    assert all(row["task_id"] in table for row in rows)
