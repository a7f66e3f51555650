"""Forms of Kubernetes' rules that no fault uses."""

import pytest

from incident_env.kube.api.kinds import DEPLOYMENT, SERVICE
from incident_env.kube.network.corefile import BadCorefile, read_corefile
from incident_env.kube.network.ingresses import forward
from incident_env.kube.network.routes import Routes
from tests.kube import manifests as make
from tests.kube.sandboxes import Sandbox
from tests.kube.test_controllers_in_time import FOR_EVER, autoscaler, started

SIZED = {"resources": {"limits": {"cpu": "100m"}}}


def corefile(*lines):
    return read_corefile("\n".join((".:53 {", *lines, "kubernetes cluster.local", "}")))


@pytest.mark.parametrize(
    ("rules", "name"),
    [
        ("rewrite name web.a.svc.cluster.local web.b.svc.cluster.local", "web.b"),
        ("rewrite name suffix .a.svc.cluster.local .b.svc.cluster.local answer auto", "web.b"),
        ("rewrite name prefix web. api.", "api.a"),
        ("rewrite name substring .a. .b.", "web.b"),
        (r"rewrite name regex (.*)\.a\.svc {1}.b.svc.cluster.local", "web.b"),
        ("rewrite stop {\nname prefix web. api.\nanswer auto\n}", "api.a"),
        ("rewrite name prefix db. api.", "web.a"),
        ("rewrite name prefix web. api.\nrewrite name substring .a. .b.", "api.a"),
        ("rewrite continue name prefix web. api.\nrewrite name substring .a. .b.", "api.b"),
    ],
)
def test_coredns_rewrites_names(rules, name):
    assert corefile(rules).answer("web.a.svc.cluster.local").in_cluster == f"{name}.svc."


@pytest.mark.parametrize("rule", ["rewrite", "rewrite name a", "rewrite type A MX", "rewrite name regex ( a"])
def test_coredns_refuses_a_rewrite_that_it_cannot_follow(rule):
    with pytest.raises(BadCorefile):
        corefile(rule)


def test_the_rules_for_a_host_hide_those_for_a_wildcard_and_for_any_host():
    def rule(path, service, **host):
        backend = {"service": {"name": service, "port": {"number": 80}}}
        return host | {"http": {"paths": [{"path": path, "pathType": "Prefix", "backend": backend}]}}

    rules = [rule("/a/b", "any"), rule("/a/b", "wild", host="*.test"), rule("/a", "own", host="shop.test")]
    served, routes = [make.whole("Ingress", "all", spec={"rules": rules})], Routes(Sandbox().cluster)
    hosts = ("shop.test", "blog.test", "shop.example")
    assert [forward(routes, None, served, host, "/a/b")[0] for host in hosts] == ["own", "wild", "any"]


def test_a_slice_of_host_names_gets_no_traffic():
    service = make.whole("Service", "web", spec={"selector": {"app": "web"}, "ports": [{"port": 80}]})
    fields = {"addressType": "FQDN", "ports": [{"port": 80}], "endpoints": [{"addresses": ["web.example"]}]}
    other = make.whole("EndpointSlice", "other", **fields)
    sandbox = started(
        make.pod("web"), service, make.marked(other, labels={"kubernetes.io/service-name": "web"})
    )
    address = sandbox.get(SERVICE, "web")["spec"]["clusterIP"]
    [(_, end)] = Routes(sandbox.cluster).to_address(None, address, 80)
    assert end.run.key == ("default", "web")


def test_an_autoscaler_for_a_missing_container_is_blind():
    scaler = autoscaler()
    [metric] = scaler["spec"]["metrics"]
    metric |= {
        "type": "ContainerResource",
        "containerResource": metric.pop("resource") | {"container": "typo"},
    }
    sandbox = started(make.deployment(replicas=3, main=FOR_EVER | SIZED), scaler)
    sandbox.wait(420)
    assert sandbox.get(DEPLOYMENT, "web")["spec"]["replicas"] == 3


@pytest.mark.parametrize(("main", "replicas"), [(make.script("stress", "--cpu", "1"), 4), (FOR_EVER, 2)])
def test_an_autoscaler_that_lacks_one_metric_scales_up_and_not_down(main, replicas):
    scaler, external = autoscaler(), {"metric": {"name": "lag"}, "target": {"type": "Value", "value": "1"}}
    scaler["spec"]["metrics"].append({"type": "External", "external": external})
    sandbox = started(make.deployment(replicas=2, main=main | SIZED), scaler)
    sandbox.wait(420)
    assert sandbox.get(DEPLOYMENT, "web")["spec"]["replicas"] == replicas


def test_the_binary_data_of_a_config_map_is_mounted():
    main = FOR_EVER | {"volumeMounts": [{"name": "files", "mountPath": "/files"}]}
    volume = {"name": "files", "configMap": {"name": "files", "items": [{"key": "a", "path": "a"}]}}
    files = make.whole("ConfigMap", "files", binaryData={"a": "aGk="})
    sandbox = started(files, make.pod("reader", main, volumes=[volume]))
    assert sandbox.run("reader", "cat", "/files/a").stdout == "hi"
