"""The exporters tell what the stores and Kafka tell of themselves, and listings hold in a large system."""

import pytest
from pytest import approx

from incident_env.backends.prometheus import index
from incident_env.views import stores, streams


def of(site, component):
    return f'{site.cluster.site.conventions.job_label}="{site.cluster.site.packages[component].job}"'


def test_a_stores_figures_are_those_that_it_gives_when_it_is_queried(watched):
    def own(name, query):
        component = watched.scene.system.components[name]
        return stores.activity(watched.scene, component), watched.value(
            query.replace("@", of(watched, component))
        )

    for name, query in (
        ("catalogue-db", "irate(mysql_global_status_innodb_row_ops_total{@}[1m])"),
        ("user-db", "irate(mongodb_mongod_metrics_query_executor_total{@}[1m])"),
    ):
        state, rows = own(name, query)
        assert rows == approx(
            sum(each["request_rate"] * each["rows_read"] for each in state["statements"]), rel=0.05
        )
    state, rate = own("user-db", "sum(irate(mongodb_op_counters_total{@}[1m]))")
    assert rate == approx(sum(each["request_rate"] for each in state["statements"]), abs=0.3)
    state, allowed = own("user-db", "sum(mongodb_connections{@})")
    assert allowed == state["max_connections"]
    state, share = own("session-db", "redis_memory_used_bytes{@} / redis_memory_max_bytes")
    assert 100 * share == approx(state["memory_pct"])


def test_leaked_connections_are_idle_in_transaction(monitored):
    site = monitored.incident("task_db_connection_leak")
    (store,) = (each for each in site.scene.system.by_index if each.spec.runtime == "postgres")
    state, counts = stores.activity(site.scene, store), site.by("state", "pg_stat_activity_count")
    assert counts["idle in transaction"] == sum(each["idle_in_transaction"] for each in state["clients"]) > 0
    assert sum(counts.values()) == site.value("pg_stat_database_numbackends") == state["active_connections"]


@pytest.mark.parametrize("fault", ["zombie_consumer", "isr_churn"])
def test_kafkas_figures_are_those_of_its_own_tools(monitored, fault):
    site = monitored.incident("kafka", 1, None, (fault,))
    scene, troubles = site.scene, 0
    lags, members = (site.by("consumergroup", f"kafka_consumergroup_{name}") for name in ("lag", "members"))
    taken = site.by("consumergroup", "irate(kafka_consumergroup_current_offset[1m])")
    for row in streams.lag(scene)["queues"]:
        consumer = scene.system.components[row["service"]]
        assert lags[consumer.name] == row["queued_messages"]
        assert members[consumer.name] == len(streams.group(scene, consumer)["members"])
        assert taken[consumer.name] == approx(row["taken_rate"], abs=0.2)
        troubles += members[consumer.name] > consumer.spec.replicas
    for broker in (each for each in scene.system.by_index if each.spec.kind == "broker"):
        behind = site.by("topic", f"kafka_topic_partition_under_replicated_partition{{{of(site, broker)}}}")
        assert behind == {
            row["topic"]: row["under_replicated"] for row in streams.partitions(scene, broker)["topics"]
        }
        troubles += any(behind.values())
    assert troubles
    written = site.by("topic", "irate(kafka_topic_partition_current_offset[1m])")
    assert written.keys() & site.by("topic", "kafka_consumergroup_lag").keys()
    assert written.keys() >= behind.keys()


def test_a_few_services_of_each_kind_list_what_all_of_them_would(watched, monkeypatch):
    def listed():
        paths = "labels", *(f"label/{name}/values" for name in ("job", "route", "le", "peer", "alertname"))
        return [watched.data(path, start=watched.now_s - 60) for path in paths]

    whole = listed()
    monkeypatch.setattr(index, "SPECIMENS", 1)
    assert len(index._specimens(watched.scene.system.by_index)) < len(watched.scene.system.by_index)
    assert listed() == whole
