"""The manual's snippets run as written: each page from top to bottom, in a folder of its own."""

import io
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from incident_env.cli import main
from tests.fixtures.pages import PAGES, ROOT, blocks_of
from tests.fixtures.tools import require

pytestmark = pytest.mark.integration

# A command line or a Python block that one of these matches is only parsed, by tests/test_docs.py.
NOT_RUN = {
    r"--model |MODEL|API_KEY": "needs a model",
    r"GRPOTrainer": "needs torch and a model; benchmarks/trl_check.py runs it",
    r"^make |^(\S*/)?pip |-m venv |^git |algorithms add": "installs packages",
    r"^python deploy/|from_env": "test_openenv.py runs it",
    r"^openenv push": "publishes",
    r"^docker ": "needs a Docker engine",
    r"^incident-env serve": "runs until it is stopped; the snippets' clients get a server of the test's",
    r"^incident-env (audit|learn)\b|--episodes 100000|benchmarks/": "takes minutes",
    r"aiops (dataset|leaderboard)|^for system |^done$": "likewise; tests/aiops runs them on short plans",
    r"my_module|my-agent|my-knowledge|--knowledge learned|workflow.yaml": "needs the reader's own files",
    r"outage/": "needs the reader's own Prometheus",
    r"\$(PROMETHEUS|LOKI|JAEGER|ALERTMANAGER)_URL": "is for an episode's shell",
    r"examples/adapters/": "test_adapters.py runs it",
    r"--command ": "test_real_clients.py runs it",
}
OPENENV_PYTHON = ROOT / ".venv/openenv/bin/python"
TOOLS = [Path(sys.executable).parent, ROOT / ".venv/kubernetes/bin"]


def runnable(text):
    return not any(re.search(pattern, text) for pattern in NOT_RUN)


@pytest.fixture(scope="module")
def records(tmp_path_factory):
    """As `make run` leaves them."""
    folder = tmp_path_factory.mktemp("sft_data")
    assert main(["eval", "--suite", "classic", "--out", str(folder)]) == 0
    return folder


@pytest.fixture
def newcomer(records, tmp_path, monkeypatch):
    shutil.copytree(records, tmp_path / "sft_data")
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO()))
    monkeypatch.setenv("PATH", os.pathsep.join([*map(str, TOOLS), os.environ["PATH"]]))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv("INCIDENT_ENV_TOKEN", raising=False)


@pytest.mark.usefixtures("newcomer")
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page_runs_as_written(page, served, capsys):
    blocks, names = blocks_of(page), {"__name__": "__main__"}
    for block in (each for each in blocks if each.file):
        Path(block.file).parent.mkdir(parents=True, exist_ok=True)
        Path(block.file).write_text(block.text, encoding="utf-8")
    for block in blocks:
        block = block._replace(text=block.text.replace("http://127.0.0.1:8000", served.url))
        if block.language == "python" and runnable(block.text):
            run_python(block.text, names, capsys)
        commands = [command for command in block.commands if runnable(command.line)]
        if any(command.arguments is None for command in commands):
            run_script("\n".join(command.line for command in commands))
        else:
            for command in commands:
                run_ours(command, capsys)


def run_python(text, names, capsys):
    if "openenv" in text:  # which has an environment of its own
        require(OPENENV_PYTHON.exists(), "OpenEnv")
        subprocess.run([OPENENV_PYTHON, "-c", text], check=True, timeout=300)
        return
    capsys.readouterr()
    exec(text, names)
    printed = capsys.readouterr().out.splitlines()
    for promised in re.findall(r"print\(.*\)  # ([\d.]+)$", text, re.MULTILINE):
        assert promised in printed


def run_script(text):
    for tool in ("curl", "jq", "kubectl"):
        require(tool not in text or shutil.which(tool), tool)
    subprocess.run(["bash", "-euo", "pipefail", "-c", text], check=True, timeout=300)


def run_ours(command, capsys):
    """In this process, since a start takes longer than most commands."""
    capsys.readouterr()
    code = main(command.arguments)
    out, err = capsys.readouterr()
    if command.shown:
        assert out.split() == command.shown.split(), command.line
    else:
        assert code == 0, f"{command.line}\n{err}"
