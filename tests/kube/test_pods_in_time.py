"""Probes, back-off, webhooks that answer, and what one pod can reach of another."""

import pytest

from incident_env.kube.api.kinds import CONFIG_MAP, DEPLOYMENT, NETWORK_POLICY, POD, SERVICE
from incident_env.kube.api.status import ApiError
from incident_env.kube.site.furniture import POLICY_AUTHORITY
from tests.kube import manifests as make
from tests.kube.sandboxes import Sandbox

CLIENT = make.pod("client", make.script("sleep", "99999"))
WRONG_PORT = {"tcpSocket": {"port": 81}, "periodSeconds": 5, "failureThreshold": 2}


def container_after(seconds, main):
    sandbox = Sandbox()
    sandbox.create(make.pod("web", main))
    sandbox.wait(seconds)
    return sandbox.get(POD, "web")["status"]["containerStatuses"][0], sandbox.reasons("web")


def test_a_failing_readiness_probe_kills_nothing():
    status, reasons = container_after(90, make.container(port=81))
    assert (status["ready"], status["restartCount"]) == (False, 0)
    assert "Unhealthy" in reasons


@pytest.mark.parametrize("probe", ["livenessProbe", "startupProbe"])
def test_other_failing_probes_kill(probe):
    status, reasons = container_after(90, make.container(**{probe: WRONG_PORT}))
    assert status["restartCount"] >= 2
    assert {"Unhealthy", "Killing"} <= reasons


def test_a_crashing_container_waits_twice_as_long_each_time():
    status, reasons = container_after(180, make.script("false"))  # It waits 10, 20, 40 and 80 s.
    assert (status["restartCount"], status["state"]["waiting"]["reason"]) == (4, "CrashLoopBackOff")
    assert "back-off 2m40s" in status["state"]["waiting"]["message"]
    assert "BackOff" in reasons


def test_a_missing_image_is_backed_off_from():
    status, _ = container_after(60, make.container(make.MISSING))
    assert status["state"]["waiting"]["reason"] in ("ErrImagePull", "ImagePullBackOff")


def with_policy(text, **hook):
    sandbox = Sandbox()
    sandbox.client.patch(CONFIG_MAP, "policy-system", "policies", {"data": {"own.yaml": text}})
    server = {"namespace": "policy-system", "name": "policy-server", "path": "/mutate/own"}
    sandbox.create(
        make.webhooks(
            "Mutating", server, "default", **{"clientConfig": {"caBundle": POLICY_AUTHORITY}} | hook
        )
    )
    sandbox.wait(75)
    return sandbox


def test_a_webhook_rewrites_pods_and_not_their_template():
    sandbox = with_policy("container_patch: {resources: {limits: {memory: 20Mi}}}")
    sandbox.create(make.deployment(replicas=1))
    assert sandbox.pods("web")[0]["spec"]["containers"][0]["resources"]["limits"] == {"memory": "20Mi"}
    assert not sandbox.get(DEPLOYMENT, "web")["spec"]["template"]["spec"]["containers"][0].get("resources")


@pytest.mark.parametrize(
    ("policy", "hook", "complaint"),
    [
        ("required_labels: [team]", {}, "denied the request: missing required labels: team"),
        ("delay_seconds: 11", {}, "context deadline exceeded"),
        ("container_patch: {image: null}", {}, "image: Required value"),
        ("description: None.", {"clientConfig": {}}, "certificate signed by unknown authority"),
    ],
)
def test_a_webhook_refuses_or_fails(policy, hook, complaint):
    with pytest.raises(ApiError, match=complaint):
        with_policy(policy, **hook).create(make.pod("web"))


@pytest.fixture
def sandbox():
    sandbox = Sandbox()
    sandbox.create(make.pod("web"), make.service(), CLIENT)
    sandbox.wait(15)
    return sandbox


def curl(sandbox, host, pod="client"):
    """Its status: 6 for no such host, 7 for a refusal and 28 for a timeout."""
    return sandbox.run(pod, "curl", "--silent", "--max-time", "2", f"http://{host}/").status


def test_a_name_leads_to_a_service_and_that_to_its_target_port(sandbox):
    assert [curl(sandbox, each) for each in ("web", "web.default.svc.cluster.local", "web.kube-system")] == [
        0,
        0,
        6,
    ]
    sandbox.edit(SERVICE, "web", ports=[{"port": 80, "targetPort": 81}])
    assert curl(sandbox, "web") == 7


def test_names_need_the_clusters_resolver(sandbox):
    sandbox.create(make.pod("outsider", make.script("sleep", "99999"), dnsPolicy="Default"))
    sandbox.wait(15)
    assert curl(sandbox, "web", "outsider") == 6
    sandbox.client.patch(DEPLOYMENT, "kube-system", "coredns", {"spec": {"replicas": 0}})
    sandbox.wait(15)
    assert curl(sandbox, "web") == 6
    assert curl(sandbox, sandbox.get(SERVICE, "web")["spec"]["clusterIP"]) == 0


def policy(name, app, **spec):
    return make.whole(NETWORK_POLICY.name, name, spec={"podSelector": {"matchLabels": {"app": app}}} | spec)


def test_network_policies_drop_all_that_none_of_them_allows(sandbox):
    peer = {"podSelector": {"matchLabels": {"app": "client"}}}
    sandbox.create(policy("other-port", "web", ingress=[{"from": [peer], "ports": [{"port": 81}]}]))
    assert curl(sandbox, "web") == 28
    sandbox.create(policy("right-port", "web", ingress=[{"from": [peer], "ports": [{"port": "http"}]}]))
    assert curl(sandbox, "web") == 0


def test_a_policy_on_egress_cuts_off_the_resolver_too(sandbox):
    sandbox.create(policy("web-only", "client", policyTypes=["Egress"], egress=[{"ports": [{"port": 80}]}]))
    assert curl(sandbox, sandbox.get(SERVICE, "web")["spec"]["clusterIP"]) == 0
    assert curl(sandbox, "web") != 0


def test_a_pod_that_outgrows_its_ephemeral_storage_is_evicted():
    sandbox = Sandbox()
    for name, limit in (("tight", "8Ki"), ("roomy", "1Gi")):
        sandbox.create(
            make.pod(name, make.container() | {"resources": {"limits": {"ephemeral-storage": limit}}})
        )
    sandbox.wait(90)
    assert sandbox.get(POD, "tight")["status"]["reason"] == "Evicted"
    assert sandbox.get(POD, "roomy")["status"]["phase"] == "Running"


@pytest.mark.parametrize(
    ("path", "sort", "phase"),
    [
        ("/var/log", "Directory", "Running"),
        ("/data", "DirectoryOrCreate", "Running"),
        ("/data", "Directory", "Pending"),
    ],
)
def test_a_host_path_must_be_there_if_its_type_says_so(path, sort, phase):
    sandbox, pod = Sandbox(), make.pod("web", make.container())
    pod["spec"]["volumes"] = [{"name": "host", "hostPath": {"path": path, "type": sort}}]
    sandbox.create(pod)
    sandbox.wait(30)
    assert sandbox.get(POD, "web")["status"]["phase"] == phase
    assert ("FailedMount" in sandbox.reasons("web")) == (phase == "Pending")
