import json
import time
from pathlib import Path

import pytest

from incident_env.aiops import open_dataset
from incident_env.errors import InputError

pytestmark = pytest.mark.usefixtures("workbench")

PLAN = """\
topology: classic
duration: 2m
faults:
  - {target: auth-service-1, start: 1m, duration: 30s, behaviors: [cpu_stress]}
"""
MANIFEST = """\
kind: NetworkChaos
spec:
  action: delay
  mode: all
  selector: {labelSelectors: {app: shop}}
  delay: {latency: 90ms, jitter: 9ms}
  duration: 30s
"""


@pytest.fixture(autouse=True)
def _files(empty_folder):
    Path("plan.yaml").write_text(PLAN)
    Path("chaos.yaml").write_text(MANIFEST)


@pytest.mark.parametrize("command", ["plan", "dataset"])
def test_help_has_an_example(cli, command):
    assert f"incident-env aiops {command}" in cli(f"aiops {command} --help").out.partition("Example")[2]


def test_plan_lists_what_will_be_injected(cli):
    *_, row, summary = cli("aiops plan plan.yaml").out.splitlines()
    assert row.split() == ["2026-01-05", "00:01:00", "auth-service-1", "cpu_stress", "1m", "30s"]
    assert summary == "1 fault in 2m of classic, seed 0."
    assert len(cli("aiops plan scenario-2 --json").json["faults"]) == 12


def test_plan_saves_a_manifest_as_a_plan(cli):
    ran = cli("aiops plan chaos.yaml --map app=shop=cartservice --out saved.yaml --json")
    assert ran.err == "warning: NetworkChaos: jitter left out of the simulation\n"
    assert [fault["target"] for fault in ran.json["faults"]] == ["cartservice"]
    assert cli("aiops plan saved.yaml --json").json == ran.json
    assert cli("aiops plan scenario-2 --out saved.yaml").refused("--force replaces it")


def test_dataset_says_what_it_wrote(cli):
    assert cli("aiops dataset --plan plan.yaml --out data").out.startswith(
        "Wrote 2m of classic, with 1 fault and 0.2% of requests traced, to data ("
    )
    ran = cli(
        "aiops dataset --plan chaos.yaml --topology classic --target order-service --duration 4m --seed 3",
        *["--from", "30s", "--to", "2m", "--format", "RCAEval", "--trace-rate", "0.01"],
        *["--out", "data", "--force", "--json"],
    )
    assert ran.json == json.loads(Path("data/manifest.json").read_text())
    assert (ran.json["end"] - ran.json["start"], ran.json["seed"], ran.json["trace_rate"]) == (90, 3, 0.01)
    assert Path("data/order-service_delay/1/inject_time.txt").is_file()


@pytest.mark.parametrize("command", ["plan", "dataset --out data --plan"])
@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "wrong.yaml: No such file"),
        (b"", "wrong.yaml: empty"),
        (b"time,value\n1,2\n", "expected lines of key: value"),
        (b"\x89PNG\r\n\x1a\n\x00", "not YAML"),
        (b"services: {}", "topology: Field required"),
        (b"apiVersion: apps/v1\nkind: Deployment", "no Chaos Mesh experiment"),
        (b"kind: KernelChaos", "the kind 'KernelChaos' cannot be simulated"),
    ],
)
def test_a_wrong_file_gets_one_line(cli, command, content, cause):
    if content is not None:
        Path("wrong.yaml").write_bytes(content)
    assert cli(f"aiops {command} wrong.yaml").refused(cause)
    assert not Path("data").exists()


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("", "either --plan FILE or --suite NAME"),
        ("--plan scenario-4", "did you mean 'scenario-"),
        ("--plan .", "Is a directory"),
        ("--suite bunch", "did you mean 'bench'"),
        ("--suite bench --seed 0", "go with --plan"),
        ("--plan plan.yaml --target auth-service", "plan.yaml is none"),
        ("--plan plan.yaml --duration soon", "'soon' is not a length of time"),
        ("--plan chaos.yaml --map shop", "LABEL=SERVICE"),
        ("--plan plan.yaml --out chaos.yaml", "is a file"),
    ],
)
def test_wrong_flags_get_one_line(cli, flags, cause):
    assert cli(f"aiops dataset --out data {flags}").refused(cause)


@pytest.mark.integration
@pytest.mark.parametrize(
    ("flags", "under_way"),
    [
        ("--plan scenario-1", "trace.csv"),
        ("--plan scenario-1 --format rcaeval", "traces.csv"),
        ("--suite bench", "manifest.json"),
    ],
)
def test_a_killed_run_leaves_nothing_that_passes_for_a_dataset(cli, spawn, flags, under_way):
    process = spawn(f"aiops dataset {flags} --out runs/data")
    while not any(Path().rglob(under_way)):
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.05)
    process.kill()
    process.wait()
    (left,) = Path("runs").iterdir()
    for folder in ("runs", "runs/data", left, *filter(Path.is_dir, left.iterdir())):
        with pytest.raises(InputError, match=r"no such folder|holds no dataset|unfinished"):
            open_dataset(folder)
    assert cli("aiops dataset --plan plan.yaml --out runs/data").code == 0
    assert [path.name for path in Path("runs").iterdir()] == ["data"]
