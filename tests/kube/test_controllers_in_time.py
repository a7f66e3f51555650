"""What controllers do as minutes pass, and with what kubelets measure."""

from incident_env.kube.api.kinds import AUTOSCALER, CLAIM, CRON_JOB, DEPLOYMENT, JOB, NODE, POD, VOLUME
from incident_env.kube.api.objects import labels_of, name_of
from incident_env.kube.kubelet.machines import set_files, set_unit
from incident_env.kube.state.machines import CONTROLLER_MANAGER, KUBELET, SCHEDULER
from tests.kube import manifests as make
from tests.kube.manifests import ZONE
from tests.kube.sandboxes import Sandbox

FOR_EVER = make.script("sleep", "99999")


def autoscaler():
    metric = {"name": "cpu", "target": {"type": "Utilization", "averageUtilization": 50}}
    target = {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"}
    spec = {"scaleTargetRef": target, "maxReplicas": 4, "metrics": [{"type": "Resource", "resource": metric}]}
    return make.whole(AUTOSCALER.name, "web", spec=spec)


def started(*manifests):
    sandbox = Sandbox()
    sandbox.create(*manifests)
    sandbox.wait(30)
    return sandbox


def machine_of(sandbox, app):
    return sandbox.cluster.machines[sandbox.pods(app)[0]["spec"]["nodeName"]]


def taints_of(sandbox, machine):
    taints = sandbox.get(NODE, machine.name)["spec"].get("taints", ())
    return {(each["key"].rpartition("/")[2], each["effect"]) for each in taints}


def test_an_autoscaler_scales_up_at_once_and_down_after_five_minutes():
    busy = make.script("stress", "--cpu", "1") | {"resources": {"limits": {"cpu": "100m"}}}
    sandbox = started(make.deployment(replicas=1, main=busy), autoscaler())
    sandbox.wait(30)
    assert sandbox.get(DEPLOYMENT, "web")["spec"]["replicas"] == 4
    sandbox.edit(DEPLOYMENT, "web", template={"spec": {"containers": [FOR_EVER]}})
    sandbox.wait(240)
    assert sandbox.get(DEPLOYMENT, "web")["spec"]["replicas"] == 4
    sandbox.wait(120)
    assert sandbox.get(DEPLOYMENT, "web")["spec"]["replicas"] == 1


def test_an_autoscaler_is_blind_without_requests_but_keeps_its_bounds():
    sandbox = started(make.deployment(replicas=6), autoscaler())
    assert "FailedGetResourceMetric" in sandbox.reasons("web")
    assert len(sandbox.pods("web")) == 4


def test_pods_leave_a_lost_node_after_five_minutes_and_are_gone_once_it_is_back():
    sandbox = started(make.deployment(replicas=1))
    machine = machine_of(sandbox, "web")
    set_unit(sandbox.cluster, machine, KUBELET, running=False)
    sandbox.wait(60)
    assert taints_of(sandbox, machine) == {("unreachable", "NoSchedule"), ("unreachable", "NoExecute")}
    assert "availableReplicas" not in sandbox.get(DEPLOYMENT, "web")["status"]
    sandbox.wait(270)
    assert len(sandbox.pods("web")) == 1
    sandbox.wait(45)
    terminating = {
        each["spec"]["nodeName"] for each in sandbox.pods("web") if "deletionTimestamp" in each["metadata"]
    }
    assert (terminating, len(sandbox.pods("web"))) == ({machine.name}, 2)
    set_unit(sandbox.cluster, machine, KUBELET, running=True)
    sandbox.wait(30)
    assert (taints_of(sandbox, machine), len(sandbox.pods("web"))) == (set(), 1)


def test_a_full_disk_evicts_pods_and_keeps_others_off():
    sandbox = started(make.pod("web"))
    machine = machine_of(sandbox, "web")
    set_files(sandbox.cluster, machine, machine.files, {"/var/log/huge": 0.6})
    sandbox.wait(150)
    assert sandbox.get(POD, "web")["status"]["reason"] == "Evicted"
    assert taints_of(sandbox, machine) == {("disk-pressure", "NoSchedule")}
    assert {key[0] for key in machine.pods} <= {"kube-system", "policy-system"}


def test_a_node_short_of_memory_evicts_the_pod_that_is_furthest_over_its_request():
    sandbox = started(make.pod("web"))
    machine = machine_of(sandbox, "web")
    size = f"{int(machine.allocatable['memory'] / 1000 / 2**20) - 200}M"
    sandbox.create(
        make.pod("hog", make.script("stress", "--vm", "1", "--vm-bytes", size), nodeName=machine.name)
    )
    sandbox.wait(45)
    assert sandbox.get(POD, "hog")["status"]["reason"] == "Evicted"
    assert sandbox.get(POD, "web")["status"]["phase"] == "Running"


def test_work_waits_for_a_stopped_daemon_of_the_control_plane():
    sandbox = Sandbox()
    host = sandbox.cluster.machines[sandbox.cluster.control_plane]
    for unit in (CONTROLLER_MANAGER, SCHEDULER):
        set_unit(sandbox.cluster, host, unit, running=False)
    sandbox.create(make.deployment())
    placed = []
    for unit in (CONTROLLER_MANAGER, SCHEDULER):
        placed.append(["nodeName" in each["spec"] for each in sandbox.pods("web")])
        set_unit(sandbox.cluster, host, unit, running=True)
        sandbox.wait(30)
    assert placed == [[], [False, False]]
    assert sandbox.get(DEPLOYMENT, "web")["status"]["readyReplicas"] == 2


def test_cron_jobs_keep_their_histories_and_their_policies():
    policies = (
        make.cron_job(each.lower(), FOR_EVER, concurrencyPolicy=each)
        for each in ("Allow", "Forbid", "Replace")
    )
    sandbox = Sandbox()
    sandbox.create(make.cron_job("good"), make.cron_job("bad", make.script("false")), *policies)
    sandbox.wait(300)
    for each in ("good", "bad"):
        sandbox.edit(CRON_JOB, each, suspend=True)
    jobs = [name_of(each).partition("-")[0] for each in sandbox.client.select(JOB, "default")]
    assert [jobs.count(each) for each in ("allow", "forbid", "replace")] == [5, 1, 1]
    sandbox.wait(120)
    jobs = [name_of(each).partition("-")[0] for each in sandbox.client.select(JOB, "default")]
    assert (jobs.count("good"), jobs.count("bad")) == (3, 1)
    assert "JobAlreadyActive" in sandbox.reasons("forbid")


def test_a_job_waits_longer_after_each_failure():
    sandbox = started(make.job(main=make.script("false"), backoffLimit=3))
    assert len(sandbox.pods("task")) == 2
    sandbox.wait(60)
    assert sandbox.get(JOB, "task")["status"]["failed"] == 4
    assert "BackoffLimitExceeded" in sandbox.reasons("task")


def test_a_deployment_that_recreates_begins_once_its_old_pods_are_gone():
    sandbox = started(make.deployment(strategy={"type": "Recreate"}))
    sandbox.edit(DEPLOYMENT, "web", template={"spec": {"containers": [make.container(make.NEWER)]}})
    assert {each["spec"]["containers"][0]["image"] for each in sandbox.pods("web")} == {make.GOOD}
    sandbox.wait(15)
    assert [each["spec"]["containers"][0]["image"] for each in sandbox.pods("web")] == [make.NEWER] * 2


def test_a_volume_is_made_in_its_pods_zone_and_grows_and_goes_with_its_claim():
    sandbox = started(make.claim(of="standard"), make.pod("web", **make.mounting()))
    name = sandbox.get(CLAIM, "data")["spec"]["volumeName"]
    zone = labels_of(sandbox.get(NODE, machine_of(sandbox, "web").name))[ZONE]
    assert sandbox.get(VOLUME, name)["spec"]["nodeAffinity"]["required"] == make.node_terms(ZONE, "In", zone)
    sandbox.edit(CLAIM, "data", resources={"requests": {"storage": "3Gi"}})
    assert sandbox.get(CLAIM, "data")["status"]["capacity"] == {"storage": "3Gi"}
    sandbox.client.delete(CLAIM, "default", "data")
    sandbox.client.delete(POD, "default", "web")
    sandbox.wait(15)
    assert name not in map(name_of, sandbox.client.select(VOLUME, ""))


def test_a_volume_for_one_node_cannot_be_attached_to_a_second():
    sandbox = started(make.claim(of="standard"), make.pod("web", **make.mounting()))
    sandbox.create(make.pod("other", **make.mounting(), **make.apart_from("web")))
    sandbox.wait(30)
    assert sandbox.get(POD, "other")["status"]["phase"] == "Pending"
    assert "FailedAttachVolume" in sandbox.reasons("other")
