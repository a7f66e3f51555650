"""A user's objects go from their manifests, through a topology file, into a cluster that they drive."""

import json
from pathlib import Path

import pytest
import yaml

from incident_env.catalog.loader import open_catalog
from incident_env.episode.arguments import Arguments
from incident_env.episode.episode import Episode
from incident_env.errors import InputError
from incident_env.kube import loop
from incident_env.raw.incident import hurt_ticks
from incident_env.raw.scenario import RawScenario

MANIFESTS = Path(__file__).parents[1] / "fixtures" / "manifests"
FILE = Path("mine/topologies/own.yaml")


def written(name):
    return list(yaml.safe_load_all((MANIFESTS / f"{name}.yaml").read_text()))


def named(objects, kind, name):
    return next(each for each in objects if (each["kind"], each["metadata"]["name"]) == (kind, name))


def main_container(objects, name):
    return named(objects, "Deployment", name)["spec"]["template"]["spec"]["containers"][-1]


@pytest.fixture
def imported(cli):
    def run(objects, flags=""):
        Path("system.yaml").write_text(yaml.safe_dump_all(objects, sort_keys=False))
        ran = cli(f"topology import system.yaml --json --force --out {FILE} {flags}")
        assert ran.code == 0, ran
        return " ".join(ran.json["notes"])

    return run


class Played:
    def __init__(self, task="sandbox", **arguments):
        self.episode = Episode(
            Arguments(task_id=task, topology="own", interface="shell", catalog=Path("mine"), **arguments), 0
        )

    def run(self, command):
        namespace = "billing" if "billing" in FILE.read_text() else "own"
        command = command.replace("kubectl ", f"kubectl -n {namespace} ")
        step = self.episode.step({"action_type": "shell", "command": command})
        assert not step.data["exit_status"], step.message
        return step.data["stdout"]

    def get(self, what):
        return json.loads(self.run(f"kubectl get {what} -o json"))

    def failing_share(self):
        """Of users' requests, a while from now."""
        self.run("sleep 200")
        rate = 'sum(rate(http_requests_total{job="ingress-nginx-controller"%s}[1m]))'
        query = f"""({rate % ',status=~"5.."'} or vector(0)) / {rate % ""}"""
        answer = self.run(f"curl -sG $PROMETHEUS_URL/api/v1/query --data-urlencode 'query={query}'")
        return float(json.loads(answer)["data"]["result"][0]["value"][1])


def holds(shown, part):
    """Whether an object has all that was written, beside its defaults."""
    if isinstance(part, dict):
        return isinstance(shown, dict) and all(
            key in shown and holds(shown[key], each) for key, each in part.items()
        )
    if isinstance(part, list):
        return len(shown) == len(part) and all(map(holds, shown, part))
    return shown == part or ("hunter2" in str(part) and "redacted" in shown)


@pytest.mark.parametrize(
    ("name", "departing"),
    [
        ("market", {"Deployment loadgenerator"}),
        (
            "chart",
            {
                "Secret prod-postgresql",
                "Deployment prod-web",
                "Deployment prod-api",
                "Ingress prod",
                "ServiceMonitor prod",
            },
        ),
    ],
)
def test_the_cluster_has_the_objects_as_written_and_is_healthy(imported, cli, name, departing):
    notes = imported(written(name))
    assert "hunter2" not in FILE.read_text()
    assert "aHVudGVyMg" not in FILE.read_text()
    assert cli("validate mine").out == "Checked 1 file: no problems.\n"
    played = Played()
    for each in written(name):
        kind, called = each["kind"], each["metadata"]["name"]
        if f"{kind} {called}" in departing:
            assert called in notes
        else:
            assert holds(played.get(f"{kind} {called}"), each), (kind, called)
    assert played.failing_share() < 0.01
    played.run("kubectl rollout restart deployment && kubectl rollout restart statefulset")
    played.run("sleep 300")
    assert played.failing_share() < 0.01
    assert "Error" not in (pods := played.run("kubectl get pods"))
    assert "BackOff" not in pods


def test_what_departs_from_the_manifests_is_what_the_notes_say(imported):
    objects = written("chart")
    notes = imported(objects)
    web, api = (
        named(objects, "Deployment", each)["spec"]["template"]["spec"] for each in ("prod-web", "prod-api")
    )
    del web["containers"][1]["lifecycle"], web["nodeSelector"]["kubernetes.io/arch"], api["volumes"][1]["csi"]
    del named(objects, "Ingress", "prod")["metadata"]["annotations"]
    played = Played()
    for kind, name in (("Deployment", "prod-web"), ("Deployment", "prod-api"), ("Ingress", "prod")):
        assert holds(played.get(f"{kind} {name}"), named(objects, kind, name))
    assert set(played.get("secret prod-postgresql")["data"]) == {"password", "url"}
    for part in ("lifecycle.postStart", "volumes[1].csi", "proxy-body-size", "kubernetes.io/arch=arm64"):
        assert part in notes
    for kind, name in (
        ("Secret", "sso"),
        ("ServiceAccount", "api"),
        ("StorageClass", "gp3"),
        ("ConfigMap", "cluster-facts"),
    ):
        assert f"the {kind} {name}" in notes
        assert played.get(f"{kind} {name}")
    assert played.get("nodes -l company.example/pool=apps")["items"]


RESTART = " && kubectl rollout restart deployment/prod-{}"


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("market", "kubectl set env deployment/frontend CART_SERVICE_ADDR=cartservice:7071"),
        ("market", "kubectl set env deployment/frontend REVIEWS_URL=http://ratings/v1"),
        ("market", "kubectl set selector service checkoutservice app=checkout"),
        (
            "chart",
            """kubectl patch cm prod-web -p '{"data":{"API_URL":"http://api:81"}}'""" + RESTART.format("web"),
        ),
        (
            "chart",
            """kubectl patch secret prod-postgresql -p '{"stringData":{"password":"x"}}'"""
            + RESTART.format("api"),
        ),
        ("chart", "kubectl delete ingress prod"),
        ("chart", "kubectl delete secret billing-tls"),
        ("chart", """kubectl patch netpol own-release-only -p '{"spec":{"ingress":[]}}'"""),
    ],
)
def test_a_change_to_their_own_object_hurts_users(imported, name, change):
    imported(written(name))
    played = Played()
    played.run(change)
    assert played.failing_share() > 0.5


def test_an_ingress_with_no_certificate_serves_plain_http(imported):
    objects = written("chart")
    del named(objects, "Ingress", "prod")["spec"]["tls"]
    imported(objects)
    assert Played().failing_share() < 0.01


def test_services_with_and_without_manifests_call_each_other(imported, cli):
    Path("calls.csv").write_text("caller,callee\nedge,frontend\ncheckoutservice,orders-db\nedge,redis-cart\n")
    imported(written("market"), "--calls calls.csv")
    (warning,) = cli("validate mine --json").json["warnings"]
    assert "no variable of checkoutservice holds a working address of orders-db" in warning["cause"]
    assert Played().failing_share() < 0.01


@pytest.mark.parametrize("name", ["market", "chart"])
@pytest.mark.parametrize(
    "fault",
    ["address_wrong", "selector_matches_nothing", "wrong_target_port", "no_such_image", "quota_used_up"],
)
def test_shipped_faults_land_on_their_objects(imported, name, fault):
    imported(written(name))
    assert Played("kubernetes", faults=(fault,)).failing_share() > 0.02


@pytest.mark.parametrize("topology", ["otel-demo", "train-ticket"])
def test_the_topologies_that_ship_are_healthy_and_host_incidents(topology):
    healthy = RawScenario(open_catalog(), "sandbox", "train", topology, ()).start(1).cluster
    loop.advance(healthy, 60)
    assert not hurt_ticks(healthy)
    assert all(run.ready for run in healthy.runs.values() if run.component)
    assert hurt_ticks(RawScenario(open_catalog(), "kubernetes", "train", topology, ()).start(1).cluster)


def test_an_object_that_the_api_refuses_is_named_by_import_validate_and_reset(imported, cli):
    objects = written("market")
    named(objects, "Service", "cartservice")["spec"]["ports"][0]["port"] = 70700
    assert "Left out the Service cartservice, which the API refuses" in imported(objects)
    assert cli("validate mine").code == 0
    imported(written("market"))
    FILE.write_text(FILE.read_text().replace("{name: tcp-redis, port: 6379}", "{name: tcp-redis, port: -1}"))
    ran = cli("validate mine --json")
    assert "the Service redis-cart, which the API refuses" in ran.json["problems"][0]["cause"]
    with pytest.raises(InputError, match="the Service redis-cart, which the API refuses"):
        Played()


def test_validate_names_a_call_that_a_policy_blocks_and_a_pod_that_cannot_be_replaced(imported, cli):
    objects = written("chart")
    named(objects, "NetworkPolicy", "own-release-only")["spec"]["ingress"] = []
    imported(objects)
    assert "prod-web cannot reach prod-api" in cli("validate mine --json").json["problems"][0]["cause"]
    objects = written("chart")
    named(objects, "Namespace", "billing")["metadata"]["labels"]["pod-security.kubernetes.io/enforce"] = (
        "restricted"
    )
    imported(objects)
    assert "violates PodSecurity" in cli("validate mine --json").json["problems"][0]["cause"]


@pytest.mark.parametrize(
    ("name", "value", "kept"),
    [
        ("DB_PASS", "hunter2", "redacted"),
        ("stripeApiKey", "hunter2", "redacted"),
        ("DSN", "app:hunter2@tcp(db:3306)/shop", "app:redacted@tcp(db:3306)/shop"),
        ("URL", "redis://:hunter2@cache:6379", "redis://:redacted@cache:6379"),
        ("CONNECTION", "Host=db;Password=hunter2;Port=1", "Host=db;Password=redacted;Port=1"),
        ("SETTINGS", '{"token":"hunter2"}', '{"token":"redacted"}'),
        ("URL", "postgres://app:$(DB_PASS)@db/shop", "postgres://app:$(DB_PASS)@db/shop"),
        ("TOKEN_ADDR", "token:8080", "token:8080"),
    ],
)
def test_what_looks_like_a_secret_is_replaced_wherever_it_is(imported, name, value, kept):
    objects = written("market")
    main_container(objects, "frontend")["env"] = [{"name": name, "value": value}]
    imported(objects)
    drafted = yaml.safe_load(FILE.read_text())["objects"]
    assert main_container(drafted, "frontend")["env"] == [{"name": name, "value": kept}]
