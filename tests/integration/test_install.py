"""The product as a user gets it: installed outside the checkout, and run as the Dockerfile runs it."""

import json
import os
import re
import shutil
import socket
import subprocess
import sys
import sysconfig
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest

pytestmark = pytest.mark.integration

CHECKOUT = Path(__file__).parents[2]
PACKAGES = ("incident_agents", "incident_env", "incident_tasks")
HEALTHY_WITHIN_S = 30  # OpenEnv's limit


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def install(requirement, venv):
    """Returns its site-packages."""
    run(sys.executable, "-m", "venv", "--without-pip", venv)
    run(sys.executable, "-m", "pip", "--python", venv, "install", "--quiet", "--no-deps", requirement)
    # The dependencies are borrowed. A path that is added this way brings no editable install with it.
    (packages,) = venv.glob("lib/python*/site-packages")
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    return packages


@pytest.fixture(scope="module")
def root():
    """A clone, and a wheel of what .dockerignore lets in. Pytest's own folders are closed to other users."""
    with tempfile.TemporaryDirectory() as name:
        root = Path(name)
        root.chmod(0o755)
        run("git", "clone", "--quiet", CHECKOUT, root / "clone")
        admitted = re.findall(r"^!(.+)", (root / "clone/.dockerignore").read_text(), re.M)
        (root / "context").mkdir()
        for path in (root / "clone" / each for each in admitted):
            (shutil.copytree if path.is_dir() else shutil.copy)(path, root / "context" / path.name)
        run(sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "-w", root, root / "context")
        install(*root.glob("*.whl"), root / "venv")
        yield root


def test_a_git_url_installs_the_same_files_as_a_wheel(root, tmp_path):
    def files(packages):
        paths = (path for name in PACKAGES for path in (packages / name).rglob("*.*"))
        return {path.relative_to(packages): path.read_bytes() for path in paths if path.suffix != ".pyc"}

    (of_wheel,) = root.glob("venv/lib/python*/site-packages")
    assert files(install(f"git+{(root / 'clone').as_uri()}", tmp_path)) == files(of_wheel)
    assert run(tmp_path / "bin/incident-env", "--version").startswith("incident-env ")
    assert list(of_wheel.glob("incident_env-*.dist-info/licenses/LICENSE"))


def test_a_wheel_serves_and_plays_for_an_unprivileged_user_on_a_read_only_tree(root, unprivileged):
    scratch = root / "tmp"
    scratch.mkdir()
    scratch.chmod(0o1777)
    path = f"{root / 'venv/bin'}{os.pathsep}{os.environ['PATH']}"
    image = {"cwd": root / "venv", "env": {"PATH": path, "HOME": str(root / "venv"), "TMPDIR": str(scratch)}}
    compile_as_the_image_does(root / "venv", image)
    run("chmod", "-R", "a-w", root / "venv")

    where = run(*unprivileged, "python", "-c", f"print(*map(__import__, {PACKAGES}))", **image)
    assert where.count(str(root / "venv")) == 3
    with container(scratch, unprivileged, image) as http:
        assert http.get("/metadata").json()["compiled"]
        session = {"session_id": http.post("/reset").json()["session_id"]}
        assert http.post("/step", json=session | {"action_type": "declare_rca", "target": "none"}).json()[
            "done"
        ]
    assert len((scratch / "records/trajectories.jsonl").read_text().splitlines()) == 1
    log = (scratch / "server.log").read_text()
    assert ("[cache] data loaded" in log, "[cache] data saved" in log) == (True, False)

    program, image["cwd"] = (*unprivileged, "incident-env"), scratch
    summary = json.loads(run(*program, "eval", "--suite", "classic", "--json", **image))
    assert summary["episodes"] == 80
    assert summary["mean_score"] >= 0.9
    run(*program, "export", "sft_data/trajectories.jsonl", "--format", "tools", "--out", "sft.jsonl", **image)
    assert len((scratch / "sft.jsonl").read_text().splitlines()) == 80


def compile_as_the_image_does(venv, image):
    last_stage = (CHECKOUT / "Dockerfile").read_text().rpartition("\nFROM ")[2]
    last_stage = last_stage.replace("/opt/incident-env", str(venv))
    image["env"] |= dict(re.findall(r"^ENV (?!PATH)(\w+)=(.*)", last_stage, re.M))
    (step,) = re.findall(r"^RUN (.*)", last_stage, re.M)
    run("sh", "-c", step, **image)


@contextmanager
def container(scratch, unprivileged, image):
    """The Dockerfile's command once its health check passes, but on loopback and with a /tmp of its own."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = str(free.getsockname()[1])
    text = (CHECKOUT / "Dockerfile").read_text().replace("0.0.0.0", "127.0.0.1").replace("8000", port)
    check, command = map(json.loads, re.findall(r"CMD (\[.*\])", text.replace("/tmp", str(scratch))))
    deadline_s = time.monotonic() + HEALTHY_WITHIN_S
    logging = {"env": image["env"] | {"NUMBA_DEBUG_CACHE": "1", "PYTHONUNBUFFERED": "1"}}
    with (
        (scratch / "server.log").open("w") as log,
        subprocess.Popen([*unprivileged, *command], stdout=log, stderr=log, **image | logging) as server,
    ):
        try:
            while subprocess.run(
                [*unprivileged, *check], capture_output=True, check=False, **image
            ).returncode:
                assert server.poll() is None
                assert time.monotonic() < deadline_s
                time.sleep(0.5)
            with httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=600, trust_env=False) as http:
                yield http
        finally:
            server.terminate()
