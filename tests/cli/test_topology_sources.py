"""`topology import` with no table of calls: what manifests and Compose files give away by themselves."""

import json
from base64 import b64encode
from pathlib import Path

import pytest
import yaml

from incident_env.episode.arguments import Arguments
from incident_env.episode.episode import Episode


def deployment(name, image="shop/app:1", *, app=None, replicas=1, env=(), **container):
    variables = [
        {"name": key, "valueFrom" if isinstance(value, dict) else "value": value}
        for key, value in dict(env).items()
    ]
    pod = {"containers": [{"name": name, "image": image, "env": variables, **container}]}
    template = {"metadata": {"labels": {"app": app or name}}, "spec": pod}
    spec = {"replicas": replicas, "template": template}
    return {"kind": "Deployment", "metadata": {"name": name, "namespace": "shop"}, "spec": spec}


def service(name, app):
    return {"kind": "Service", "metadata": {"name": name}, "spec": {"selector": {"app": app}}}


@pytest.fixture
def drafted(cli):
    def run(*objects, flags=""):
        Path("system.yaml").write_text(yaml.safe_dump_all(objects, sort_keys=False))
        ran = cli(f"topology import system.yaml --json --force --out mine/topologies/own.yaml {flags}")
        assert ran.code == 0, ran
        return ran.json

    return run


def calls(draft):
    return {name: fields["calls"] for name, fields in draft["services"].items() if "calls" in fields}


@pytest.mark.parametrize(
    ("variable", "value"),
    [
        ("CART_ADDR", "cart:7070"),
        ("CART_HOST", "cart"),
        ("cart.service", "CART"),
        ("X", "http://cart/api"),
        ("X", "dns:///cart.shop:7070"),
        ("X", "postgres://web:secret@cart.other.svc.cluster.local/db"),
        ("X", "Host=cart;Username=web"),
        ("BROKERS", "elsewhere:1, cart-0.cart.shop.svc:2"),
    ],
)
def test_an_address_in_a_variable_is_a_call(drafted, variable, value):
    assert calls(drafted(deployment("web", env={variable: value}), deployment("cart"))) == {"web": ["cart"]}


@pytest.mark.parametrize(
    ("variable", "value"),
    [
        ("POSTGRES_USER", "cart"),
        ("OTEL_SERVICE_NAME", "cart"),
        ("PAY_URL", "https://cart.example.com/cart"),
        ("DB_URL", "postgres://cart:1234@elsewhere/cart"),
        ("OWN_ADDR", "web:8080"),
    ],
)
def test_a_name_that_is_no_address_of_another_service_is_none(drafted, variable, value):
    draft = drafted(deployment("web", env={variable: value}), deployment("cart"))
    assert not calls(draft)
    assert "no variable holds another service's address" in " ".join(draft["notes"])


def test_addresses_come_from_every_source_and_no_value_reaches_the_draft(drafted):
    web = deployment(
        "web",
        env={"DB": {"secretKeyRef": {"name": "keys", "key": "url"}}, "WHO": "mail", "TO": "http://$(WHO)"},
        envFrom=[{"configMapRef": {"name": "peers"}}],
        args=["--ads-host=ads", "--token=hunter2"],
    )
    peers = {"kind": "ConfigMap", "metadata": {"name": "peers"}, "data": {"CART_ADDR": "basket:80"}}
    url = b64encode(b"mysql://root:hunter2@db/shop").decode()
    keys = {"kind": "Secret", "metadata": {"name": "keys"}, "data": {"url": url, "other": "<fill in>"}}
    others = map(deployment, ("cart", "db", "mail", "ads"))
    draft = drafted(web, *others, service("basket", "cart"), peers, keys)
    assert calls(draft) == {"web": ["cart", "db", "mail", "ads"]}
    assert "hunter2" not in json.dumps(draft) + Path("mine/topologies/own.yaml").read_text()


def test_kubectl_shows_the_images_ports_requests_and_probes_that_were_imported(drafted):
    probe = {"httpGet": {"path": "/ready"}, "periodSeconds": 7}
    resources = {"limits": {"cpu": 1, "memory": "1Gi"}, "requests": {"cpu": "150m", "memory": "100Mi"}}
    cart = deployment(
        "cart",
        "eu.example/cart:2.4.1",
        ports=[{"containerPort": 7070}],
        readinessProbe=probe,
        resources=resources,
    )
    draft = drafted(deployment("web", "web:latest", env={"CART_ADDR": "cart:7070"}), cart)
    assert "the tag of web" in " ".join(draft["notes"])
    arguments = Arguments(task_id="easy", topology="own", catalog=Path("mine"), interface="shell")
    step = Episode(arguments, 0).step(
        {"action_type": "shell", "command": "kubectl -n shop get deploy cart -o json"}
    )
    (shown,) = json.loads(step.data["stdout"])["spec"]["template"]["spec"]["containers"]
    assert (shown["image"], shown["ports"][0]["containerPort"]) == ("eu.example/cart:2.4.1", 7070)
    assert shown["resources"] == {"limits": {"cpu": "1", "memory": "1Gi"}, "requests": resources["requests"]}
    assert (shown["readinessProbe"]["httpGet"]["path"], shown["readinessProbe"]["periodSeconds"]) == (
        "/ready",
        7,
    )


def test_the_deployments_behind_one_service_share_its_calls_and_each_make_theirs(drafted):
    Path("calls.csv").write_text("caller,callee\nweb,quotes\nquotes,prices\n")
    versions = deployment("quotes", app="quotes", replicas=3), deployment("quotes-v2", app="quotes")
    assert calls(drafted(service("quotes", "quotes"), *versions, flags="--calls calls.csv")) == {
        "web": [{"to": "quotes", "per_request": 0.75}, {"to": "quotes-v2", "per_request": 0.25}],
        "quotes": ["prices"],
        "quotes-v2": ["prices"],
    }


def test_kafka_its_readers_and_the_tools_around_them_get_their_real_kinds(drafted, cli):
    kafka, traces = {"KAFKA_ADDR": "bus:9092"}, {"OTLP_ENDPOINT": "http://otel-collector:4317"}
    draft = drafted(
        deployment("load-generator", env={"TARGET": "http://web"}),
        deployment("web", env={"CHECKOUT_ADDR": "checkout:80"} | traces),
        deployment("checkout", env=kafka | traces),
        deployment("bus", "bitnami/kafka:3.7", env={"ZOOKEEPER": "zookeeper:2181"}),
        deployment("accounting", env=kafka),
        *map(deployment, ("otel-collector", "zookeeper")),
    )
    kinds = {name: fields["kind"] for name, fields in draft["services"].items()}
    assert kinds == {"web": "gateway", "checkout": "service", "bus": "broker", "accounting": "consumer"}
    assert calls(draft) == {"web": ["checkout"], "checkout": ["bus"], "bus": ["accounting"]}
    for note in ("stands for them: load-generator", "otel-collector, zookeeper", "call round: accounting"):
        assert note in " ".join(draft["notes"])
    assert cli("validate mine").code == 0


COMPOSE = """\
services:
  web:
    image: ${REPOSITORY}/web:${TAG:-1.2}
    ports: ["127.0.0.1:80:3000/tcp"]
    environment: [API_ADDR, "SEARCH_URL=${SEARCH:+http://search}"]
    depends_on: [api, db]
    deploy: {replicas: 3, resources: {limits: {cpus: "0.5", memory: 1g}}}
  api:
    build: ./api
    env_file: api.env
    mem_limit: 256m
  search:
    image: shop/search
    depends_on: {db: {condition: service_healthy}}
  db:
    image: postgres:16
    container_name: shop_db
  tests:
    image: shop/tests
    profiles: [test]
"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_compose_file_is_read_with_its_own_variables_alone(cli, monkeypatch, encoding):
    monkeypatch.setenv("SEARCH", "on")
    files = {
        "compose.yaml": COMPOSE,
        ".env": "REPOSITORY=shop\nAPI_PORT=80\nAPI_ADDR=api:${API_PORT}  # the usual one\n",
        "api.env": "DATABASE_URL='postgres://api:pw@shop_db/shop'\n",
    }
    for name, text in files.items():
        Path(name).write_text(text, encoding, newline="\r\n")
    draft = cli("topology import compose.yaml --json").json
    assert calls(draft) == {"web": ["api"], "api": ["db"], "search": ["db"]}
    assert draft["services"]["web"].items() >= {"replicas": 3, "cpu": 0.5, "memory_mb": 1024}.items()
    assert draft["services"]["api"]["memory_mb"] == 256
    assert draft["conventions"]["workloads"]["web"] == {
        "image": "shop/web",
        "tag": "1.2",
        "port": 3000,
        "addresses": {"api": "API_ADDR"},
    }
    assert "Left out tests" in " ".join(draft["notes"])


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("1g", "plenty", "web: the memory limit 'plenty'"),
        ('"0.5"', "half", "web: the cpus 'half'"),
        ("replicas: 3", "replicas: few", "whole number"),
    ],
)
def test_a_bad_compose_file_is_one_line(cli, old, new, cause):
    Path("compose.yaml").write_text(COMPOSE.replace(old, new))
    assert cli("topology import compose.yaml").refused(cause)


@pytest.mark.parametrize("name", ["otel-demo", "train-ticket"])
def test_an_own_topology_keeps_a_name_that_shipped_later(tmp_path, name):
    (tmp_path / "topologies").mkdir()
    (tmp_path / f"topologies/{name}.yaml").write_text("services: {web: {calls: [api]}, api: }")
    episode = Episode(Arguments(task_id="easy", topology=name, catalog=tmp_path), 0)
    assert episode.briefing.data["services"] == ["web", "api"]


def test_a_folder_with_manifests_leaves_its_compose_file_out(cli):
    Path("app").mkdir()
    Path("app/api.yaml").write_text(yaml.safe_dump(deployment("api", replicas=3)))
    Path("app/a-compose.yaml").write_text("services: {api: {build: .}, mailhog: {image: mailhog}}")
    draft = cli("topology import app --json").json
    assert draft["services"] == {"api": {"kind": "service", "replicas": 3}}
    assert "Left out the Compose file" in draft["notes"][0]


def test_a_probes_query_and_a_placeholder_request_stay_out_of_the_draft(drafted):
    probe, resources = {"httpGet": {"path": "/up?token=hunter2"}}, {"requests": {"cpu": "${CPU}"}}
    draft = drafted(deployment("api", readinessProbe=probe, resources=resources))
    assert draft["conventions"]["workloads"]["api"]["probe"]["path"] == "/up"
    assert "the cpu_request of api" in " ".join(draft["notes"])


def test_neither_a_tracer_nor_a_shared_env_file_confuses_the_calls(cli):
    Path("shared.env").write_text(
        "DATABASE_URL=postgres://db/x\nREDIS_URL=redis://cache\nAPI_URL=http://api\n"
    )
    services = {
        "db": {"image": "postgres", "env_file": "shared.env"},
        "cache": {"image": "redis"},
        "api": {"build": ".", "env_file": "shared.env", "mem_limit": "${API_MEMORY:-${MEMORY:-512m}}"},
        "web": {"build": ".", "environment": {"OTLP": "http://jaeger:4317"}, "depends_on": ["api", "jaeger"]},
        "jaeger": {"image": "jaegertracing/all-in-one"},
    }
    draft = cli(f"topology import {saved('compose.yaml', services)} --json").json
    assert calls(draft) == {"web": ["api"], "api": ["db", "cache"]}
    assert draft["services"]["api"]["memory_mb"] == 512


def test_a_compose_file_that_builds_on_another_is_named(cli):
    saved("compose.yaml", {"api": {"build": "."}})
    saved("compose.override.yaml", {"api": {"environment": {"DB_HOST": "db"}}})
    assert "compose.override.yaml builds on another file" in cli("topology import . --json").json["notes"][0]


def saved(name, services):
    Path(name).write_text(yaml.safe_dump({"services": services}, sort_keys=False))
    return name


def test_a_secret_with_no_name_gives_nobody_its_variables(drafted):
    nameless = {"kind": "Secret", "metadata": {}, "stringData": {"DB_ADDR": "db:5432"}}
    web = deployment("web", envFrom=[{"configMapRef": {"name": "settings"}}])
    assert calls(drafted(web, deployment("db"), nameless)) == {}


def test_a_variable_from_a_config_map_has_its_prefix(drafted):
    settings = {"kind": "ConfigMap", "metadata": {"name": "cart"}, "data": {"HOST": "cart"}}
    web = deployment("web", envFrom=[{"prefix": "CART_", "configMapRef": {"name": "cart"}}])
    draft = drafted(settings, web, deployment("cart"))
    assert draft["conventions"]["workloads"]["web"]["addresses"] == {"cart": "CART_HOST"}


def test_the_alias_of_a_link_is_an_address(drafted):
    web = {"image": "web", "links": ["db:records"], "environment": {"A": "records:5432", "B": "cart:80"}}
    draft = drafted({"services": {"web": web, "db": {"image": "postgres"}, "cart": {"image": "cart"}}})
    assert sorted(calls(draft)["web"]) == ["cart", "db"]


@pytest.mark.parametrize("variable", ["SECRET_KEY_BASE", "MYSQL_PASSWORD_2", "DB_PASSWORD_PROD"])
def test_a_secret_is_known_by_a_name_that_goes_on(drafted, variable):
    data = {variable: "hunter2", "PASSWORD_FILE": "/run/login"}
    settings = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "web"}, "data": data}
    draft = json.dumps(drafted(settings, deployment("web")))
    assert "hunter2" not in draft
    assert "/run/login" in draft
