"""kubectl and the HTTP API on a scripted client: when they wait, which pod they choose, and bad input."""

import json
import shlex
from copy import copy
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from incident_env.backends.kubernetes.api import answer
from incident_env.backends.web import Request
from incident_env.kube.api import kinds
from incident_env.kube.api.decoding import decoded
from incident_env.kube.api.defaults import defaulted
from incident_env.kube.api.objects import labels_of, name_of
from incident_env.kube.api.patches import merged, patched
from incident_env.kube.api.selectors import label_selector, matches
from incident_env.kube.api.status import not_found
from incident_env.kube.api.times import age, stamp, unix_s
from incident_env.kube.api.validation import validate
from incident_env.kube.client import Output
from incident_env.kube.printing.tables import TABLES
from incident_env.shell.flags import listed_flags
from incident_env.shell.kubectl.command import _COMMANDS, kubectl

OBJECTS = (Path(__file__).parents[1] / "integration/kubectl_objects.yaml").read_text()
PODS = "/api/v1/namespaces/default/pods"
READY = {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}


class ScriptedClient:
    """It keeps objects and has no controllers. Every ten seconds of a wait, one of its `happenings` runs."""

    def __init__(self):
        self.objects, self.happenings, self.history = {}, [], []
        self.now_unix_s, self.waits = 1.7e9, 0

    @property
    def version(self):
        return str(len(self.history))

    def __call__(self, line, stdin=""):
        return kubectl(self, shlex.split(line), stdin)

    def dry(self):
        other = copy(self)
        other.objects, other.history = dict(self.objects), list(self.history)
        return other

    def acting_as(self, user, groups=()):
        return self

    def allows(self, access):
        return access.verb == "get"

    def get(self, kind, namespace, name):
        if (kind, namespace, name) not in self.objects:
            raise not_found(kind.resource, name)
        return self.objects[kind, namespace, name]

    def select(self, kind, namespace, labels="", fields="", *, for_table=False):
        found = [each for key, each in self.objects.items() if key[0] is kind and namespace in ("", key[1])]
        return sorted(
            (each for each in found if matches(label_selector(labels), labels_of(each))), key=name_of
        )

    def changes(self, kind, namespace, labels, fields, since):
        return self.history[int(since) :]

    def keep(self, kind, namespace, whole, what="MODIFIED"):
        self.objects[kind, namespace, name_of(whole)] = whole
        self.history.append((what, whole))
        return whole

    def create(self, kind, namespace, written):
        own = {
            "namespace": namespace or None,
            "uid": self.version,
            "creationTimestamp": stamp(self.now_unix_s),
        }
        whole = defaulted(kind, merged(decoded(kind, written), {"metadata": own | {"resourceVersion": "1"}}))
        validate(kind, whole)
        return self.keep(kind, namespace, whole, "ADDED")

    def replace(self, kind, namespace, name, written):
        self.get(kind, namespace, name)
        return self.create(kind, namespace, written)

    def patch(self, kind, namespace, name, change, how="strategic"):
        return self.create(kind, namespace, patched(kind, self.get(kind, namespace, name), change, how))

    def delete(self, kind, namespace, name, grace_s=None, propagation="Background"):
        last = self.get(kind, namespace, name)
        if not last["metadata"].get("finalizers"):
            del self.objects[kind, namespace, name]
        return last

    def evict(self, namespace, name):
        self.delete(kinds.POD, namespace, name)

    def log(self, namespace, name, options):
        return f"{name} {options.container} {options.tail} {options.previous} {options.since_s}\n"

    def execute(self, namespace, name, container, command, stdin):
        return Output(f"{name} {container} {command} {stdin}", "", 3 * (command == ["false"]))

    def waiting(self, timeout_s):
        self.waits += 1
        for _ in range(int(min(timeout_s, 60) // 10)):
            self.now_unix_s += 10
            if self.happenings:
                self.happenings.pop(0)()
            yield

    def set_status(self, name, status):
        self.keep(kinds.POD, "default", self.get(kinds.POD, "default", name) | {"status": status})


@pytest.fixture(scope="module")
def furnished():
    client = ScriptedClient()
    # A job's selector is the server's to make, and this client makes none.
    documents = [each for each in OBJECTS.split("---\n") if "kind: Job\n" not in each]
    assert client("apply -f -", "---\n".join(documents)).stderr == ""
    client.create(kinds.NODE, "", {"metadata": {"name": "one"}})
    client.keep(
        kinds.NODE,
        "",
        client.get(kinds.NODE, "", "one") | {"status": {"allocatable": {"cpu": "2", "memory": "4Gi"}}},
    )
    template = client.get(kinds.DEPLOYMENT, "default", "web")["spec"]["template"]
    for name in ("web-a", "web-b"):
        client.create(kinds.POD, "default", merged(template, {"metadata": {"name": name}}))
    client.set_status("web-b", READY)
    return client


@pytest.fixture
def client(furnished):
    client = furnished.dry()
    client.happenings = []
    return client


def ended(name, code):
    state = {"terminated": {"exitCode": code, "reason": "Error" if code else "Completed"}}
    return {"phase": "Failed" if code else "Succeeded", "containerStatuses": [{"name": name, "state": state}]}


@pytest.mark.parametrize(
    ("seconds", "text"),
    [
        (-5, "<invalid>"),
        (-1, "0s"),
        (119, "119s"),
        (125, "2m5s"),
        (10_800, "3h"),
        (180_000, "2d2h"),
        (7e7, "2y80d"),
    ],
)
def test_ages(seconds, text):
    assert age(seconds) == text


def test_a_stamp_is_read_back():
    assert unix_s(stamp(1_700_000_000.9)) == unix_s("2023-11-14T23:13:20+01:00") == 1_700_000_000


def test_every_kind_has_a_table():
    assert set(TABLES) == set(kinds.KINDS)


def test_exec_chooses_a_ready_pod_and_passes_input_only_when_asked(client):
    defaulted_note = 'Defaulted container "web" out of: web, logger, migrate (init), proxy (init)\n'
    assert client("exec deploy/web -- ls -l", "x") == ("web-b web ['ls', '-l'] ", defaulted_note, 0)
    assert client("exec -it web-a -c logger -- cat", "x") == ("web-a logger ['cat'] x", "", 0)
    assert client("exec bare -- false")[1:] == ("command terminated with exit code 3\n", 3)
    assert client.waits == 0


def test_logs(client):
    assert client("logs svc/web -c proxy --since=2m -p")[:2] == (
        "web-b proxy -1 True 120.0\n",
        "Found 2 pods, using pod/web-b\n",
    )
    assert client("logs -l app=bare --prefix").stdout == "[pod/bare/bare] bare bare 10 False inf\n"
    assert [line.split()[1] for line in client("logs web-a --all-containers").stdout.splitlines()] == [
        "migrate",
        "proxy",
        "web",
        "logger",
    ]
    assert (client("logs sts/db").stderr, client.waits) == ("error: timed out waiting for the condition\n", 1)


@pytest.mark.parametrize("code", [0, 7])
def test_run_waits_for_the_end_prints_the_log_and_removes_the_pod(client, code):
    client.happenings = [lambda: None, lambda: client.set_status("probe", ended("probe", code))]
    output = client("run probe --rm -i --restart=Never --image=busybox -- nslookup web")
    assert output.stdout == 'probe probe -1 False inf\npod "probe" deleted from default namespace\n'
    assert (output.stderr, output.status) == ("pod default/probe terminated (Error)\n" * bool(code), code)
    assert (client.now_unix_s - 1.7e9, client("get pod probe").status) == (20, 1)


def test_a_pod_that_never_starts_is_removed_too(client):
    output = client("run probe --rm -it --image=nope")
    assert (output.stderr, output.status) == ("error: timed out waiting for the condition\n", 1)
    assert client("get pod probe").status == 1


def test_debugging_a_node_prints_the_pods_log(client):
    def finish():
        client.set_status(name_of(client.history[-1][1]), ended("debugger", 0))

    client.happenings = [finish]
    said, log = client("debug node/one -it --image=busybox -- chroot /host uptime").stdout.splitlines()
    assert log == f"{said.split()[3]} debugger -1 False inf"


@pytest.mark.parametrize(
    ("line", "waits", "status"),
    [
        ("delete pod bare", 0, 0),
        ("wait --for=condition=Ready pod/web-b", 0, 0),
        ("wait --for=condition=Ready pod/web-a --timeout=0", 0, 1),
        ("wait --for=condition=Ready pod -l app=web", 1, 1),
        ("wait --for=create cm/later", 1, 1),
        ("rollout status deploy/web -w=false", 0, 0),
        ("rollout status deploy/web", 1, 1),
        ("run p --image=busybox", 0, 0),
    ],
)
def test_time_passes_only_when_there_is_something_to_wait_for(client, line, waits, status):
    assert (client(line).status, client.waits) == (status, waits)


def test_a_deletion_waits_for_a_finalizer(client):
    client("""patch cm settings -p '{"metadata": {"finalizers": ["example.com/hold"]}}'""")
    assert (client("delete cm settings --wait=false").status, client.waits) == (0, 0)
    assert (
        client("delete cm settings").stderr
        == "error: timed out waiting for the condition on configmaps/settings\n"
    )


def test_a_watch_adds_a_row_for_each_change(client):
    client.happenings = [lambda: None, lambda: client.set_status("bare", READY)]
    rows = [line.split() for line in client("get pod bare -w --no-headers").stdout.splitlines()]
    assert [row[-1] for row in rows] == ["0s", "20s"]
    assert rows[1][2] == "Running"


def test_top(client):
    usages = {"web": ("1500001n", "3072Ki"), "logger": ("20m", "1Mi")}
    containers = [
        {"name": name, "usage": {"cpu": cpu, "memory": size}} for name, (cpu, size) in usages.items()
    ]
    client.keep(kinds.POD_METRICS, "default", {"metadata": {"name": "web-a"}, "containers": containers})
    client.keep(
        kinds.NODE_METRICS, "", {"metadata": {"name": "one"}, "usage": {"cpu": "500m", "memory": "3Gi"}}
    )
    assert client("top pods --no-headers").stdout.split() == ["web-a", "22m", "4Mi"]
    assert client("top pod web-a --containers --sort-by=memory --no-headers").stdout.split()[:4] == [
        "web-a",
        "web",
        "2m",
        "3Mi",
    ]
    assert client("top nodes --no-headers").stdout.split() == ["one", "500m", "25%", "3072Mi", "75%"]


def test_apply_removes_only_what_it_stated(client):
    manifest = "{kind: List, items: [{apiVersion: v1, kind: ConfigMap, metadata: {name: c}, data: %s}]}"
    client("apply -f -", manifest % "{a: x, b: x}")
    client("patch cm c --patch-file -", "data: {other: x}")
    assert client("apply -f -", manifest % "{a: z}").stdout == "configmap/c configured\n"
    assert client.get(kinds.CONFIG_MAP, "default", "c")["data"] == {"a": "z", "other": "x"}


def ask(client, method, url, body="", media_type="application/json"):
    path, _, query = url.partition("?")
    return answer(client, Request(method, path, query, body, media_type))


def test_a_watch_with_no_version_begins_with_what_there_is(client):
    client.happenings = [lambda: client.set_status("bare", READY)]
    events = [json.loads(line) for line in ask(client, "GET", f"{PODS}?watch=True").body.splitlines()]
    assert [(each["type"], name_of(each["object"])) for each in events] == [
        *(("ADDED", name) for name in ("bare", "web-a", "web-b")),
        ("MODIFIED", "bare"),
    ]


def test_logs_and_deletions_over_http(client):
    log = ask(client, "GET", f"{PODS}/bare/log?previous=True&tailLines=0&sinceTime={stamp(1.7e9 - 90)}")
    assert log.body == "bare  0 True 90.0\n"
    assert ask(client, "DELETE", PODS, '{"dryRun": ["All"]}').status == 200
    assert ask(client, "DELETE", f"{PODS}?labelSelector=app%3Dweb").status == 200
    assert client("get pods -o name").stdout == "pod/bare\n"


def test_a_server_side_apply_creates_and_then_patches(client):
    url, applying = "/api/v1/namespaces/default/configmaps/c", "application/apply-patch+yaml"
    for status, key in ((201, "a"), (200, "b")):
        assert (
            ask(client, "PATCH", url, f"{{metadata: {{name: c}}, data: {{{key}: x}}}}", applying).status
            == status
        )
    assert set(client.get(kinds.CONFIG_MAP, "default", "c")["data"]) == {"a", "b"}


VALUES = st.sampled_from(
    [
        *(
            "1",
            "0",
            "-",
            ",",
            "",
            "json",
            "yaml",
            "a=b",
            "a-",
            "cpu=1",
            "*=x",
            "delete",
            "5m",
            "{.a}",
            "{}",
            "[]",
        ),
        *(
            "client",
            "server",
            "true",
            "cm/settings",
            "cronjob/report",
            "a:b",
            "a=b:NoSchedule",
            "/=a:1",
            "²",
            "--",
        ),
        *("jsonpath={.a}", "condition=a", '{"metadata": null}', '{"metadata": 1}', '{"spec": null}'),
    ]
) | st.text(max_size=6)
SUBJECTS = st.sampled_from(
    [
        "",
        "new",
        "deploy/web",
        "sts/db",
        "cronjob/report",
        "svc/web",
        "svc/bank",
        "pod/web-a",
        "node/one",
        "node one",
        "cm/settings",
    ]
)


@settings(max_examples=300)
@given(st.sampled_from(list(_COMMANDS)), SUBJECTS, st.data())
def test_no_command_raises(furnished, name, subject, data):
    flags = st.sampled_from([f"--{flag.name}" for flag in listed_flags(_COMMANDS[name].flags)] or ["-h"])
    words = data.draw(st.lists(VALUES | st.builds("{}={}".format, flags, VALUES), max_size=5))
    output = furnished.dry()(f"{name} {subject} {shlex.join(words)}", data.draw(VALUES))
    assert output.status == 0 or output.stderr or name == "auth can-i"


def places(part, path=()):
    keys = part if isinstance(part, dict) else range(len(part)) if isinstance(part, list) else ()
    return [each for key in keys for each in [(*path, key), *places(part[key], (*path, key))]]


@settings(max_examples=200)
@given(st.data())
def test_no_accepted_object_breaks_a_later_read(furnished, data):
    client = furnished.dry()
    kind, _, name = key = data.draw(st.sampled_from(list(client.objects)))
    whole = part = json.loads(json.dumps(client.objects[key]))
    *path, last = data.draw(st.sampled_from(places(whole)))
    for step in path:
        part = part[step]
    part[last] = data.draw(st.sampled_from([None, {}, [], [{}], "", 0, "x"]))
    client("replace -f -", json.dumps(whole))
    for line in (
        "get {} -o wide",
        "describe {}",
        "set env {} --list",
        "rollout status {} -w=false",
        "expose {}",
    ):
        assert client(line.format(f"{kind.resource}/{name}")).status in (0, 1)
