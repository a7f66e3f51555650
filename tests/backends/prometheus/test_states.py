"""kube-state-metrics tells what kubectl tells, now and for every earlier scrape."""

import copy
import json

import pytest

from incident_env.backends.prometheus.targets import PROCESSES, roster_of
from incident_env.catalog.loader import open_catalog
from incident_env.incidents.scenario import scenario_of
from incident_env.kube.api import kinds
from incident_env.kube.state import tracks
from incident_env.kube.visit import Visit
from incident_env.raw.scenario import raw_scenario_of
from incident_env.shell.kubectl.command import kubectl
from incident_env.world.pods import pods_at

K = "kubectl -n sock-shop"
STATUS = "kube_pod_container_status"


@pytest.fixture
def site(monitored):
    return monitored(cluster=raw_scenario_of(open_catalog(), "sandbox", "train", None, ()).start(0).cluster)


def listed(site, kind):
    items = json.loads(kubectl(Visit(site.cluster), ["get", kind, "-A", "-o", "json"], "").stdout)["items"]
    return {each["metadata"]["name"]: each for each in items}


def truth(site):
    """By a label and a query, what the API says that the answer is."""
    pods = {name: pod["status"] for name, pod in listed(site, "pods").items()}
    first = {name: pod["containerStatuses"][0] for name, pod in pods.items() if "containerStatuses" in pod}
    expected = {
        ("pod", f'kube_pod_status_phase{{phase="{phase}"}}'): {
            name: pod["phase"] == phase for name, pod in pods.items()
        }
        for phase in ("Pending", "Running", "Succeeded")
    }
    expected["pod", f"{STATUS}_ready"] = {name: each["ready"] for name, each in first.items()}
    expected["pod", f"{STATUS}_restarts_total"] = {name: each["restartCount"] for name, each in first.items()}
    for metric, part, state in (
        ("waiting", "state", "waiting"),
        ("last_terminated", "lastState", "terminated"),
    ):
        reasons = [each[part][state]["reason"] for each in first.values() if state in each[part]]
        query = f"count by (reason) ({STATUS}_{metric}_reason)"
        expected["reason", query] = {reason: reasons.count(reason) for reason in reasons}
    for kind, label, metric, field in (
        ("deployment", "deployment", "status_replicas_available", "availableReplicas"),
        ("statefulset", "statefulset", "status_replicas_ready", "readyReplicas"),
        ("daemonset", "daemonset", "status_number_ready", "numberReady"),
        ("job", "job_name", "status_succeeded", "succeeded"),
    ):
        figures = {name: each["status"].get(field, 0) for name, each in listed(site, kind).items()}
        expected[label, f"kube_{kind}_{metric}"] = figures
    nodes = listed(site, "nodes").items()
    expected["node", "kube_node_spec_unschedulable"] = {
        name: node["spec"].get("unschedulable", False) for name, node in nodes
    }
    expected["node", "count by (node) (kube_node_spec_taint)"] = {
        name: len(node["spec"]["taints"]) for name, node in nodes if node["spec"].get("taints")
    }
    expected["endpoint", "kube_endpoint_address_available"] = {
        name: sum(len(subset.get("addresses", ())) for subset in each.get("subsets", ()))
        for name, each in listed(site, "endpoints").items()
    }
    expected["resourcequota", 'kube_resourcequota{resource="pods", type="used"}'] = {
        name: int(used["pods"])
        for name, each in listed(site, "quota").items()
        if "pods" in (used := each["status"]["used"])
    }
    return expected


def test_every_scrape_tells_what_the_api_told_at_its_time(site):
    node = list(listed(site, "nodes"))[-1]
    commands = [
        f"{K} create quota few --hard=pods=500; {K} set image deploy/carts '*=nowhere/carts:9'",
        f"kubectl cordon {node}; kubectl -n kube-system scale deploy/coredns --replicas=3",
        f"""{K} patch deploy/user -p '{{"spec":{{"template":{{"spec":{{"nodeSelector":{{"a":"b"}}}}}}}}}}'""",
        "kubectl -n default run crasher --image=busybox -- false",
        "kubectl -n default create job once --image=busybox -- true",
        f"{K} delete deploy/payment; {K} delete pod carts-db-0 --wait=false",
    ]
    told = {site.now_s: truth(site)}
    for command in commands:
        site.run(command)
        site.advance(2)
        told[site.now_s] = truth(site)
    for at_s, expected in told.items():
        assert {asked: site.by(*asked, time=at_s) for asked in expected} == expected
    assert site.value('sum(kube_pod_status_phase{phase="Pending"})') >= 2
    assert site.value(f'max_over_time({STATUS}_waiting_reason{{reason="ImagePullBackOff"}}[5m])') == 1
    assert site.value(f'{STATUS}_restarts_total{{pod="crasher"}}') > 0
    assert site.value('kube_job_status_succeeded{job_name="once"}') == 1
    assert site.value('kube_node_status_condition{condition="Ready", status="true"}') == 1
    assert site.value('kube_persistentvolumeclaim_status_phase{phase="Bound"}') == 1


def test_a_write_shows_from_the_next_scrape_and_not_in_a_copy(site):
    query, twin = 'kube_deployment_spec_replicas{deployment="carts"}', copy.deepcopy(site)
    site.run(f"{K} scale deploy/carts --replicas=5")
    before = site.value(query)
    for each in (site, twin):
        each.advance(1)
    assert (before, site.value(query), site.value(f"{query} offset 15s"), twin.value(query)) == (2, 5, 2, 2)


@pytest.mark.parametrize("fault", ["crash_loop", "pod_failure"])
def test_the_time_before_the_cluster_is_that_of_the_frames(monitored, fault):
    simulation = scenario_of(open_catalog(), "medium", "train", "sock-shop", (fault,)).start(1).simulation
    simulation.advance(8)
    site, waited, unready = monitored(simulation), set(), 0
    for tick in range(site.scene.tick):
        at = {"time": site.scene.start_unix_s + 15 * tick}
        by_service = {each.name: pods_at(site.scene, each, tick) for each in site.scene.system.by_index}
        pods, own = (
            {each.pod.name: each for pods in by_service.values() for each in pods},
            '{namespace="sock-shop"}',
        )
        if any(each.pod.created_s >= 15 * tick for each in pods.values()):
            continue  # Until a guilty release, frames have its pods in place of their forerunners.
        waiting = {name for name, each in pods.items() if each.started_s is None}
        assert set(site.by("pod", f"{STATUS}_waiting_reason", **at)) == waiting
        restarts = {name: each.restarts - (name in waiting) for name, each in pods.items()}
        assert site.by("pod", f"{STATUS}_restarts_total{own}", **at) == restarts
        ready = {name: sum(each.ready for each in pods) for name, pods in by_service.items()}
        assert site.by("deployment", f"kube_deployment_status_replicas_ready{own}", **at) == ready
        waited, unready = waited | waiting, unready + len(pods) - sum(ready.values())
    lost = 'sum(kube_node_status_condition{condition="Ready", status="unknown"} offset %s)'
    assert unready
    assert (bool(waited), site.value(lost % "15s")) == ((True, 0) if fault == "crash_loop" else (False, 1))
    assert site.value(lost % "1h") == 0


@pytest.mark.parametrize("ago", ["1s", "47h"])
def test_every_container_that_is_measured_has_its_limit(site, ago):
    used, limit = "container_spec_memory_limit_bytes", 'kube_pod_container_resource_limits{resource="memory"}'
    same = f"count({used} offset {ago} == on (namespace, pod, container) {limit} offset {ago})"
    assert site.value(same) == site.value(f"count({used} offset {ago})") > 10


def test_a_limit_follows_its_setting_and_keeps_its_past(site):
    query, carts = 'max(worker_threads_max{pod=~"carts-.*"})', site.scene.system.components["carts"]
    before = site.value(query)
    site.run(f"{K} set env deploy/carts {site.cluster.applications[carts.index].threads_setting}=333")
    site.advance(16)
    assert (site.value(query), site.value(f"max_over_time({query}[1m:] offset 5m)")) == (333, before)
    assert before != 333


def test_targets_are_found_again_only_for_the_service_whose_pods_changed(site):
    def targets(name):
        return roster_of(site.cluster).targets(site.cluster, PROCESSES, site.scene.system.components[name])

    carts, user = targets("carts"), targets("user")
    site.run(f"{K} scale deploy/carts --replicas=3")
    site.advance(2)
    assert (len(targets("carts")), targets("user") is user) == (len(carts) + 1, True)


def test_tracks_are_bounded():
    kept = tracks.Tracks()
    for tick in range(2 * tracks.KEPT_STATES):
        kept.note(kinds.NODE, ("", "a"), tick, {})
        kept.note(kinds.JOB, ("", str(tick)), tick, None)
    assert len(kept.of[kinds.NODE]["", "a"]) == tracks.KEPT_STATES
    assert len(kept.of[kinds.JOB]) == tracks.KEPT_GONE
