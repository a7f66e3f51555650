"""The evidence and the remedies of the assisted tasks' faults, through the shell."""

import json
from copy import deepcopy
from functools import cache

import pytest

from benchmarks.cluster_duds import ending, shell
from benchmarks.shell_only.__main__ import CASES, played
from incident_env.episode.arguments import Arguments
from incident_env.episode.episode import Episode
from incident_env.episode.resolution import incident_of
from incident_env.world.packaging import packaging_of

KAFKA = "--bootstrap-server localhost:9092"
SHED = "traffic.platform.example/shed-percent"


class Case:
    """The first incident of a fault type that has this seat and this software."""

    def __init__(self, fault_type, seat=None, runtime=None, task_id="medium"):
        episode, self.incident = _found(fault_type, seat, runtime, task_id)
        self.episode, (self.cause,) = deepcopy(episode), self.incident.causes
        self.name, self.host = self.cause.service.name, self.cause.host.name

    def run(self, command):
        namespace = packaging_of(self.episode.scene.system).namespace
        step = self.episode.step(shell(command.replace("kubectl", f"kubectl -n {namespace}")))
        assert step.data["exit_status"] == 0, step.message
        return step.data["stdout"]

    def inside(self, service, command):
        return self.run(f"kubectl exec deploy/{service} -- {command}")

    def look(self, action_type, target):
        return deepcopy(self.episode).step({"action_type": action_type, "target": target}).data

    def query(self, query):
        said = self.run(f"curl -sG $PROMETHEUS_URL/api/v1/query --data-urlencode 'query={query}'")
        return [(each["metric"], float(each["value"][1])) for each in json.loads(said)["data"]["result"]]

    def result(self):
        return ending(self.episode, self.incident)


@cache
def _found(fault_type, seat, runtime, task_id):
    arguments = Arguments.parse(task_id=task_id, faults=fault_type, interface="shell", split="test")
    for seed in range(200):
        (cause,) = (incident := incident_of(arguments, seed)).causes
        is_steady = not cause.shape.flaps
        if is_steady and seat in (None, cause.seat.name) and runtime in (None, cause.host.spec.runtime):
            episode = Episode(arguments, seed)
            episode.step(shell("true"))
            return episode, incident
    raise AssertionError("there is no such incident")


@pytest.mark.integration
@pytest.mark.parametrize(("task_id", "fault_type"), CASES)
def test_a_script_solves_an_incident_of_each_type_with_the_shell_alone(task_id, fault_type):
    assert any(played(task_id, fault_type, seed)[0].success for seed in (1, 2, 3))


@pytest.mark.parametrize("fault_type", ["write_flood", "disk_full"])
def test_a_flood_of_writes_shows_in_the_size_of_one_clients_requests(fault_type):
    case = Case(fault_type)
    sizes = f'mesh_client_request_size_bytes{{instance="{case.host}-exporter:9100"}}'
    shown = {row["service"]: row["request_kb"] for row in case.look("list_clients", case.host)["clients"]}
    assert {labels["client"]: size / 1000 for labels, size in case.query(sizes)} == pytest.approx(shown, 0.15)
    grown = [labels["client"] for labels, _ in case.query(f"{sizes} > 2 * {sizes} offset 30m")]
    assert grown == [case.name] * (fault_type == "write_flood")


def test_a_larger_claim_is_a_larger_disk():
    case = Case("disk_full", "DISK")
    assert "100%" in case.inside(case.name, "df -h")
    case.run(f"kubectl patch pvc {case.name} -p 'spec: {{resources: {{requests: {{storage: 101Gi}}}}}}'")
    assert case.inside(case.name, "df -h").split()[-5] == "200G"
    capacity = f'kubelet_volume_stats_capacity_bytes{{persistentvolumeclaim="{case.name}"}}'
    assert [case.query(capacity + each)[0][1] / 2**30 for each in ("", " offset 10m")] == [200, 100]
    assert case.result().success


@pytest.mark.parametrize(("seat", "mended"), [("CREDENTIAL", True), ("REVISION", False)])
def test_a_deleted_identity_is_issued_again(seat, mended):
    case = Case("cert_expired", seat)
    port = packaging_of(case.episode.scene.system).packages[case.cause.service].port
    served = f"kubectl exec deploy/{case.name} -- openssl s_client -connect localhost:{port}"
    stored = f"kubectl get secret {case.name}-identity -o jsonpath='{{.data.tls\\.crt}}' | base64 -d"

    def expired():
        return [
            "will expire" in case.run(f"{each} | openssl x509 -checkend 0 || true")
            for each in (served, stored)
        ]

    assert expired() == [True, True]
    case.run(f"kubectl delete secret {case.name}-identity")
    assert expired() == [not mended, False]
    assert case.result().success == mended


def test_shedding_is_an_annotation_in_either_interface():
    case = Case("disk_full", "DISK")
    read = f"kubectl get service {case.name} -o json | jq -r '.metadata.annotations[\"{SHED}\"]'"
    case.run(f"kubectl annotate service {case.name} {SHED}=50")
    assert case.look("shed_load", case.name)["shed_pct"] == 75
    case.episode.step({"action_type": "restore_load", "target": case.name})
    assert case.run(read) == "null\n"
    assert "from 0 to 99" in case.run(f"kubectl annotate service {case.name} {SHED}=all 2>&1 || true")


HOLDERS = {
    "postgres": "psql -Atc \"SELECT DISTINCT pid FROM pg_locks WHERE mode = 'AccessExclusiveLock'\"",
    "mysql": "mysql -Ne 'SELECT DISTINCT blocking_pid FROM sys.innodb_lock_waits'",
    "mongodb": "mongosh --eval 'db.currentOp()' | jq '.inprog[] | select(.locks.Collection == \"W\").opid'",
}
KILLS = {
    "postgres": "psql -c 'SELECT pg_terminate_backend({})'",
    "mysql": "mysql -e 'KILL {}'",
    "mongodb": "mongosh --eval 'db.killOp({})'",
}


@pytest.mark.parametrize("runtime", HOLDERS)
def test_ending_the_holder_of_a_lock_is_killing_the_queries(runtime):
    case = Case("lock_contention", runtime=runtime)
    case.run(f"kubectl logs deploy/{case.name}")
    case.inside(case.name, HOLDERS[runtime].partition(" | ")[0])  # which is the second kind of look
    holder = int(case.inside(case.name, HOLDERS[runtime]))
    case.inside(case.name, KILLS[runtime].format(holder))
    assert not case.inside(case.name, HOLDERS[runtime])
    assert case.result().score == 1


def test_ending_those_that_wait_mends_nothing_and_is_charged_for():
    case = Case("lock_contention", runtime="postgres")
    waiting = "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE wait_event_type = 'Lock'"
    case.inside(case.name, f'psql -c "{waiting}"')
    result = case.result()
    assert not result.recovered
    assert result.care < Case("lock_contention", runtime="postgres").result().care


def test_the_holder_of_a_long_transaction_is_its_client():
    case = Case("long_transaction", runtime="postgres")
    query = "SELECT DISTINCT application_name FROM pg_stat_activity WHERE state = 'idle in transaction'"
    assert case.inside(case.host, f'psql -Atc "{query}"') == f"{case.name}\n"


def test_kafkas_scripts_agree_with_the_looks():
    case = Case("isr_churn", task_id="kafka")
    topics = case.look("inspect_partitions", case.name)["topics"]
    behind = case.inside(case.name, f"kafka-topics.sh {KAFKA} --describe --under-replicated-partitions")
    assert len(behind.splitlines()) == sum(each["under_replicated"] for each in topics) > 0
    case = Case("zombie_consumer", task_id="kafka")
    (queue,) = case.look("check_lag", case.name)["queues"]
    server = "--bootstrap-server $KAFKA_BOOTSTRAP_SERVERS"
    described = case.inside(
        case.name, f"sh -c 'kafka-consumer-groups.sh {server} --describe --group {case.name}'"
    )
    rows = [row for line in described.splitlines()[2:] if (row := line.split())[5] != "0"]
    assert sum(int(row[5]) for row in rows) == pytest.approx(queue["queued_messages"], abs=5)
    (zombie,) = {row[-1] for row in rows}
    assert zombie not in case.run("kubectl get pods")
