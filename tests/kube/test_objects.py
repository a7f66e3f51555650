"""The world as kubectl shows it."""

import json
import re
from copy import deepcopy

import pytest
import yaml
from pytest import approx

from incident_env.catalog.loader import open_catalog
from incident_env.catalog.vocabulary import Look
from incident_env.engine.state import NONE
from incident_env.engine.tables import table_of
from incident_env.incidents.systems.generator import generate_topology
from incident_env.kube.api.kinds import KINDS
from incident_env.kube.visit import Visit
from incident_env.shell.kubectl.command import kubectl
from incident_env.telemetry.series import Source, samples_in
from incident_env.views.changes import changes
from incident_env.views.health import health
from incident_env.views.logs import logs
from incident_env.views.metrics import dashboard
from incident_env.world.pods import pods_at
from incident_env.world.wear import KEPT_FOR_UNDO_S


def test_the_commands_of_the_service_odyssey_paper(script):
    """Those of its Table 3 that use kubectl, and the configuration that it found with them."""
    episode, _ = script("easy", topology="sock-shop", interface="shell", max_steps=30, seed=2)

    def shell(command):
        return episode.step({"action_type": "shell", "command": command}).data["stdout"]

    assert re.search(
        r"sock-shop +catalogue +2/2", shell("kubectl get deployments --all-namespaces | grep catalogue")
    )
    image = shell("kubectl describe deployment catalogue -n sock-shop | grep Image")
    assert image.split() == ["Image:", "weaveworksdemos/catalogue:0.3.5"]
    everywhere = shell("kubectl get pods --all-namespaces | grep catalogue")
    pod = re.search(r"sock-shop +(catalogue-[4-9bcdf]{8,10}-\w{5}) +1/1 +Running", everywhere)[1]
    assert pod in shell("kubectl get pods -n sock-shop | grep catalogue")
    assert re.search(rf"{pod} +\d+m +\d+Mi", shell(f"kubectl top pod {pod} -n sock-shop"))
    described = " ".join(shell(f"kubectl describe pod {pod} -n sock-shop").split())
    probe = "http-get http://:80/health delay=10s timeout=1s period=3s #success=1 #failure=3"
    assert "Command: /app Args: -port=80" in described
    assert "Limits: cpu: 200m memory: 200Mi Requests: cpu: 100m memory: 100Mi" in described
    assert f"Liveness: {probe} Readiness: {probe}" in described


def test_generated_sites_differ_in_their_conventions():
    sites = [generate_topology(key, 6).conventions for key in range(30)]
    for field in ("namespace", "selector", "job_label", "job", "latency_histogram", "status_label"):
        assert len({getattr(site, field) for site in sites}) >= 4, field


def test_a_workload_of_no_service_is_refused(write_catalog):
    text = "conventions:\n  workloads:\n    wbe: {port: 80}\nservices:\n  web:\n"
    with pytest.raises(Exception, match=r"shop.yaml:3: .*'wbe'"):
        open_catalog(write_catalog({"topologies/shop.yaml": text})).topology("shop")


@pytest.mark.parametrize(
    ("task", "seed"), [("hard", 3), ("task_canary_poison", 0), ("task_k8s_pod_crashloop", 0)]
)
def test_pods_top_and_logs_agree_with_the_other_views(desk, task, seed):
    here = desk(task, seed)
    for name, component in here.scene.system.components.items():
        selector = f"-l {here.cluster.site.conventions.selector}={name}"
        shown, listed = health(here.scene, component)["pods"], here.pods(name)
        assert shown
        for pod in shown:
            row = listed[pod["name"]]
            assert (row.ready == "1/1") == (pod["state"] == "Running")
            assert (int(row.restarts.split()[0]), row.node) == (pod["restarts"], pod["node"])
        figures, usage = dashboard(here.scene, component), here.rows(f"top pods {selector}")
        if usage:
            millicores, mb = (sum(int(row[at].rstrip("mMi")) for row in usage) / len(usage) for at in (1, 2))
            assert millicores == approx(10 * figures["cpu_pct"] * component.spec.cpu, abs=1, rel=0.01)
            assert mb == approx(figures["memory_pct"] * component.spec.memory_mb / 100, abs=1, rel=0.01)
        digest = logs(here.scene, component)
        written = here(f"logs {selector} --tail=2000").splitlines()
        if digest.get("uncollected"):
            assert not written
        elif not any(pod["restarts"] for pod in shown):  # or some of its lines are an earlier container's
            assert {*digest["lines"]} <= {*written}


def test_top_gives_each_pod_its_own_sample(socks):
    front, tick = socks.scene.system.components["front-end"], socks.scene.tick
    pods = [state.pod for state in pods_at(socks.scene, front, tick)]
    sources = table_of(Source, [(front.index, pod.slot, NONE) for pod in pods])
    shares = samples_in(socks.scene, next(socks.scene.stretches(tick, tick)), sources)["cpu"][0].tolist()
    used = {row[0]: row[1] for row in socks.rows("top pods -l name=front-end")}
    assert used == {
        pod.name: f"{round(1000 * pod.cores * share)}m" for pod, share in zip(pods, shares, strict=True)
    }
    assert len({*used.values()}) > 1


def test_an_old_restart_shows_on_a_healthy_pod(socks):
    (pod,) = socks.pods("rabbitmq").values()
    assert (pod.ready, pod.status) == ("1/1", "Running")
    assert re.fullmatch(r"1 \(\d+d ago\)", pod.restarts)
    described = " ".join(socks(f"describe pod {pod.name}").split())
    assert re.search(r"State: Running .* Last State: Terminated Reason: OOMKilled Exit Code: 137", described)
    assert "Restart Count: 1" in described
    assert "BackOff" not in described
    assert socks(f"logs {pod.name} --previous").startswith("unable to retrieve container logs")
    socks(f"delete pod {pod.name}")
    assert [row.restarts for row in socks.pods("rabbitmq").values()] == ["0"]


def test_yaml_and_json_say_the_same_of_every_kind(socks):
    socks("annotate deploy carts note='a: b #c' empty= truth=yes 'long=" + "word " * 40 + "end' 'lines=a\nb'")
    socks("autoscale deploy carts --max 4")
    for kind in KINDS:
        as_json, as_yaml = (
            kubectl(Visit(socks.cluster), ["get", kind.resource, "-A", "-o", form], "")
            for form in ("json", "yaml")
        )
        assert yaml.load(as_yaml.stdout, yaml.CSafeLoader) == json.loads(as_json.stdout)


def test_a_crash_loop_shows_as_kubernetes_shows_one(desk):
    here = desk("task_k8s_pod_crashloop", 0)
    pod = here.get("pods -l app=notification-service")["items"][0]
    status = pod["status"]["containerStatuses"][0]
    assert status["state"]["waiting"]["reason"] == "CrashLoopBackOff"
    died = status["lastState"]["terminated"]
    assert pod["status"]["startTime"] <= died["startedAt"] < died["finishedAt"]
    assert "FATAL" in here(f"logs {pod['metadata']['name']} --previous")
    assert "BackOff" in here("get events --field-selector type=Warning")
    began_s = here.scene.now_s
    assert here.run("rollout status deploy/notification-service").status == 1
    assert here.scene.now_s - began_s == 120


def test_json_actions_show_in_the_objects(socks):
    socks("get all")
    socks.act("rollback_deployment", "carts-db")
    socks.act("revert_config", "carts-db")
    socks.act("scale_service", "carts-db")
    causes = [row[1] for row in socks.rows("get deploy carts-db")], socks("rollout history deploy/carts-db")
    assert causes[0] == ["2/2"]
    assert [line.split()[1] for line in causes[1].splitlines()[-3:-1]] == ["release", "config"]
    oldest, *_ = sorted(
        socks.get("rs -l name=carts-db")["items"], key=lambda rs: rs["metadata"]["creationTimestamp"]
    )
    assert socks.get("deploy carts-db")["spec"]["template"]["spec"] == oldest["spec"]["template"]["spec"]
    assert all(
        row[0].startswith(oldest["metadata"]["name"]) for row in socks.rows("get pods -l name=carts-db")
    )
    assert "from 1 to 2" in socks("events --for deploy/carts-db")


def test_pods_keep_their_past(socks):
    carts, then = socks.scene.system.components["carts"], socks.scene.tick
    before = [state.pod for state in pods_at(socks.scene, carts, then)]
    socks.act("failover", "carts")
    after = pods_at(socks.scene, carts, socks.scene.tick)
    assert [state.pod for state in pods_at(socks.scene, carts, then)] == before
    assert {state.pod.name for state in after}.isdisjoint(pod.name for pod in before)
    assert after[0].pod.created_s == then * 15


def test_the_autoscaler_shows_in_the_objects(socks):
    socks("autoscale deploy front-end --min 1 --max 9 --cpu 30%")
    socks.let_pass(20)
    assert int(socks.rows("get hpa")[0][-2]) == len(socks.rows("get pods -l name=front-end")) > 3
    assert "SuccessfulRescale" in socks("describe hpa front-end")


@pytest.mark.parametrize("seed", range(6))
def test_changes_look_the_same_whatever_the_faults(desk, seed):
    """All that is shown of a change follows from the change log, which holds the guilty and the innocent."""
    here = desk("hard", seed)
    twin = deepcopy(here)
    twin.simulation.world.faults[:] = 0
    shown = [each.get("deploy,rs,cm,svc,quota,hpa") for each in (here, twin)]
    assert shown[0] == shown[1]
    rows = [row for each in here.scene.system.by_index for row in changes(here.scene, each)["changes"]]
    recent = {row["service"] for row in rows if row["age_s"] - here.scene.now_s < KEPT_FOR_UNDO_S}
    names = [
        rs["metadata"]["ownerReferences"][0]["name"] for rs in shown[0]["items"] if rs["kind"] == "ReplicaSet"
    ]
    assert {name for name in names if names.count(name) > 1} == recent
    assert not any(cause.shape.fault_type in json.dumps(shown[0]) for cause in here.incident.causes)


@pytest.mark.parametrize(
    ("line", "look", "services"),
    [
        ("get pods", Look.HEALTH, 14),
        ("get pods -l name=carts", Look.HEALTH, 1),
        ("logs deploy/carts", Look.LOGS, 1),
        ("top pods -l name=carts", Look.METRICS, 1),
        ("describe deploy carts", Look.CHANGES, 1),
        ("describe pod payment", Look.HEALTH, 1),
        ("rollout history deploy/carts", Look.CHANGES, 1),
    ],
)
def test_a_command_is_one_kind_of_look(socks, line, look, services):
    socks(line)
    assert {kind: len(seen) for kind, seen in socks.visit.account.looks.items()} == {look: services}


def test_a_write_is_no_look(socks):
    socks("label deploy carts a=b")
    assert not socks.visit.account.looks
