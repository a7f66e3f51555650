import pytest

from incident_env.backends.registry import BACKENDS

PATHS = {"prometheus": "/api/v1/labels", "loki": "/loki/api/v1/labels", "jaeger": "/api/services"}
PATHS["alertmanager"] = "/api/v2/alerts"


def statuses(site, *addresses):
    command = "; ".join(f"curl -so /dev/null -w '%{{http_code}} ' {address}" for address in addresses)
    return site.run(f"{command}; true").split()


@pytest.mark.parametrize("backend", BACKENDS.values(), ids=BACKENDS)
def test_it_answers_at_each_of_its_addresses_while_its_pod_is_up(watched, backend):
    name, port, path = backend.name, backend.port, PATHS[backend.name]
    hosts = f"${backend.variable}", f"{name}.monitoring.svc.cluster.local:{port}", f"localhost:{port}"
    site, addresses = watched.fork(), [host + path for host in hosts]
    assert statuses(site, *addresses) == ["200"] * 3
    site.run(f"kubectl -n monitoring scale deployment/{name} --replicas=0; sleep 15")
    assert statuses(site, *addresses) == ["000"] * 3
    assert {each: site.send(each, PATHS[each]).status for each in BACKENDS} == dict.fromkeys(
        BACKENDS, 200
    ) | {name: 503}
    assert name == "alertmanager" or bool(site.alerts()) == (name != "prometheus")


def test_a_pod_gets_the_terminals_answer(watched):
    url = "loki.monitoring:3100/loki/api/v1/label/app/values?since=1m"
    inside = watched.fork().run(f"kubectl -n sock-shop exec deployment/user -- curl -s '{url}'")
    assert inside == watched.run(f"curl -s '{url}'")
    assert '"user"' in inside
