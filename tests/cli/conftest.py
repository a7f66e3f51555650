import gc
import json
import signal
import subprocess
import sys
import textwrap
import uuid
from pathlib import Path
from typing import NamedTuple

import pytest

from incident_env.cli import main, terminal

AGENT = """
import os, pathlib, sys, time
from incident_env import ProviderOutage

class Agent:
    def __init__(self):
        self.plan = [
            {"action_type": name, "target": "auth-service"}
            for name in ("check_metrics", "read_logs", "restart_service", "declare_rca")
        ]

    def act(self, observation):
        first = len(self.plan) == 4
BODY
        return self.plan.pop(0)

calls = []
"""


class Ran(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    def refused(self, cause):
        """Whether it gave one line that names the cause, and nothing else."""
        return (self.code, self.out, self.err.count("\n")) == (2, "", 1) and cause in self.err


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.delenv("INCIDENT_ENV_TOKEN", raising=False)
    monkeypatch.setattr(terminal, "_LOG_EVERY_S", 3600)  # or a slow machine would add lines to standard error


@pytest.fixture
def cli(capsys):
    """Run a command line in this process."""

    def run(line, *more):
        capsys.readouterr()
        return Ran(main([*line.split(), *more]), *capsys.readouterr())

    return run


@pytest.fixture
def interruptible():
    """A shell's background job ignores Ctrl-C, and so would its children."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    gc.disable()  # an interrupt that lands in one of Hypothesis's collector callbacks is swallowed
    yield
    gc.enable()
    signal.signal(signal.SIGINT, before)


@pytest.fixture
def spawn():
    """Start a command line in a process of its own."""
    started = []

    def start(line, **options):
        command = [sys.executable, "-m", "incident_env", *line.split()]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        started.append(subprocess.Popen(command, **pipes, **options))
        return started[-1]

    yield start
    for process in started:
        with process:
            process.kill()


@pytest.fixture
def recorded():
    """The records in a folder, read with nothing of ours."""

    def read(folder="sft_data"):
        return [json.loads(line) for line in Path(folder, "trajectories.jsonl").read_text().splitlines()]

    return read


@pytest.fixture
def agent():
    """Write an agent that solves task_cpu_spike, running `body` before each step. Returns module:Class."""

    def write(body="pass"):
        module = f"agent_{uuid.uuid4().hex}"
        Path(f"{module}.py").write_text(
            AGENT.replace("BODY", textwrap.indent(textwrap.dedent(body), " " * 8))
        )
        return f"{module}:Agent"

    return write


@pytest.fixture
def rewrite(recorded):
    """Change a folder's records in place, to give the statistics figures that can be worked by hand."""

    def change(edit, folder="sft_data"):
        records = recorded(folder)
        for record in records:
            edit(record)
        Path(folder, "trajectories.jsonl").write_text("".join(json.dumps(each) + "\n" for each in records))

    return change
