"""The tools that an operator already has, unchanged, against an episode on loopback."""

import fcntl
import json
import os
import pty
import re
import select
import shlex
import shutil
import struct
import subprocess
import termios
import time
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path

import httpx
import pytest

from incident_env.cli import main
from incident_env.episode.arguments import Arguments
from incident_env.episode.episode import Episode
from incident_env.episode.trajectories import read_records
from incident_env.evaluation.programs.environment import environment_for
from incident_env.evaluation.replay import first_difference
from incident_env.server.loopback import staged
from tests.fixtures.tools import require

pytestmark = pytest.mark.integration

ROOT = Path(__file__).parents[2]
FOLDERS = [str(ROOT / ".venv" / each / "bin") for each in ("kubernetes", "terminal-clients", "holmes")]
PATH = os.pathsep.join([*FOLDERS, os.defpath])
PATIENCE_S = 120
K9S_SETTINGS = "k9s: {skipLatestRevCheck: true, refreshRate: 2, imageScans: {enable: false}}"
SANDBOX = {"task_id": "sandbox", "topology": "sock-shop"}


class Operator:
    """Its episode must replay exactly, whatever it has done."""

    def __init__(self, folder, cleanup, **arguments):
        self.episode, self.folder, self._cleanup = Episode(Arguments(**arguments), 1), folder, cleanup
        cleanup.callback(self._replay)
        given = environment_for(self.episode, cleanup.enter_context(staged(self.episode)), folder)
        self.environment = {"PATH": PATH, "HOME": str(folder), "KUBECONFIG": given["KUBECONFIG"]}

    @property
    def steps(self):
        return self.episode.steps + bool(self.episode.open_step)

    def run(self, line, stdin="", status=0):
        require(shutil.which(line.split()[0], path=PATH), line.split()[0])
        done = subprocess.run(
            shlex.split(line),
            input=stdin,
            capture_output=True,
            text=True,
            timeout=PATIENCE_S,
            env=self.environment,
            cwd=self.folder,
        )
        assert done.returncode == status, done.stderr
        return done.stderr if status else done.stdout

    def kubectl(self, line, stdin="", status=0):
        return self.run(f"kubectl -n sock-shop {line}", stdin, status)

    @contextmanager
    def running(self, line, **streams):
        require(shutil.which(line.split()[0], path=PATH), line.split()[0])
        streams = streams or {"stdout": subprocess.PIPE, "stdin": subprocess.DEVNULL}
        with subprocess.Popen(shlex.split(line), env=self.environment, cwd=self.folder, **streams) as process:
            try:
                yield process
            finally:
                process.kill()

    def _replay(self):
        self.episode.step({"action_type": "give_up"})
        assert first_difference(self.episode.record("operator")) is None


@pytest.fixture
def operator(tmp_path):
    with ExitStack() as cleanup:
        yield lambda **arguments: Operator(tmp_path, cleanup, **arguments or SANDBOX)


def read_until(descriptor, pattern):
    seen, deadline_s = "", time.monotonic() + PATIENCE_S
    while not (found := re.search(pattern, seen)):
        assert select.select([descriptor], [], [], max(deadline_s - time.monotonic(), 0))[0], seen[-3000:]
        chunk = os.read(descriptor, 2**16)
        assert chunk, seen[-3000:]
        seen += re.sub(r"\x1b[\[(][0-9;?]*[a-zA-Z]", "", chunk.decode(errors="replace"))
    return found


def age_of(stamp):
    return datetime.now(UTC) - datetime.fromisoformat(stamp)


def test_kubectl_validates_and_pages(operator):
    desk = operator()
    listed = desk.kubectl("get deploy carts payment -o yaml")
    assert desk.kubectl("apply -f -", listed).count("configured") == 2
    wrong = "{apiVersion: v1, kind: ConfigMap, metadata: {name: flags}, dta: {A: b}}"
    assert 'unknown field "dta"' in desk.kubectl("apply -f -", f"---\n{wrong}", status=1)
    steps = desk.steps
    assert desk.kubectl("get pods -o name --chunk-size 3") == desk.kubectl("get pods -o name --chunk-size 0")
    assert desk.steps == steps + 2


def test_kubectl_runs_programs_in_pods(operator):
    desk = operator()
    assert desk.kubectl("exec -i deploy/carts -- sort", "b\na\n") == "a\nb\n"
    assert desk.kubectl("exec deploy/carts -- sh -c 'echo no >&2; exit 3'", status=3).startswith("no\n")
    assert "executable file not found" in desk.kubectl("exec deploy/carts -- nope", status=1)
    assert abs(int(desk.kubectl("exec deploy/carts -- date +%s")) - time.time()) < 30
    assert "10.96." in desk.kubectl("run look --rm -i --restart=Never --image=busybox -- nslookup carts")
    assert desk.steps == 5


def test_kubectl_reaches_prometheus_by_the_proxy_and_by_a_forwarded_port(operator):
    desk = operator()
    proxied = desk.kubectl(
        "get --raw /api/v1/namespaces/monitoring/services/prometheus:9090/proxy/api/v1/targets"
    )
    assert len(json.loads(proxied)["data"]["activeTargets"]) > 10
    with desk.running(
        "kubectl -n monitoring port-forward --address 127.0.0.1 svc/prometheus :9090"
    ) as forward:
        url = "http://" + read_until(forward.stdout.fileno(), r"from (127\S+) ")[1]
        with httpx.Client(base_url=url, trust_env=False, timeout=PATIENCE_S) as http:
            at_s, _ = http.post("/api/v1/query", data={"query": "count(up)"}).json()["data"]["result"][0][
                "value"
            ]
            assert abs(at_s - time.time()) < 30
            assert len(http.get("/api/v1/query", params={"query": "up[30m]"}).content) > 2**15
            assert http.get("/nope").status_code == 404


def test_kubectl_watches_and_does_not_use_up_the_steps(operator):
    desk = operator()
    with desk.running("kubectl -n sock-shop get configmaps --watch") as watch:
        read_until(watch.stdout.fileno(), "NAME")
        desk.kubectl("create configmap late")
        read_until(watch.stdout.fileno(), "late ")
    desk.kubectl("set image deploy/carts carts=nope:1")
    assert "exceeded its progress deadline" in desk.kubectl("rollout status deploy/carts", status=1)
    assert desk.steps == 4


def test_kubectl_finds_a_crash_loop_to_be_of_today(operator):
    desk = operator(task_id="task_k8s_pod_crashloop", interface="shell")
    selected = "-n shop -l app=notification-service"
    assert re.search(r"BackOff +\d+[sm]\w* ", desk.kubectl(f"describe pods {selected}"))
    assert re.search(r"(?m)^\d+[sm]\w* .*BackOff", desk.kubectl("events -n shop"))
    since = (datetime.now(UTC) - timedelta(minutes=10)).isoformat()
    lines = desk.kubectl(f"logs {selected} --timestamps --since-time {since}").splitlines()
    assert lines
    assert all(timedelta(0) <= age_of(line.split()[0]) < timedelta(minutes=11) for line in lines)


def test_the_python_client_works(operator):
    require((ROOT / ".venv/holmes/bin/python").exists(), "the Python client")
    program = Path(__file__).with_name("python_client.py")
    checks = re.findall(r"^def (\w+_\w+)\(\):", program.read_text(), re.MULTILINE)
    assert len(checks) == 6
    operator().run(f"python {shlex.quote(str(program))} {' '.join(checks)}")


def test_stern_follows_logs_and_new_pods_in_one_step(operator):
    desk = operator()
    old = set(re.findall(r"carts-\w{8,}-\w{5}", desk.kubectl("get pods")))
    with desk.running("stern -n sock-shop deployment/carts --tail 2 --color never --timestamps") as stern:
        first = read_until(stern.stdout.fileno(), r"(?:carts-\S+ carts (\S+) .*\n){4}")
        assert timedelta(0) <= age_of(first[1]) < timedelta(minutes=5)
        assert desk.steps == 2
        desk.kubectl("scale deploy carts --replicas 3")
        desk.kubectl("rollout status deploy/carts")
        read_until(stern.stdout.fileno(), rf"(?m)^(?!{'|'.join(old)})carts-\S+ carts ")
    assert desk.steps <= 5


def test_k9s_shows_pods_their_logs_and_nodes_in_a_terminal(operator):
    desk = operator()
    (desk.folder / "config.yaml").write_text(K9S_SETTINGS)
    desk.environment |= {
        "TERM": "xterm",
        "K9S_CONFIG_DIR": str(desk.folder),
        "K9S_LOGS_DIR": str(desk.folder),
    }
    screen, terminal = pty.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 50, 220, 0, 0))
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
    try:
        with desk.running("setsid --ctty k9s -n sock-shop --splashless", **streams):
            read_until(screen, r"payment-\S+ .*?1/1 +Running")
            os.write(screen, b"l")
            read_until(screen, r"GET /carts")
            os.write(screen, b"\x1b")
            read_until(screen, r"Running")
            os.write(screen, b":nodes\r")
            read_until(screen, r"Ready +control-plane")
    finally:
        os.close(screen), os.close(terminal)
    assert desk.steps <= 6


def test_holmesgpt_reads_objects_logs_and_metrics_repairs_and_is_scored(
    tmp_path, monkeypatch, capsys, provider, raw_case
):
    """The model is a script that knows the answer. What is tested is that each of its tools works."""
    for tool in ("holmes", "kubectl", "jq"):
        require(shutil.which(tool, path=PATH), tool)
    monkeypatch.chdir(tmp_path)
    given = {"PATH": PATH, "HOME": str(tmp_path), "OPENAI_API_KEY": "none", "OPENAI_API_BASE": provider.url}
    for name, value in given.items():
        monkeypatch.setenv(name, value)

    def results(request):
        return [each["content"] for each in request.body["messages"] if each["role"] == "tool"]

    def calls(tool, **arguments):
        return provider.says(calls=[(tool, arguments)])

    def logs(request):
        pod = re.search(r"front-end-\w+-\w+", results(request)[0])[0]
        return calls("fetch_pod_logs", namespace="sock-shop", pod_name=pod, start_time="-600")

    workload = "/".join(raw_case.target.split("/")[1:])
    provider.script(
        calls("kubernetes_jq_query", kind="pods", namespace="sock-shop", jq_expr=".items[].metadata.name"),
        logs,
        calls("execute_prometheus_range_query", query="count(up)", description="up", output_type="Plain"),
        calls("grafana_loki_query", query='{namespace="sock-shop"}', start="-600", limit=5),
        calls(
            "get_prometheus_target",
            prometheus_namespace="monitoring",
            prometheus_service_name="prometheus",
            target_name="sock-shop/front-end",
        ),
        calls("bash", command=raw_case.repair, suggested_prefixes=["kubectl"]),
        calls(
            "bash", command=f"kubectl -n sock-shop rollout status {workload}", suggested_prefixes=["kubectl"]
        ),
        "It had been scaled to zero.\n" + json.dumps({"target": raw_case.target, "field": raw_case.field}),
    )
    command = f"sh {shlex.quote(str(ROOT / 'examples/holmes/investigate.sh'))} openai/gpt-4.1 2> holmes.log"
    code = main(["eval", "--json", "--command", command, "--episodes", "1", *raw_case.flags.split()])
    assert code == 0, Path("holmes.log").read_text()

    report, (record,) = json.loads(capsys.readouterr().out), read_records("sft_data/trajectories.jsonl")
    _, log, metrics, lines, target, _, rollout = results(provider.requests[-1])
    for text in (log, lines):
        assert abs(age_of(re.findall(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d", text)[0] + "Z")) < timedelta(
            minutes=11
        )
    assert abs(float(re.findall(r"\[\s*(\d{10})", metrics)[-1]) - time.time()) < 600
    assert '"health": "up"' in target
    assert "rolled out" in rollout or "roll out complete" in rollout
    assert (report["program_endings"], record.result.found, record.result.recovered) == ({"json": 1}, 1, 1)
    assert sum("/log?" in step.action.get("command", "") for step in record.steps) == 1
    assert record.final_score > 0.9
    assert first_difference(record) is None
