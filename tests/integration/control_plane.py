"""A real Kubernetes control plane on loopback, with no kubelet.

A Node that a test creates is tainted not-ready until the test removes that taint, and its pods stay Pending
until the test patches their status.
"""

import json
import secrets
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import httpx

from tests.fixtures.tools import require

BIN = Path(__file__).parents[2] / ".venv/kubernetes/bin"
PROGRAMS = ("etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler", "kubectl")
START_TIMEOUT_S = 240

PATCH_TYPES = {
    "json": "application/json-patch+json",
    "merge": "application/merge-patch+json",
    "strategic": "application/strategic-merge-patch+json",
}


class Client:
    """Each call returns the server's JSON, which is a Status when it refuses. Keywords go into the query."""

    def __init__(self, http, kubeconfig, metrics=()):
        self.http, self.kubeconfig, self.metrics = http, kubeconfig, metrics

    def get(self, kind, namespace, name, **query):
        return self.http.get(path_of(kind, namespace, name), params=query).json()

    def list(self, kind, namespace="", **query):
        return self.http.get(path_of(kind, namespace), params=query).json()["items"]

    def create(self, kind, namespace, whole, **query):
        return self.http.post(path_of(kind, namespace), json=whole, params=query).json()

    def replace(self, kind, namespace, name, whole, *, subresource="", **query):
        return self.http.put(path_of(kind, namespace, name, subresource), json=whole, params=query).json()

    def patch(self, kind, namespace, name, patch, how="strategic", *, subresource="", **query):
        path, headers = path_of(kind, namespace, name, subresource), {"Content-Type": PATCH_TYPES[how]}
        return self.http.patch(path, content=json.dumps(patch), headers=headers, params=query).json()

    def delete(self, kind, namespace, name, **query):
        return self.http.delete(path_of(kind, namespace, name), params=query).json()

    def kubectl(self, *arguments, stdin=None):
        home = self.kubeconfig.parent
        environment = {"KUBECONFIG": str(self.kubeconfig), "HOME": str(home)}
        command = [BIN / "kubectl", *arguments]
        return subprocess.run(
            command, input=stdin, env=environment, capture_output=True, text=True, timeout=120
        )


def path_of(kind, namespace="", name="", subresource=""):
    scope = f"namespaces/{namespace}" if namespace and kind.namespaced else ""
    parts = ("apis" if kind.group else "api", kind.api_version, scope, kind.plural, name, subresource)
    return "/" + "/".join(filter(None, parts))


def is_refusal(answer):
    return answer.get("kind") == "Status" and answer.get("status") == "Failure"


@contextmanager
def control_plane(
    *, controllers=True, scheduler=True, qps=None, api_flags=(), controller_flags=(), metrics=False
):
    """Yields a Client. `qps` raises the rate at which the controllers and the scheduler may call the API.

    With `metrics` those two serve theirs, and the Client has the addresses.
    """
    for program in PROGRAMS:
        require((BIN / program).exists(), program)
    with ExitStack() as stack:
        home = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="control-plane-")))
        processes = {}

        def start(program, *flags):
            with (home / f"{program}.log").open("w") as log:
                # An empty environment names no proxy and no other cluster.
                process = subprocess.Popen([BIN / program, *flags], stdout=log, stderr=log, env={}, cwd=home)
            processes[program] = process
            stack.callback(process.wait)
            stack.callback(process.kill)

        etcd_port, peer_port, api_port, *metrics_ports = _free_ports(5)
        etcd, server = f"http://127.0.0.1:{etcd_port}", f"https://127.0.0.1:{api_port}"
        token = secrets.token_hex(16)
        _write_credentials(home, server, token)
        start("etcd", *_etcd_flags(etcd, f"http://127.0.0.1:{peer_port}"))
        start("kube-apiserver", *_api_flags(etcd, api_port), *api_flags)

        headers = {"Authorization": f"Bearer {token}"}
        http = httpx.Client(base_url=server, headers=headers, verify=False, trust_env=False, timeout=60)
        _await_readiness(stack.enter_context(http), processes, home)

        common = ["--kubeconfig=kubeconfig", "--leader-elect=false", "--bind-address=127.0.0.1"]
        common += ["--authorization-always-allow-paths=/metrics"]
        manager_port, scheduler_port = (f"--secure-port={port * metrics}" for port in metrics_ports)
        common += [f"--kube-api-qps={qps}", f"--kube-api-burst={2 * qps}"] if qps else []
        if controllers:
            # With no kubelet to send heartbeats, that controller would declare every node dead.
            chosen = "--controllers=*,-node-lifecycle-controller"
            start("kube-controller-manager", *common, manager_port, chosen, *controller_flags)
        if scheduler:
            start("kube-scheduler", *common, scheduler_port)
        addresses = [f"https://127.0.0.1:{port}/metrics" for port in metrics_ports if metrics]
        yield Client(http, home / "kubeconfig", addresses)


def _free_ports(count):
    with ExitStack() as stack:
        listeners = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [listener.getsockname()[1] for listener in listeners]


def _write_credentials(home, server, token):
    subprocess.run(["openssl", "genrsa", "-out", home / "key", "2048"], check=True, capture_output=True)
    (home / "tokens").write_text(f"{token},admin,1,system:masters\n")
    kubeconfig = {
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{"name": "local", "cluster": {"server": server, "insecure-skip-tls-verify": True}}],
        "users": [{"name": "local", "user": {"token": token}}],
        "contexts": [{"name": "local", "context": {"cluster": "local", "user": "local"}}],
        "current-context": "local",
    }
    (home / "kubeconfig").write_text(json.dumps(kubeconfig))


def _etcd_flags(clients, peers):
    return [
        "--data-dir=etcd",
        "--unsafe-no-fsync",
        f"--listen-client-urls={clients}",
        f"--advertise-client-urls={clients}",
        f"--listen-peer-urls={peers}",
        f"--initial-advertise-peer-urls={peers}",
        f"--initial-cluster=default={peers}",
    ]


def _api_flags(etcd, port):
    return [
        f"--etcd-servers={etcd}",
        "--bind-address=127.0.0.1",
        "--advertise-address=127.0.0.1",
        "--endpoint-reconciler-type=none",
        f"--secure-port={port}",
        "--cert-dir=certs",
        "--token-auth-file=tokens",
        "--authorization-mode=RBAC",
        "--allow-privileged",
        "--service-account-key-file=key",
        "--service-account-signing-key-file=key",
        "--service-account-issuer=local",
        "--service-cluster-ip-range=10.96.0.0/16",
    ]


def _await_readiness(http, processes, home):
    deadline = time.monotonic() + START_TIMEOUT_S
    while time.monotonic() < deadline:
        for program, process in processes.items():
            if process.poll() is not None:
                raise RuntimeError(f"{program} stopped:\n{(home / f'{program}.log').read_text()[-2000:]}")
        with suppress(httpx.TransportError):
            if http.get("/readyz").is_success and http.get("/api/v1/namespaces/default").is_success:
                return
        time.sleep(0.25)
    raise TimeoutError(f"The API server was not ready within {START_TIMEOUT_S} s.")
