import json

import pytest

from incident_env.backends.kubernetes.api import answer
from incident_env.backends.web import Request
from incident_env.catalog.actions import ACTION_TYPES
from incident_env.catalog.loader import open_catalog
from incident_env.episode.actions import Action, BadAction
from incident_env.episode.sandbox import Sandbox
from incident_env.incidents.checkup import ailments
from incident_env.kube.visit import Visit
from incident_env.operations.ground import Ground
from incident_env.operations.shell import Shell

WRITES = [
    "scale deployment/catalogue --replicas=3",
    "rollout restart deployment/catalogue",
    "set env deployment/catalogue A=1",
    "set resources deployment/catalogue --limits=memory=250Mi",
    "autoscale deployment/catalogue --max=4",
    "label deployment/catalogue a=b",
    "delete pods -l name=catalogue",
    "delete deployment catalogue",
    "create configmap extra --from-literal=a=b",
    "cordon NODE",
    "drain NODE --ignore-daemonsets",
    "taint node NODE a=b:NoExecute",
    "exec deployment/catalogue -- kill 1",
]
OBJECTS = (
    "kubectl -n sock-shop get deploy,rs,pods,hpa,cm,nodes -o json"
    " | jq -c '.items[] | [.metadata.name, .metadata.labels, .spec]' | md5sum"
)


@pytest.fixture(scope="module")
def ground():
    return Ground.named(open_catalog(), "sock-shop")


@pytest.mark.parametrize("words", WRITES)
def test_a_write_that_works_otherwise_is_forbidden(ground, words):
    free, bound = Shell(ground.simulation(1)), Shell(ground.simulation(1), observe_only=True)
    node = bound.run("kubectl get pods -n sock-shop -l name=catalogue -o wide").text.split()[-3]
    before = bound.run(OBJECTS).text
    command = f"kubectl -n sock-shop {words.replace('NODE', node)}"
    assert free.run(command).ok
    refusal = bound.run(command)
    assert not refusal.ok
    assert 'forbidden: User "oncall" cannot' in refusal.text
    assert bound.run(OBJECTS).text == before


def test_the_api_answers_403_before_it_looks_for_the_object(ground):
    shell = Shell(ground.simulation(1), observe_only=True)
    request = Request("DELETE", "/apis/apps/v1/namespaces/sock-shop/deployments/nothing")
    response = answer(Visit(shell.cluster), request)
    assert (response.status, json.loads(response.body)["reason"]) == (403, "Forbidden")
    assert shell.snapshot().run("kubectl auth can-i patch deployments").text.startswith("no")
    assert shell.run("kubectl auth can-i list pods").text == "yes"


def test_json_remedies_are_refused_and_looks_are_not(ground):
    sandbox = Sandbox(ground.simulation(1), observe_only=True)
    for name in (name for name, kind in ACTION_TYPES.items() if kind.role == "remedy"):
        with pytest.raises(BadAction, match="403 Forbidden"):
            sandbox.play(Action(name, "catalogue"))
    assert sandbox.play(Action("check_health", "catalogue")).data["status"] == "healthy"


def test_creating_its_deployment_starts_a_declared_service(ground):
    shell = Shell(ground.simulation(1, unstarted=True))
    served = "curl -sG $PROMETHEUS_URL/api/v1/query --data-urlencode " + (
        "'query=sum(rate(request_duration_seconds_count{job=\"sock-shop/catalogue\"}[1m])) > 1'"
    )
    assert "NotFound" in shell.run("kubectl get deployment catalogue -n sock-shop").text
    assert '"result":[]' in shell.run(served).text
    create = "kubectl create deployment catalogue -n sock-shop --image=weaveworksdemos/catalogue:0.3.5"
    assert shell.run(f"{create} --replicas=2; sleep 1").calls == 2
    assert "2/2" in shell.run("kubectl get deployment catalogue -n sock-shop").text
    assert '"result":[]' in shell.run(served).text  # Its Service looks for another label.
    shell.run("kubectl set selector service catalogue app=catalogue -n sock-shop; sleep 1")
    assert '"value"' in shell.run(served).text
    assert "pods: 2/8" in shell.run("kubectl get quota catalogue -n sock-shop").text


def test_a_topology_file_may_declare_a_service_that_is_not_started(tmp_path):
    (tmp_path / "topologies").mkdir()
    for name, soft in (("clinic", "true"), ("broken", "false")):
        (tmp_path / "topologies" / f"{name}.yaml").write_text(
            f"services:\n  portal: {{kind: gateway, calls: [booking, {{to: reviews, soft: {soft}}}]}}\n"
            "  booking:\n  reviews: {started: false}\n"
        )
    catalog = open_catalog(tmp_path)
    assert not ailments(catalog, catalog.topology("clinic"))
    assert "without reviews" in ailments(catalog, catalog.topology("broken"))[0].complaint
    shell = Shell(Ground.named(catalog, "clinic").simulation(1))
    assert "reviews" in shell.run("kubectl get services -n clinic").text
    assert "reviews" not in shell.run("kubectl get deployments,pods -n clinic").text
