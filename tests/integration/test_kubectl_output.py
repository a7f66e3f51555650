"""On a real control plane, the real kubectl prints the same as ours, and the same through our API."""

import json
import re
import shlex
import subprocess
import time
from pathlib import Path

import pytest

from incident_env.kube.api import kinds
from incident_env.kube.api.objects import name_of
from incident_env.kube.api.times import stamp
from incident_env.shell.kubectl.command import kubectl
from tests.integration import kube_messages
from tests.integration.control_plane import BIN, control_plane
from tests.integration.real_client import RealClient, served

pytestmark = pytest.mark.integration

OBJECTS = Path(__file__).with_name("kubectl_objects.yaml").read_text()
EARLIER = "2024-05-01T10:00:00Z"
RUNNING = {"ready": True, "started": True, "state": {"running": {"startedAt": EARLIER}}}
DONE = {"state": {"terminated": {"exitCode": 0, "reason": "Completed"}}}
KILLED = {"terminated": {"exitCode": 137, "reason": "OOMKilled", "startedAt": EARLIER, "finishedAt": EARLIER}}
CRASHING = {"restartCount": 3, "lastState": KILLED, "state": {"waiting": {"reason": "CrashLoopBackOff"}}}
WAITING = {"state": {"waiting": {"reason": "PodInitializing"}}}
# The states of a pod's init containers, and of its others.
STATES = {
    "starting": ([DONE, RUNNING], [WAITING]),
    "init-crashing": ([CRASHING, WAITING], [WAITING]),
    "init-killed": ([{"state": KILLED}], [WAITING]),
    "crashing": ([DONE], [RUNNING, CRASHING]),
    "leaving": ([], [RUNNING]),
    "half-done": ([], [DONE, RUNNING]),
    "failing": ([], [DONE, {"state": {"terminated": {"exitCode": 2}}}]),
}

EVERY = ",".join(kind.resource for kind in kinds.KINDS if not kind.read_only and kind is not kinds.EVENT)
OWN = [kind.resource for kind in kinds.KINDS if not kind.read_only and "Cluster" not in kind.name]
READING = [
    f"get {EVERY}",
    f"get {EVERY} -o wide --show-labels",
    f"get {EVERY} -o yaml",
    "get cm,deploy -o json --show-managed-fields",
    "get all -A -L app",
    "get events -o wide --sort-by=.metadata.name",
    "events --for pod/bare",
    *(f"describe {each}" for each in OWN if each not in ("events", "endpoints", "nodes")),
    "describe ep web db",
    "describe node one",
    "describe clusterrole system:discovery system:kube-dns cluster-admin",
    "describe clusterrolebinding cluster-admin",
    "describe pod web",
    "describe event bare.1",
    "get pod bare -o 'jsonpath={.spec.containers[0].resources}'",
    "rollout history deploy/web --revision=2 -o yaml",
    "rollout history ds/agent --revision=1 -o yaml",
    "rollout history deploy/web sts/db ds/agent",
    "rollout history deploy/web sts/db ds/agent --revision=1",
    "rollout status deploy/web --watch=false",
    "rollout status sts/db --watch=false",
    "rollout status ds/agent --watch=false",
    "set env deploy/web --list",
    "wait --for=condition=Ready pod -l app=agent",
    "wait '--for=jsonpath={.status.phase}=Bound' pvc/data",
    "wait --for=condition=Ready pod/db-0 --timeout=0",
    "wait --for=delete pod/nope",
    "auth can-i list pods --as=system:serviceaccount:shop:web",
    "auth can-i get pods --subresource=exec --as=system:serviceaccount:shop:web",
    "get secrets --as=system:serviceaccount:shop:web",
    "get pod nope",
    "get --raw /api/v1/namespaces/shop/secrets/nope",
]
DRAFTING = [
    "create deployment d --image=repo/one:1 --image=two --port=80 --replicas=0",
    "create job j --image=busybox -- sh -c date",
    "create job j --from=cronjob/report",
    "create cronjob c --image=busybox '--schedule=*/5 * * * *' -- date",
    "create configmap c --from-literal=a=1,2 --from-literal=b=",
    "create secret generic s --from-literal=a=1",
    "create secret docker-registry s --docker-username=u --docker-password=p --docker-server=r.example.com",
    "create serviceaccount s",
    "create namespace n",
    "create role r --verb=get,list --resource=pods,pods/log,deploy --resource-name=web",
    "create clusterrole r --verb=get --resource=nodes --non-resource-url=/metrics",
    "create rolebinding b --role=reader --serviceaccount=shop:web --user=u --group=g",
    "create clusterrolebinding b --clusterrole=view --serviceaccount=shop:web",
    "create quota q --hard=cpu=0.5,pods=3 --scopes=NotTerminating",
    "create priorityclass p --value=-5 --description=low",
    "create pdb p --selector=app=web --max-unavailable=25%",
    "create service clusterip s --tcp=80:http --clusterip=None",
    "create service externalname s --external-name=example.com",
    "create ingress i --class=edge '--rule=a.example.com/api*=web:80,tls=certificate' --rule=/=web:http",
    "expose deploy web --name=s --cluster-ip=None",
    "expose pod bare --name=s --port=80 --target-port=8080 --cluster-ip=None",
    "run p --image=busybox --env=A=1 --port=80 --restart=Never --command -- sleep 5",
]
CHANGING = [
    "set image deploy/web web=web:3 migrate=migrate:3",
    "set image cronjob/report *=report:2",
    "set env deploy/web MODE=test NEW=1 POD-",
    "set env sts/db --from=configmap/settings --keys=log.level --prefix=APP_",
    "set resources deploy/web --limits=cpu=1.5",
    "set resources deploy/web -c log* --requests=memory=10Mi",
    "set serviceaccount ds/agent web",
    "set selector svc/web tier=front",
    "taint node one zone=b:NoSchedule --overwrite",
    "taint node one zone- spot:PreferNoSchedule",
    "label deploy web team=a app-",
    'patch svc web -p \'{"spec":{"ports":[{"port":80,"targetPort":81}]}}\'',
]
# @ is a name that differs between the kubectls.
SCRIPT = [
    "create deployment @ --image=app:1 --replicas=0",
    "create deployment @ --image=app:1",
    "set image deploy/@ app=app:1",
    "set image deploy/@ app=app:2 nope=x",
    "scale deploy/@ --replicas=0",
    "rollout status deploy/@",
    "rollout pause deploy/@",
    "rollout pause deploy/@",
    "rollout restart deploy/@",
    "rollout undo deploy/@",
    "rollout resume deploy/@",
    "rollout undo deploy/@",
    "rollout status deploy/@",
    "rollout undo deploy/@ --to-revision=3",
    "rollout undo deploy/@ --to-revision=9",
    "rollout history deploy/@",
    "autoscale deploy/@ --max=3 --cpu=50%",
    'patch deploy/@ -p \'{"spec":{"replicas":-1,"minReadySeconds":-1}}\'',
    "label deploy/@ nope-",
    "apply -f -",
    "apply -f -",
    "create -f -",
    "replace --force -f -",
    "get deploy/@ -o 'jsonpath={.spec}'",
    "delete deploy/@ hpa/@ ",
    "delete deploy/@",
]
MANIFEST = """\
apiVersion: apps/v1
kind: Deployment
metadata: {name: "@"}
spec:
  replicas: 0
  selector: {matchLabels: {app: "@"}}
  template: {metadata: {labels: {app: "@"}}, spec: {containers: [{name: app, image: "app:4"}]}}
"""
REFUSED = [
    "drain one --dry-run=server",
    "drain two --force --dry-run=client",
    "taint node one zone=a:NoSchedule",
    "taint node one nope-",
    "taint node one a=b:Nope",
    "expose sts db",
    "scale sts db --replicas=2 --dry-run=server",
    "scale ds agent --replicas=2",
    "delete pod nope",
    "delete cm -l no=such",
    "create secret generic login",
    "create role reader --verb=get --resource=pods",
    "exec web-nope -- ls",
    "logs bare -c nope",
    "rollout pause sts/db",
    "rollout undo ds/agent --dry-run=server",
    "rollout undo sts/db --to-revision=2 --dry-run=server",
    "delete pod bare --force --dry-run=server",
]

AGE = re.compile(r"(?<![\w.:/=-])(?:\d+[ydhms]){1,2}(?![\w/])")
MADE_UP = re.compile(r"(?m)^ *(uid|creationTimestamp|resourceVersion): .*\n|kube-api-access-\w+")


def until(holds):
    deadline = time.monotonic() + 120
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.2)


def add_node(plane, name):
    room = {"cpu": "4", "memory": "8Gi", "pods": "110", "ephemeral-storage": "100Gi"}
    ready = {"type": "Ready", "status": "True", "reason": "KubeletReady", "lastHeartbeatTime": EARLIER}
    labels = {"kubernetes.io/hostname": name, "node-role.kubernetes.io/worker": ""}
    status = {"capacity": room, "conditions": [ready], "nodeInfo": {"kubeletVersion": kinds.VERSION}}
    status["addresses"] = [{"type": "InternalIP", "address": "192.0.2.1"}]
    plane.create(kinds.NODE, "", {"metadata": {"name": name, "labels": labels}, "status": status})
    taints = [{"key": "zone", "value": "a", "effect": "PreferNoSchedule"}]
    plane.patch(kinds.NODE, "", name, {"spec": {"taints": taints}})
    lease = {"holderIdentity": name, "renewTime": EARLIER.replace("Z", ".000000Z")}
    leases = "/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases"
    plane.http.post(leases, json={"metadata": {"name": name}, "spec": lease})


def play_kubelet(plane, pod, place):
    spec = pod["spec"]
    usual = [DONE, RUNNING], [RUNNING] * 2
    states = STATES.get(name_of(pod), usual)
    status = {
        "phase": "Running",
        "podIP": f"192.0.2.{10 + place}",
        "hostIP": "192.0.2.1",
        "startTime": EARLIER,
    }
    status["conditions"] = [{"type": "Ready", "status": str(states is usual)}]
    for group, each in zip(("initContainer", "container"), states, strict=True):
        status[f"{group}Statuses"] = [
            {"name": container["name"], "image": container["image"], "containerID": "containerd://1"} | state
            for container, state in zip(spec.get(f"{group}s", ()), each, strict=False)
        ]
    assert (
        plane.patch(kinds.POD, "shop", name_of(pod), {"status": status}, subresource="status")["kind"]
        == "Pod"
    )


def furnish(plane):
    for name in ("one", "two"):
        add_node(plane, name)
    plane.create(kinds.NAMESPACE, "", {"metadata": {"name": "shop", "labels": {"team": "shop"}}})
    until(lambda: plane.list(kinds.SERVICE_ACCOUNT, "shop"))
    applied = plane.kubectl("apply", "-n", "shop", "-f", "-", stdin=OBJECTS)
    assert applied.returncode == 0, applied.stderr
    for name, states in STATES.items():
        inits, others = (
            [{"name": f"{group}{n}", "image": "x"} for n in range(len(each))]
            for group, each in zip("ic", states, strict=True)
        )
        spec = {"nodeName": "two", "initContainers": inits, "containers": others}
        plane.create(kinds.POD, "shop", {"metadata": {"name": name}, "spec": spec})
    until(lambda: len(plane.list(kinds.POD, "shop", fieldSelector="spec.nodeName=one")) == 3)
    for place, pod in enumerate(plane.list(kinds.POD, "shop", fieldSelector="spec.nodeName!=")):
        play_kubelet(plane, pod, place)
    about = {
        "apiVersion": "v1",
        "kind": "Pod",
        "namespace": "shop",
        "name": "bare",
        "uid": plane.get(kinds.POD, "shop", "bare")["metadata"]["uid"],
    }
    event = {
        "type": "Warning",
        "reason": "BackOff",
        "message": "Back-off",
        "count": 4,
        "involvedObject": about,
    }
    event |= {
        "firstTimestamp": EARLIER,
        "lastTimestamp": stamp(time.time() - 7200),
        "source": {"component": "kubelet", "host": "two"},
    }
    plane.create(kinds.EVENT, "shop", {"metadata": {"name": "bare.1"}} | event)
    plane.delete(kinds.POD, "shop", "leaving", gracePeriodSeconds=3600)
    balancer = {"status": {"loadBalancer": {"ingress": [{"ip": "192.0.2.80"}]}}}
    for kind, name in ((kinds.SERVICE, "bare"), (kinds.INGRESS, "shop")):
        plane.patch(kind, "shop", name, balancer, subresource="status")
    for kind, name in ((kinds.DEPLOYMENT, "web"), (kinds.STATEFUL_SET, "db"), (kinds.DAEMON_SET, "agent")):
        plane.patch(
            kind, "shop", name, {"spec": {"template": {"metadata": {"annotations": {"second": "true"}}}}}
        )
    until(lambda: len(plane.list(kinds.CONTROLLER_REVISION, "shop")) == 4)
    until(lambda: len(plane.list(kinds.REPLICA_SET, "shop")) == 2)


class Kubectls:
    """Each takes a line, and gives what was printed on the two streams, and the exit status."""

    def __init__(self, plane, address):
        self.plane, self.address, self.client = plane, address, RealClient(plane.http)

    def ours(self, line, stdin=""):
        return tuple(kubectl(self.client, ["-n", "shop", *shlex.split(line)], stdin))

    def real(self, line, stdin=""):
        return self._printed(self.plane.kubectl("-n", "shop", *shlex.split(line), stdin=stdin))

    def through_our_api(self, line, stdin=""):
        command = [BIN / "kubectl", "-s", self.address, "-n", "shop", *shlex.split(line)]
        home = {"HOME": str(self.plane.kubeconfig.parent / "other")}
        return self._printed(
            subprocess.run(command, input=stdin, env=home, capture_output=True, text=True, timeout=60)
        )

    @staticmethod
    def _printed(done):
        return done.stdout, re.sub(r"Warning: (v1 Endpoints|spec\.).*\n", "", done.stderr), done.returncode


@pytest.fixture(scope="module")
def kubectls():
    with control_plane(qps=200) as plane, served(RealClient(plane.http)) as address:
        furnish(plane)
        yield Kubectls(plane, address)


def text_of(printed):
    return "{}--- stderr\n{}--- status {}".format(*printed)


def ageless(text):
    """An age that has changed may change the width of its column, so its line loses its padding."""
    return re.sub(
        r"(?m)^.*(<age>|Age\b|AGE\b|----  ).*$",
        lambda line: " ".join(line[0].split()),
        AGE.sub("<age>", text),
    )


def assert_alike(real, other, line, mask=ageless):
    """The controllers may write between two reads, so they have a few tries."""
    for _ in range(3):
        expected, found = (mask(text_of(each(line))) for each in (real, other))
        if expected == found:
            return
    assert found == expected


def with_flags(line, flags):
    command, dashes, rest = line.partition(" -- ")
    return f"{command} {flags}{dashes}{rest}"


def unmarked(text):
    return MADE_UP.sub("", text)


@pytest.mark.parametrize("line", READING + REFUSED, ids=lambda line: line.replace(EVERY, "EVERY"))
def test_reading_and_refusals(kubectls, line):
    assert_alike(kubectls.real, kubectls.ours, line)


@pytest.mark.parametrize("line", DRAFTING)
def test_drafts(kubectls, line):
    assert_alike(kubectls.real, kubectls.ours, with_flags(line, "--dry-run=client -o yaml"), str)


@pytest.mark.parametrize("line", DRAFTING)
def test_our_api_reads_what_the_real_kubectl_creates(kubectls, line):
    line = with_flags(line, "--dry-run=server -o yaml")
    mask = lambda text: re.sub(r"controller-uid: .*", "", unmarked(text))  # noqa: E731
    assert_alike(kubectls.ours, kubectls.through_our_api, line, mask)


@pytest.mark.parametrize("line", CHANGING)
def test_changes(kubectls, line):
    assert_alike(kubectls.real, kubectls.ours, f"{line} --dry-run=server -o yaml", unmarked)


def test_a_deployments_life(kubectls):
    stories = []
    for name, play in (("aaa", kubectls.real), ("bbb", kubectls.ours), ("ccc", kubectls.through_our_api)):
        printed = [
            f"$ {line}\n{text_of(play(line.replace('@', name), MANIFEST.replace('@', name)))}"
            for line in SCRIPT
        ]
        # How often a wait finds the controller behind is a matter of chance.
        stories.append(re.sub("Waiting for .*\n", "", "\n".join(printed).replace(name, "@")))
    assert stories[1] == stories[0]
    assert stories[2] == stories[0]


@pytest.mark.parametrize(
    "line",
    [
        f"get {EVERY} -o wide",
        "get pods -A --chunk-size=2",
        "get deploy web --subresource=status -o yaml",
        "auth can-i list pods --as=system:serviceaccount:shop:web",
        "get secrets --as=system:serviceaccount:shop:web",
        "drain two --force --dry-run=server",
    ],
    ids=lambda line: line.replace(EVERY, "EVERY"),
)
def test_reading_through_our_api(kubectls, line):
    in_any_order = lambda text: sorted(ageless(text).split("\n")) if "drain" in line else ageless(text)  # noqa: E731
    assert_alike(kubectls.real, kubectls.through_our_api, line, in_any_order)


def test_the_pod_that_debugs_a_node(kubectls):
    pods = []
    for play in (kubectls.real, kubectls.ours, kubectls.through_our_api):
        said = play("debug node/two --image=busybox --profile=sysadmin --env=A=1 -- chroot /host uptime")[0]
        name = re.search(r"node-debugger-two-\w{5}", said)[0]
        pods.append(unmarked(said + kubectls.ours(f"get pod {name} -o yaml")[0]).replace(name, "@"))
    assert pods[1] == pods[0]
    assert pods[2] == pods[0]


def test_a_budget_holds_a_drain_back(kubectls):
    _, stderr, status = kubectls.ours("drain one --ignore-daemonsets --delete-emptydir-data --timeout=200ms")
    assert status == 1
    assert (
        "(will retry after 5s): Cannot evict pod as it would violate the pod's disruption budget." in stderr
    )
    assert "Warning: ignoring DaemonSet-managed Pods: shop/agent-" in stderr
    assert kubectls.ours("uncordon one")[0] == "node/one uncordoned\n"


def test_the_table_of_messages_is_the_real_one(kubectls):
    assert json.loads(kube_messages.TABLE.read_text()) == kube_messages.table()
