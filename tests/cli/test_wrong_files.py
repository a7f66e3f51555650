"""Every path that a command takes, given one that is missing, empty or wrong."""

import inspect
import io
from pathlib import Path
from types import SimpleNamespace

import pytest
import typer

from incident_env.cli.app import _app
from incident_env.episode.arguments import Arguments
from incident_env.episode.episode import Episode
from incident_env.episode.trajectories import line_of
from incident_env.server import listening

pytestmark = pytest.mark.integration  # for its many cases

# These have formats of their own, and are tried beside the rest of their tests.
ELSEWHERE = ("aiops", "knowledge", "learn", "--knowledge", "--values", "--notes")

WRONG = {
    "missing": lambda path: None,
    "empty": Path.touch,
    "empty folder": Path.mkdir,
    "binary": lambda path: path.write_bytes(bytes(range(256)) * 4),
    "prose": lambda path: path.write_text("Dear reader: this is no such file: sorry.\n"),
    "other JSON": lambda path: path.write_text('{"messages": []}\n'),
}
# Where a command writes, or will look later, some of those are right.
FOLDERS = {"missing", "empty folder"}
ACCEPTED = {
    **{(command, "--out"): FOLDERS for command in ("branch", "eval", "mcp", "play", "serve")},
    ("serve", "--leaderboards"): FOLDERS,
    ("export", "--out"): set(WRONG) - {"empty folder"},
    ("export", "--card"): {"missing", "empty"},
    ("report", "--out"): {"missing"},
}
# What else a command needs, for the path to be its only trouble.
REST = {
    "audit": "--task easy --episodes 2",
    "eval": "--task task_cpu_spike --episodes 1",
    "export": "--check-overlap",
    "serve": "--port 0",
    "topology import": "--calls good.csv",
}
REQUIRED = {"file": "good.jsonl", "files": "good.jsonl", "out": "made"}


def commands(command, words=()):
    if not hasattr(command, "commands"):
        yield " ".join(words), command
    for name, inner in getattr(command, "commands", {}).items():
        if name not in ELSEWHERE:
            yield from commands(inner, (*words, name))


def spelled(parameter, value):
    return f"{parameter.opts[0]} {value}" if parameter.opts[0].startswith("-") else value


def lines():
    """A command line for each parameter that is a path, with WRONG in its place."""
    for name, command in commands(typer.main.get_command(_app("--help"))):
        annotations = inspect.signature(command.callback).parameters
        paths = [each for each in command.params if "pathlib" in str(annotations[each.name].annotation)]
        for path in (each for each in paths if each.opts[0] not in ELSEWHERE):
            others = (each for each in command.params if each.required and each is not path)
            words = [name, REST.get(name, ""), *(spelled(each, REQUIRED[each.name]) for each in others)]
            yield pytest.param(" ".join([*words, spelled(path, "WRONG")]), id=f"{name} {path.opts[0]}")


@pytest.fixture(scope="module")
def record():
    episode = Episode(Arguments(), 0)
    for action_type in ("check_metrics", "read_logs", "restart_service", "declare_rca"):
        episode.step({"action_type": action_type, "target": "auth-service"})
    return line_of(episode.record("me"))


@pytest.mark.parametrize("wrong", WRONG)
@pytest.mark.parametrize("line", list(lines()))
def test_it_is_refused_in_one_line_that_names_it(cli, line, wrong, record, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO()))
    monkeypatch.setattr(listening, "server_for", lambda *_: SimpleNamespace(run=lambda _: None))
    monkeypatch.setattr(listening, "dedicate_process", lambda: None)
    Path("good.jsonl").write_bytes(record)
    Path("good.csv").write_text("caller,callee\nweb,db\n")
    WRONG[wrong](Path("WRONG"))
    command, flag, is_file = line.split()[0], line.split()[-2], Path("WRONG").is_file()

    ran = cli(line)
    if wrong in ACCEPTED.get((command, flag), ()):
        assert (ran.code, "warning" in ran.err) == (0, False)
    elif (command, flag) == ("serve", "--out"):
        assert (ran.code, "NOT be recorded" in ran.err, "WRONG" in ran.err) == (0, True, True)
    elif command == "validate" and is_file:
        assert (ran.code, ran.out.partition(":")[0]) == (1, "WRONG")
    else:
        assert ran.refused("WRONG"), ran
