import json
from pathlib import Path

import pytest
import yaml

MANIFESTS = """\
apiVersion: apps/v1
kind: Deployment
metadata: {name: front-end}
spec:
  replicas: 2
  template:
    spec:
      containers:
        - {name: istio-proxy, image: istio/proxyv2, resources: {limits: {cpu: 2, memory: 1Gi}}}
        - {name: app, image: "node:22", resources: {limits: {cpu: 300m, memory: 1000Mi}}}
---
kind: Deployment
metadata: {name: orders-v2}
spec:
  template:
    metadata: {labels: {app: orders}}
    spec:
      containers:
        - {name: app, image: "shop/orders:1.4-jre17", resources: {limits: {cpu: 0.1, memory: 1G}}}
---
---
kind: Service
metadata: {name: orders}
spec: {selector: {app: orders}}
---
kind: StatefulSet
metadata: {name: records}
spec: {template: {spec: {containers: [{name: main, image: "bitnami/mongodb:7"}]}}}
"""
CALLS = "caller,callee\nfront-end,orders\nfront-end,session-cache\norders,records\n"
SERVICES = {
    "front-end": {
        "kind": "gateway",
        "runtime": "node",
        "replicas": 2,
        "cpu": 0.3,
        "memory_mb": 1000,
        "calls": ["orders-v2", "session-cache"],
    },
    "orders-v2": {
        "kind": "service",
        "runtime": "java",
        "replicas": 1,
        "cpu": 0.1,
        "memory_mb": 954,
        "calls": ["records"],
    },
    "records": {"kind": "database", "runtime": "mongodb", "replicas": 1},
    "session-cache": {"kind": "cache"},
}


@pytest.fixture
def imported(cli):
    def run(flags="--json", manifests=MANIFESTS, calls=CALLS):
        Path("k8s/apps").mkdir(parents=True, exist_ok=True)
        for name, content in (("k8s/apps/shop.yaml", manifests), ("calls.csv", calls)):
            Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return cli(f"topology import k8s --calls calls.csv {flags}")

    return run


def test_the_draft_validates_and_says_what_was_guessed(imported, cli):
    ran = imported("--out mine/topologies/shop.yaml")
    text = Path("mine/topologies/shop.yaml").read_text()
    assert yaml.safe_load(text)["services"] == SERVICES
    for guess in ("no manifest has them: session-cache", "records (database)", "20 times a second"):
        assert guess in ran.out
        assert guess in text
    assert cli("validate mine --json").json == {"ok": True, "files": 1, "problems": [], "warnings": []}
    assert imported("").out == text


@pytest.mark.parametrize(
    "calls",
    [
        b"\xef\xbb\xbf" + CALLS.replace("\n", "\r\n").encode(),
        CALLS.replace(",", "\t").encode("utf-16"),
        "sep=;\n" + CALLS.replace(",", " ; ").upper(),
        CALLS.partition("\n")[2].replace("\n", "\r"),
        "Our calls\n\n" + CALLS.partition("\n")[2],
        "Calls, as of May;;\n;;\n" + CALLS.replace(",", ";").replace("\n", ";\n;;\n"),
        CALLS + "\n\n" + CALLS + "Total,\n",
        'n,To,From\n1,orders.a.svc:80,"Front End"\n2,session-cache,front-end\n3,records.,orders',
    ],
    ids=["bom", "tabs", "semicolons", "no header", "title alone", "title", "duplicates", "other columns"],
)
def test_a_table_as_people_save_it_gives_the_same_draft(imported, calls):
    assert imported(calls=calls).json["services"] == SERVICES


def test_so_does_what_kubectl_prints(imported):
    listed = json.dumps({"kind": "List", "items": list(filter(None, yaml.safe_load_all(MANIFESTS)))})
    assert imported(manifests=listed.encode("utf-16")).json["services"] == SERVICES


def test_what_is_left_out_or_too_small_is_said(imported):
    manifests = MANIFESTS.replace("StatefulSet", "Rollout").replace("cpu: 0.1", "cpu: 1m")
    notes = " ".join(imported(manifests=manifests).json["notes"])
    assert "Left out the Rollout records" in notes
    assert "small CPU limit" in notes


def test_cycles_are_broken_and_named(imported, cli):
    ran = imported("--out loop.yaml", calls=CALLS + "orders,orders\norders,pay\npay,front-end\n")
    assert "Dropped the call orders-v2 -> orders-v2" in ran.out
    assert "pay -> front-end, which closed the cycle front-end -> orders-v2 -> pay -> front-end" in ran.out
    assert cli("validate loop.yaml").code == 0


def test_a_dense_graph_is_thinned_until_it_is_healthy(cli):
    Path("all.csv").write_text("".join(f"s{a},s{b}\n" for b in range(30) for a in range(b)))
    assert "per_request" in cli("topology import all.csv --out dense.yaml").out
    assert cli("validate dense.yaml").code == 0


@pytest.mark.parametrize(
    ("name", "image", "kind", "runtime"),
    [
        ("carts-db", "mongo", "database", "mongodb"),
        ("catalogue-db", "weaveworksdemos/catalogue-db:0.3.0", "database", None),
        ("redis-cart", "redis:alpine", "cache", "redis"),
        ("metrics", "oliver006/redis_exporter", "service", None),
        ("mail-worker", "python:3.12", "consumer", "python"),
        ("carts", "mcr.microsoft.com/dotnet/aspnet:8.0", "service", "dotnet"),
    ],
)
def test_images_and_names_hint_at_kind_and_runtime(imported, name, image, kind, runtime):
    manifests = MANIFESTS.replace("records", name).replace("bitnami/mongodb:7", image)
    service = imported(manifests=manifests, calls=CALLS.replace("records", name)).json["services"][name]
    assert (service["kind"], service.get("runtime")) == (kind, runtime)


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"manifests": MANIFESTS.replace("0.1", "lots")}, "shop.yaml:12: orders-v2: the cpu limit 'lots'"),
        ({"manifests": MANIFESTS.replace("replicas: 2", "replicas: -2")}, "whole number"),
        ({"manifests": MANIFESTS.replace("replicas: 2", "replicas: 5000")}, "front-end.replicas"),
        ({"manifests": MANIFESTS.replace("replicas: 2", "replicas: {{ .Values.n }}")}, "helm template"),
        (
            {"manifests": MANIFESTS.replace("records", "r\u00e9cords")},
            "shop.yaml:26: 'r\u00e9cords' cannot name",
        ),
        ({"manifests": "kind: ConfigMap"}, "no Deployment or StatefulSet"),
        ({"manifests": "a: " + "[" * 100 + "]" * 100}, "levels deep"),
        ({"calls": CALLS + ",records\n"}, "calls.csv:5: the call to 'records' has no caller"),
        ({"calls": CALLS + 'orders,"a, b"\n'}, "calls.csv:5: 'a, b' is not one service's name"),
        ({"calls": CALLS + "orders,none\n"}, "'none' cannot name a service"),
        ({"calls": "a,b,c\n"}, "with a header"),
        ({"calls": "caller,callee\n"}, "lists no calls"),
        ({"calls": b"PK\x03\x04\x00"}, "save it as CSV"),
        ({"flags": "--out sock-shop.yaml"}, "choose another name"),
        ({"flags": "--out calls.csv"}, "such as shop.yaml"),
        ({"flags": "--out k8s/apps/shop.yaml"}, "--force"),
        ({"flags": "missing.yaml"}, "missing.yaml: No such file"),
    ],
)
def test_bad_input_is_one_line(imported, given, cause):
    assert imported(**given).refused(cause)


@pytest.mark.parametrize("command", ["topology", "topology import", "validate"])
def test_help_has_an_example(cli, command):
    assert f"incident-env {command}" in cli(f"{command} --help").out.partition("Example")[2]
