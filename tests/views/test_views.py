"""The views of clients, Kafka and CI/CD: each shows its fault, and shows nothing where there is none."""

import re
from collections import Counter, defaultdict

import pytest

from benchmarks import duds
from incident_env.episode.actions import Action
from incident_env.episode.arguments import Arguments
from incident_env.episode.sandbox import Sandbox
from incident_env.views.clients import clients
from incident_env.views.delivery import runs
from incident_env.views.stores import activity
from tests.fixtures.worlds import incidents_of


def ratio(figure):
    return lambda data: max(row[figure] / row["usual"][figure] for row in data["clients"])


def most(rows, figure):
    return lambda data: max(row[figure] for row in data[rows])


def stops(words):
    return lambda data: sum(bool(re.search(words, run["message"] or "")) for run in data["runs"])


@pytest.mark.parametrize(
    ("task_id", "fault_type", "look", "figure", "above"),
    [
        ("medium", "expensive_query", "list_clients", ratio("request_kb"), 3),
        ("medium", "runaway_job", "list_clients", ratio("request_rate"), 3),
        ("medium", "bad_payload", "list_clients", ratio("response_kb"), 2),
        ("medium", "long_transaction", "run_db_query", most("clients", "blocking"), 0),
        ("postmortem", "retry_storm", "list_clients", most("clients", "retry_rate"), 50),
        ("kafka", "silent_lag", "check_lag", most("queues", "lag_s"), 60),
        ("kafka", "isr_churn", "inspect_partitions", most("topics", "under_replicated"), 0),
        ("kafka", "topic_sprawl", "inspect_partitions", lambda data: data["topic_count"], 1000),
        ("kafka", "zombie_consumer", "describe_group", most("members", "last_poll_s"), 60),
        ("kafka", "rebalance_storm", "describe_group", lambda data: data["rebalances_per_min"], 3),
        ("kafka", "poison_message", "describe_group", lambda data: data["deliveries_of_oldest"], 5),
        ("kafka", "schema_mismatch", "read_dead_letters", most("producers", "unreadable_per_min"), 5),
        ("cicd", "workflow_injection", "list_clients", ratio("egress_kb"), 10),
        ("cicd", "oidc_failure", "list_runs", stops("role"), 0),
        ("cicd", "dependency_lock_conflict", "list_runs", stops("lock file|dependencies"), 0),
        ("cicd", "stuck_canary_gate", "list_runs", stops("canary"), 0),
    ],
)
def test_a_view_shows_its_fault_until_it_is_mended(task_id, fault_type, look, figure, above):
    for seed in range(3):
        incident = duds.incident_of(Arguments(task_id=task_id, faults=(fault_type,)), seed)
        sandbox, asked = Sandbox(incident.simulation), Action(look, incident.causes[0].host.name)
        assert figure(sandbox.play(asked).data) > above
        for action in [*duds.remedies(incident), *[{"action_type": "wait"}] * 3]:
            sandbox.play(Action(**action))
        assert figure(sandbox.play(asked).data) <= above


@pytest.mark.parametrize(
    ("task_id", "fault_type", "look", "rows"),
    [
        ("cicd", "tampered_action", "read_audit_log", "events"),
        ("kafka", "schema_mismatch", "list_schemas", "schemas"),
    ],
)
def test_a_guilty_event_stands_among_innocent_ones(task_id, fault_type, look, rows):
    latest = []
    for seed in range(30):
        incident = duds.incident_of(Arguments(task_id=task_id, faults=(fault_type,)), seed)
        (cause,) = incident.causes
        sandbox, target = Sandbox(incident.simulation), "all" if task_id == "cicd" else "schema-registry"
        if cause.seat.name != "REVISION":
            own = sandbox.look(Action(look, cause.service.name if task_id == "cicd" else target))[1]
            assert cause.service.name in [row["service"] for row in own[rows]]
            shown = sandbox.look(Action(look, target))[1][rows]
            latest.append([row["service"] for row in shown[:1]] == [cause.service.name])
    assert 0 < sum(latest) < 0.5 * len(latest)


def test_in_a_lull_a_dashboard_still_shows_the_trouble():
    for seed in range(5):
        incident = duds.incident_of(Arguments(task_id="postmortem", faults=("flapping_config",)), seed)
        scene, sandbox = incident.scene, Sandbox(incident.simulation)
        alerting = max(scene.system.entries, key=lambda entry: scene.operation(scene.tick, entry.index).error)
        shown = [sandbox.play(Action("check_metrics", alerting.component.name)).data for _ in range(8)]
        assert any(data["error_rate"] == 0 for data in shown)
        assert all(data.get("peak", data)["error_rate"] > 0.01 for data in shown)


def test_an_expensive_query_reads_more_rows_in_the_guilty_clients_statement_alone():
    spared = 0
    for incident in incidents_of("medium", 20, faults=("expensive_query",)):
        (cause,), scene = incident.causes, incident.scene
        guilty = scene.system.links[cause.call].callee.name
        for row in activity(scene, cause.peer)["statements"]:
            growth = row["rows_read"] / row["usual"]["rows_read"]
            assert growth > 20 if row["statement"] == guilty else growth < 2
            spared += row["statement"] != guilty
    assert spared > 10


def test_what_a_client_has_written_stays_when_it_is_rolled_back():
    for seed in range(4):
        incident = duds.incident_of(Arguments(task_id="medium", faults=("write_flood",)), seed)
        sandbox, store = Sandbox(incident.simulation), incident.causes[0].peer.name
        for action in [*duds.remedies(incident), *[{"action_type": "wait"}] * 5]:
            sandbox.play(Action(**action))
        assert 95 < sandbox.play(Action("check_metrics", store)).data["disk_pct"] < 100
        sandbox.play(Action("expand_disk", store))
        assert 45 < sandbox.play(Action("check_metrics", store)).data["disk_pct"] < 50


def test_a_workflow_is_rolled_back_in_words_that_fit_one():
    incident = duds.incident_of(Arguments(task_id="cicd", faults=("dependency_lock_conflict",)), 0)
    told = (
        Sandbox(incident.simulation)
        .play(Action("rollback_workflow", incident.causes[0].service.name))
        .message
    )
    assert "workflow" in told
    assert "pod" not in told


def test_the_step_at_which_runs_stop_does_not_follow_from_the_fault_type_alone():
    stopped = defaultdict(set)
    for fault_type in ("oidc_failure", "dependency_lock_conflict", "stuck_canary_gate"):
        for incident in incidents_of("cicd", 12, faults=(fault_type,)):
            steps = Counter(
                run["failed_step"] for run in runs(incident.scene, incident.causes[0].service)["runs"]
            )
            del steps[None]
            stopped[fault_type].update(step for step, _ in steps.most_common(1))
    assert all(len(steps) > 1 for steps in stopped.values())


def test_only_the_client_that_made_a_brokers_topics_is_credited_with_them():
    for incident in incidents_of("kafka", 40, faults=("topic_sprawl",)):
        (cause,) = incident.causes
        rows = clients(incident.scene, cause.peer)["clients"]
        assert [row["service"] for row in rows if row["topics"] > 100] == [cause.service.name]
