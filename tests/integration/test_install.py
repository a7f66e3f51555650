"""The product as a user gets it: installed outside the checkout, and run from an empty folder."""

import json
import os
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

pytestmark = pytest.mark.integration

CHECKOUT = Path(__file__).parents[2]


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_install_plays_the_classic_suite(source, tmp_path):
    clone, venv, empty = tmp_path / "clone", tmp_path / "venv", tmp_path / "empty"
    run("git", "clone", "--quiet", CHECKOUT, clone)
    requirement = f"git+{clone.as_uri()}"
    if source == "wheel":
        run(sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "--wheel-dir", tmp_path, clone)
        (requirement,) = tmp_path.glob("*.whl")
    run(sys.executable, "-m", "venv", venv)
    run(venv / "bin/pip", "install", "--quiet", "--no-deps", requirement)
    # The dependencies are borrowed. A path that is added this way brings no editable install with it.
    (packages,) = venv.glob("lib/python*/site-packages")
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))

    empty.mkdir()
    here = {"cwd": empty, "env": os.environ | {"INCIDENT_ENV_CACHE": str(tmp_path / "cache")}}
    where = (
        "import incident_env, incident_agents, incident_tasks as t; print(incident_env, incident_agents, t)"
    )
    assert run(venv / "bin/python", "-c", where, **here).count(str(packages)) == 3
    summary = json.loads(run(venv / "bin/incident-env", "eval", "--suite", "classic", "--json", **here))
    assert summary["episodes"] == 80
    assert summary["mean_score"] >= 0.9
    export = ("export", "sft_data/trajectories.jsonl", "--format", "tools", "--out", "sft.jsonl")
    run(venv / "bin/incident-env", *export, **here)
    assert len((empty / "sft.jsonl").read_text().splitlines()) == 80
