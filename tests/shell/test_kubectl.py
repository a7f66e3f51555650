"""kubectl's flags, mistakes and limits, and the API behind it."""

import json
import shlex
from copy import deepcopy

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from incident_env.backends.kubernetes.api import answer, is_discovery
from incident_env.backends.web import Request
from incident_env.catalog.vocabulary import Spec
from incident_env.kube.visit import Visit
from incident_env.shell.kubectl.command import _COMMANDS

BOMB = "a: &a [x, x]\n" + "".join(
    f"{b}: &{b} [*{a}, *{a}]\n" for a, b in zip("abcdefghijk", "bcdefghijkl", strict=True)
)
DOUBLING = json.dumps([{"op": "copy", "from": "/spec", "path": f"/spec/{number}"} for number in range(30)])
DEPLOYMENTS = "/apis/apps/v1/namespaces/sock-shop/deployments"


@pytest.mark.parametrize(
    ("line", "printed"),
    [
        ("get deploy/carts svc/user -o name", "deployment.apps/carts\nservice/user\n"),
        ("get Deployments.apps carts -ojsonpath={.spec.replicas}", "2"),
        (
            "get deploy -l 'name in (user, carts),!x' -o 'jsonpath={range .items[*]}{.metadata.name},{end}'",
            "carts,user,",
        ),
        ("get deploy -o 'jsonpath={.items[?(@.spec.replicas>2)].metadata.name}'", "front-end"),
        ("get deploy carts -o 'jsonpath={.metadata.annotations.kubernetes\\.io/nope}'", ""),
        ("get deploy carts -o custom-columns=N:.metadata.name,X:.x", "N       X\ncarts   <none>\n"),
        ("get pod nope --ignore-not-found", ""),
        ("rollout history deploy/rabbitmq -o jsonpath={.kind}", "ReplicaSet"),
        ("wait --for condition=available deploy/carts", "deployment.apps/carts condition met\n"),
        ("config current-context", "production\n"),
        ("auth can-i delete pods", "yes\n"),
    ],
)
def test_output(socks, line, printed):
    assert socks(line) == printed


@pytest.mark.parametrize(
    ("line", "stdin", "complaint"),
    [
        ("gte pods", "", 'error: unknown command "gte" for "kubectl"'),
        ("get pods -o", "", "flag needs an argument"),
        ("get pods -l 'a b'", "", "unable to parse requirement"),
        ("get pods --field-selector a=b", "", "field label not supported: a"),
        ("logs deploy/carts -c x", "", "container x is not valid for pod"),
        ("logs deploy/carts --since 5", "", "invalid duration"),
        ("logs -l name", "", "at most 4 services"),
        ("exec -it x -- sh", "", 'pods "x" not found'),
        ("edit deploy carts", "", "unable to launch the editor"),
        ("apply -f /etc/passwd", "", 'the path "/etc/passwd" does not exist'),
        ("delete pods", "", "no name was specified"),
        (
            "patch deploy carts -p 'spec: {replicas: x}'",
            "",
            "DeploymentSpec.spec.replicas of type int32",
        ),
        ("apply -f -", "a: b\n  c: d", "yaml: line 2"),
        ("apply -f -", "!!python/object/apply:os.getcwd []", "error parsing STDIN"),
        ("apply -f -", BOMB, "16 aliases"),
        ("apply -f -", "&a [*a]", "levels of nesting"),
        ("apply -f -", "[" * 30_000, "nesting"),
        ("apply -f -", "a" * 70_000, "65536 characters"),
        (f"patch deploy carts --type json -p '{DOUBLING}'", "", "5000 values"),
        (f"get pods -l {'a,' * 600}", "", "at most 1000 characters"),
        (f"get pods -o 'jsonpath={'{range .a}' * 9}'", "", "may nest 8 ranges"),
        (f"get pods -o 'jsonpath={{{'..' * 30}}}'", "", "may visit at most"),
    ],
    ids=lambda value: value[:20],
)
def test_mistakes_and_limits(socks, line, stdin, complaint):
    output = socks.run(line, stdin)
    assert (output.status, socks.changes) == (1, [])
    assert complaint in output.stderr


def test_a_watch_shows_what_changes_while_it_waits(socks):
    socks("set resources deploy carts --limits cpu=150m")
    socks("autoscale deploy carts --min 2 --max 4 --cpu 10%")
    socks.simulation.world.faults[:] = 0
    began_s = socks.scene.now_s
    watched = socks.rows("get pods -l name=carts -w")
    assert socks.scene.now_s - began_s == 120
    assert {row[0] for row in socks.rows("get pods -l name=carts")} == {row[0] for row in watched}


def test_requests_of_one_visit_see_each_others_writes(socks):
    step = socks.sandbox.round()
    visit = step.visit()

    def ask(method, path, body="", content_type=""):
        response = answer(visit, Request(method, path, "", body, content_type))
        return response.status, json.loads(response.body)

    ask("PATCH", f"{DEPLOYMENTS}/carts/scale", '{"spec":{"replicas":4}}', "application/merge-patch+json")
    assert ask("GET", f"{DEPLOYMENTS}/carts")[1]["spec"]["replicas"] == 4
    pods = "/api/v1/namespaces/sock-shop/pods"
    pod = f"{pods}/{ask('GET', pods)[1]['items'][0]['metadata']['name']}"
    assert ask("DELETE", pod, '{"dryRun":["All"]}')[0] == ask("DELETE", pod)[0] == 200
    assert "deletionTimestamp" in ask("GET", pod)[1]["metadata"]
    assert ask("PATCH", f"{DEPLOYMENTS}/carts", "{}", "text/plain")[0] == 415
    step.close()
    assert {move.aspect for move in step.made} == {Spec.REPLICAS}


def test_only_discovery_is_free():
    free = ["/api", "/apis", "/api/v1", "/apis/apps/v1", "/version", "/openapi/v3"]
    assert all(is_discovery(Request("GET", path)) for path in free)
    assert not any(
        is_discovery(Request("GET", path)) for path in ("/api/v1/pods", "/api/v1/nodes", DEPLOYMENTS)
    )


SCALARS = st.sampled_from(
    [None, True, 0, -1, 3, 1.5, 10**9, "", "x", "1m", "carts", "a\tb\n", {}, [], [{}], ["x"], {"name": "x"}]
)
VALUES = SCALARS | st.recursive(
    st.text(max_size=5),
    lambda each: st.lists(each) | st.dictionaries(st.text(max_size=3), each),
    max_leaves=3,
)
OBJECTS = st.sampled_from(
    [
        "deploy/carts-db",
        "svc/carts",
        "hpa/carts",
        "cm/own",
        "ns/default",
        "pods -l name=user",
        "nodes -l kubernetes.io/os",
    ]
)
NOISE = st.text(max_size=8) | st.text("{}[]().*?@=\"'\\,:-01a ", max_size=12).map("-o=jsonpath={}".format)


@pytest.fixture(scope="module")
def worn(desk):
    here = desk(topology="sock-shop")
    here("autoscale deploy carts --max 4")
    here("create configmap own --from-literal a=b")
    return here


def still_answers(here, what):
    for line in (
        f"get {what} -o yaml",
        f"get {what} -o wide",
        f"describe {what}",
        "get all -l name=carts-db",
        "describe pods -l name=carts-db",
    ):
        assert here.run(line).status in (0, 1)


@settings(max_examples=40)
@given(st.sampled_from(list(_COMMANDS)), OBJECTS, st.data())
def test_fuzzed_commands_never_raise(worn, name, what, data):
    flags = [f"--{flag.partition('/')[0].rstrip('=')}" for flag in _COMMANDS[name].flags.split()] or ["-h"]
    values = (
        st.sampled_from(["1", "0", "-", "json", "yaml", "a=b", "a-", "cpu=1", "*=x", "delete", "5m", "{.a}"])
        | NOISE
    )
    words = data.draw(
        st.lists(values | st.builds("{}={}".format, st.sampled_from(flags), values), max_size=3)
    )
    output = deepcopy(worn).run(f"{name} {what} {shlex.join(words)}", data.draw(NOISE))
    assert output.status == 0 or output.stderr or output.stdout == "no\n"


@settings(max_examples=20)
@given(OBJECTS, VALUES, st.data())
def test_no_accepted_write_breaks_a_later_read(worn, what, value, data):
    here = deepcopy(worn)
    whole = here.get(what)
    whole = part = whole.get("items", [whole])[0]
    whole.pop("status", None)
    while True:
        key = data.draw(st.sampled_from(range(len(part)) if isinstance(part, list) else sorted(part)))
        if not (part[key] and isinstance(part[key], dict | list)) or data.draw(st.integers(0, 5)) == 5:
            break
        part = part[key]
    target, part[key] = f"{whole['kind']}/{whole['metadata']['name']}", value
    here.run(data.draw(st.sampled_from(["apply -f -", "replace -f -"])), json.dumps(whole))
    still_answers(here, target)


@given(
    st.sampled_from(["GET", "POST", "PUT", "PATCH", "DELETE"]),
    st.sampled_from(
        [
            DEPLOYMENTS,
            f"{DEPLOYMENTS}/carts",
            f"{DEPLOYMENTS}/carts/scale",
            "/api/v1/namespaces",
            "/api/v1/pods/x/log",
        ]
    ),
    st.sampled_from(["", "watch=1", "labelSelector=%", "dryRun=All", "fieldSelector=metadata.name%3D"]),
    VALUES.map(json.dumps)
    | st.binary(max_size=12).map(lambda raw: (b"k8s\0" + raw).decode(errors="surrogateescape")),
    st.sampled_from(
        [
            "json",
            "json-patch+json",
            "strategic-merge-patch+json",
            "apply-patch+yaml",
            "vnd.kubernetes.protobuf",
        ]
    ),
)
def test_fuzzed_requests_never_raise(worn, method, path, query, body, media_type):
    response = answer(
        Visit(deepcopy(worn.cluster)), Request(method, path, query, body, f"application/{media_type}")
    )
    assert response.status < 300 or json.loads(response.body)["code"] == response.status < 500
