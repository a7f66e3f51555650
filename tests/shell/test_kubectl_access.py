"""The shell's kubectl on rights, on fields, and on its ways to a pod's port."""

import pytest

from incident_env.episode.arguments import Arguments
from incident_env.episode.episode import Episode

PROXY = "kubectl get --raw /api/v1/namespaces"


@pytest.fixture(scope="module")
def shell():
    episode = Episode(Arguments(task_id="sandbox", topology="sock-shop"), 0)
    return lambda command: episode.step({"action_type": "shell", "command": command}).message


@pytest.mark.parametrize(
    ("command", "printed"),
    [
        ("kubectl explain deploy.spec.strategy.type", "ENUM:\n    Recreate\n    RollingUpdate"),
        ("kubectl explain pods.spec --recursive | grep -c livenessProbe", "3"),
        ("kubectl explain pods.spec.nope", 'error: field "nope" does not exist'),
        ("kubectl auth whoami", "Username    oncall"),
        ("kubectl auth can-i --list", "*.*         []                  []               [*]"),
        ("kubectl auth can-i get /metrics --as nobody", "no"),
        (f"{PROXY}/monitoring/services/prometheus:9090/proxy/api/v1/query?query=up", '"resultType":"vector"'),
        (f"{PROXY}/monitoring/services/http:loki:3100/proxy/loki/api/v1/labels", '"namespace"'),
        (f"{PROXY}/monitoring/services/prometheus:81/proxy/", "no service port 81 found"),
        (
            f"{PROXY}/monitoring/services/prometheus/proxy/ --as nobody",
            'cannot get resource "services/proxy"',
        ),
        ("kubectl -n monitoring port-forward svc/prometheus 81", "does not have a service port 81"),
        ("kubectl -n monitoring port-forward svc/prometheus 9090 --as nobody", "forbidden"),
        (
            "kubectl -n sock-shop port-forward deploy/carts 7000:81; curl -sS localhost:7000",
            "(52) Empty reply",
        ),
        ("kubectl -n sock-shop port-forward svc/carts 7001:80 & curl -s localhost:7001/carts/items", "OK"),
    ],
)
def test_it_prints(shell, command, printed):
    assert printed in shell(command)


def test_a_forwarded_port_lasts_as_long_as_its_pod(shell):
    ready = "curl -sS localhost:19093/-/ready"
    assert "Failed to connect" in shell(ready)
    forward = "kubectl -n monitoring port-forward svc/alertmanager 19093:9093 >/dev/null & pid=$!"
    assert shell(f"{forward}; sleep 1; {ready}; kill $pid").startswith("OK")
    assert shell(ready) == "OK"
    assert "Failed to connect" in shell(f"kubectl -n monitoring delete pod -l app=alertmanager; {ready}")
