"""The real kubectl and promtool, as programs under `eval --command`, which points them at loopback."""

import json
import os
import shlex
import shutil
from pathlib import Path

import pytest

from incident_env.cli import main
from incident_env.episode.trajectories import read_records
from tests.fixtures.tools import require

pytestmark = pytest.mark.integration

ROOT = Path(__file__).parents[2]
TOOLS = (ROOT / ".venv/kubernetes/bin", ROOT / ".venv/prometheus/usr/bin")
EXAMPLE = ROOT / "examples/kubectl_agent.sh"


@pytest.fixture
def score(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", os.pathsep.join([*map(str, TOOLS), os.environ["PATH"]]))

    def run(tool, command, flags):
        require(shutil.which(tool), tool)
        code = main(["eval", "--json", "--command", command, *flags.split()])
        out, err = capsys.readouterr()
        assert code == 0, err
        assert main(["replay", "sft_data/trajectories.jsonl"]) == 0
        return json.loads(out), list(read_records("sft_data/trajectories.jsonl"))

    return run


@pytest.mark.parametrize("task", ["task_auth_service_500", "task_ssl_cert_expired"])
def test_the_example_finds_a_bad_release_and_undoes_it(score, task):
    report, (record,) = score(
        "kubectl", f"sh {shlex.quote(str(EXAMPLE))}", f"--task {task} --episodes 1 --max-steps 40"
    )

    assert (report["mean_score"], report["recovered"]["mean"], report["program_endings"]) == (
        1,
        1,
        {"json": 1},
    )
    assert record.result.causes[0].service not in EXAMPLE.read_text()
    assert [step.reward for step in record.steps if "PATCH" in step.action.get("command", "")] == [0.3]


def test_kubectl_prints_why_it_is_refused(score):
    command = """
        kubectl get pods -A > first
        kubectl get pods -A 2> second
        kubectl get pods -A --cache-dir fresh 2> third
    """
    report, _ = score("kubectl", command, "--task easy --episodes 1 --max-steps 1")
    assert report["program_endings"] == {"out_of_steps": 1}
    assert "Running" in Path("first").read_text()
    assert "the episode is over" in Path("second").read_text()
    assert "the episode is over" in Path("third").read_text()  # which fails at discovery already


def test_promtool_reads_prometheus(score):
    command = """
        promtool query instant "$PROMETHEUS_URL" 'count(up)' > instant &&
        promtool query range --step 30s "$PROMETHEUS_URL" 'count(up)' > range &&
        promtool query labels "$PROMETHEUS_URL" __name__ > names
    """
    score("promtool", command, "--task easy --episodes 1")
    assert float(Path("instant").read_text().split()[2]) >= 6
    assert Path("range").read_text().count("@[") > 5
    assert "up" in Path("names").read_text().split()
