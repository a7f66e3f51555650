"""The real kubectl, pointed at a loopback session, prints what the in-process one prints."""

import difflib
import re
import shlex
import subprocess
from itertools import groupby
from pathlib import Path

import pytest

from incident_env.episode.arguments import Arguments
from incident_env.episode.episode import Episode
from incident_env.server.clients.clock import CallerClock
from incident_env.server.loopback import staged
from incident_env.server.routes import cluster
from tests.fixtures.tools import require

pytestmark = pytest.mark.integration

KUBECTL = Path(__file__).parents[2] / ".venv/kubernetes/bin/kubectl"

# The real one reckons some ages itself, and stamps a restart, by this machine's clock.
AGE = r"(?:<invalid>|(?:\d+[ydhms]){1,2})"
EVENT_AGE = re.compile(rf"(?m)(^|(?<=  )){AGE}( \(x\d+ over {AGE}\))?  ")
STAMP = re.compile(r"restartedAt: .*")  # So the hash of what is restarted differs too, and is not listed.
WARNING = re.compile(r"(?m)^(Warning|warning|W\d{4}).*\n")

PATCH = "spec: {template: {spec: {containers: [{name: catalogue, livenessProbe: {periodSeconds: 9}}]}}}"
MANIFEST = """\
apiVersion: v1
kind: ConfigMap
metadata: {name: flags}
data: {DARK_MODE: "on"}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: payment}
spec:
  replicas: 2
  selector: {matchLabels: {name: payment}}
  template:
    metadata: {labels: {name: payment, tier: back}}
    spec:
      containers:
        - {name: payment, image: "weaveworksdemos/payment:0.4.3", env: [{name: MODE, value: test}]}
"""

READING = """
get pods
get pods -A -o wide --show-labels
get all
get deploy,hpa,cm -o wide
get ns
get nodes -o wide
get endpoints
get quota catalogue
get po -l 'name in (carts,user)' --no-headers -L name
get pods --field-selector status.phase!=Running
get rs --sort-by=.metadata.creationTimestamp -o name
get deploy/catalogue -o yaml
get pod {pod} -o json
get rs -l name=carts-db -o yaml
get pods -o 'jsonpath={{range .items[*]}}{{.metadata.name}}{{"\\t"}}{{..limits}}{{"\\n"}}{{end}}'
get pods -o 'jsonpath={{.items[?(@.metadata.labels.name=="user")].status.podIP}} {{..containerPort}}'
get deploy -o custom-columns=NAME:.metadata.name,IMAGE:.spec.template.spec.containers[*].image,X:.nope
get events --sort-by=.lastTimestamp
describe deployment carts-db
describe pod {pod}
describe svc catalogue
describe rs -l name=carts-db
describe cm -l name=carts-db
top pods --sort-by=cpu -l 'name in (carts-db,payment,shipping)'
top pod {pod} --containers
top nodes
logs {pod} --tail=4
logs deploy/payment --since=8s --timestamps
logs {pod} --since=1h
logs {pod} --tail=1000 --limit-bytes=3000
describe pods -l name=rabbitmq
logs -l name=catalogue --prefix --tail 2
rollout history deploy/carts-db
rollout history deploy/carts-db -o name
rollout history deploy/carts-db -o yaml
rollout history deploy/carts-db -o 'jsonpath={{.spec.template.spec.containers[0].image}}'
api-resources
explain deployment
explain pods.spec.containers.ports
explain pods.spec.dnsPolicy
explain svc.spec --recursive
explain pods.spec.nope
auth whoami
auth can-i --list
auth can-i get /healthz
get --raw /api/v1/namespaces/monitoring/services/prometheus:9090/proxy/api/v1/label/job/values
exec {pod} -- env
get pod nope
get nope
get secrets
get pods -n default
get pods --nope
logs {pod} --previous
logs nope
rollout undo deploy/rabbitmq
"""
WRITING = """
scale deploy catalogue --replicas=3
scale deploy catalogue --replicas=30
set resources deploy catalogue --limits=cpu=0.4,memory=400Mi
set resources deploy catalogue --limits=cpu=50m
set env deploy/catalogue LOG_LEVEL=debug
set image deploy/user user=weaveworksdemos/user:9.9.9
rollout status deploy/user --watch=false
get pods -l name=user
rollout undo deploy/user
rollout undo deploy/carts-db --dry-run=server
rollout undo deploy/carts-db
rollout restart deploy/orders
rollout status deploy/orders
patch deploy catalogue -p '{patch}'
patch deploy catalogue --type json -p '[{{"op":"replace","path":"/spec/replicas","value":2}}]'
label deploy catalogue team=socks
label deploy catalogue team=hats
annotate deploy catalogue kubernetes.io/change-cause=tuning
describe deploy catalogue
rollout history deploy/catalogue
autoscale deploy front-end --min=3 --max=20 --cpu=70%
get hpa
apply -f -
get deploy payment -o yaml
delete pod -l name=shipping
delete deploy payment --wait=false
create deployment payment --image=weaveworksdemos/payment:0.4.3 --port=80
create configmap extra --from-literal=A=b
get deploy,pods,rs,cm --show-labels -l name!=orders
"""
CRASHING = """
get pods
describe pod {pod}
logs {pod} --previous
get events --field-selector type=Warning
events --types=Warning
rollout undo deploy/notification-service
get rs,pods -l app=notification-service
rollout undo deploy/notification-service
rollout status deploy/notification-service --watch=false
get pods -o wide
"""
LOST = """
get nodes
get pods -o wide
logs {pod}
delete pod {pod} --wait=false
get pods -o wide
cordon {node}
get node {node}
drain {node}
get pods -o wide
"""


@pytest.fixture(autouse=True)
def _installed(monkeypatch):
    require(KUBECTL.exists(), "kubectl")
    monkeypatch.setattr(
        cluster, "STREAM_PAUSE_S", 1.5
    )  # or a busy machine could be too slow to leave a watch
    # Ours prints the episode's own dates.
    monkeypatch.setattr(CallerClock, "set", lambda *_: None)


def comparable(line, text):
    """Where an age may differ, so may the width of its column."""
    if line.startswith(("describe", "events")):
        head, title, events = text.partition("Events:\n") if line.startswith("describe") else ("", "", text)
        text = head + title + re.sub(" +", " ", EVENT_AGE.sub("AGE ", events))
    lines = STAMP.sub("restartedAt", text).splitlines(True)
    if line.startswith("drain"):  # The real one evicts in parallel,
        lines.sort()
    if "lastTimestamp" in line:  # its sort is not stable,
        lines = [each for _, tied in groupby(lines, lambda each: each.split()[0]) for each in sorted(tied)]
    if "--prefix" in line:  # and it reads pods in the order of a Go map.
        lines.sort(key=lambda each: each.partition("]")[0])
    return "".join(lines)


@pytest.mark.parametrize(
    ("script", "service", "arguments"),
    [
        (READING, "catalogue", {"task_id": "medium", "topology": "sock-shop"}),
        (WRITING, "catalogue", {"task_id": "medium", "topology": "sock-shop"}),
        (CRASHING, "notification-service", {"task_id": "task_k8s_pod_crashloop"}),
        (LOST, None, {"task_id": "medium", "topology": "sock-shop", "faults": ("pod_failure",)}),
    ],
    ids=["reading", "writing", "crashing", "lost"],
)
def test_the_real_kubectl_prints_the_same(desk, tmp_path, script, service, arguments):
    ours, scout = desk(**arguments), desk(**arguments)
    service = service or ours.incident.causes[0].service.name
    pod = scout.get(f"pods -l {scout.cluster.site.conventions.selector}={service}")["items"][0]
    lines = (
        script.format(pod=pod["metadata"]["name"], node=pod["spec"]["nodeName"], patch=PATCH)
        .strip()
        .splitlines()
    )
    differences = []
    with staged(Episode(Arguments(**arguments, interface="shell", max_steps=100), 1)) as stage:
        real = [
            KUBECTL,
            "--kubeconfig=/dev/null",
            f"--server={stage.kubernetes_url}",
            f"--cache-dir={tmp_path}",
        ]
        for line in lines:
            command = [*real, "-n", ours.cluster.site.namespace, *shlex.split(line)]
            theirs = subprocess.run(
                command,
                input=MANIFEST,
                capture_output=True,
                text=True,
                timeout=30,
                env={"HOME": str(tmp_path)},
            )
            complaints = WARNING.sub("", theirs.stderr)
            stdout, stderr, status = ours.run(line, MANIFEST)
            expected = f"{comparable(line, theirs.stdout)}{complaints}exit {theirs.returncode}"
            printed = f"{comparable(line, stdout)}{WARNING.sub('', stderr)}exit {status}"
            differences += difflib.unified_diff(
                expected.split("\n"), printed.split("\n"), line, "ours", n=1, lineterm=""
            )
    assert not differences, "\n".join(differences)
