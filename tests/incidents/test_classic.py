"""The classic tasks' answers and signatures."""

import pytest

from incident_env.catalog.loader import open_catalog

ANSWERS = """
task_cpu_spike              10 auth-service:cpu_spike:process
task_disk_full              10 postgres-db:disk_full:revision
task_db_connection_leak     15 order-service:connection_pool_exhausted:query
task_redis_memory_eviction  15 redis-cache:memory_eviction:process
task_deadlock_order_service 15 postgres-db:deadlock:query
task_slow_query_postgres    15 postgres-db:slow_query:query
task_api_rate_limit         15 auth-service:rate_limit_exceeded:revision
task_ssl_cert_expired       15 order-service:cert_expired:revision
task_auth_service_500       15 auth-service:bad_deployment:revision
task_k8s_pod_crashloop      15 notification-service:crash_loop:revision
task_memory_leak            15 notification-service:memory_leak:process
task_thread_starvation      15 auth-service:thread_pool_exhausted:process
task_canary_poison          20 order-service:canary_misconfiguration:revision
task_clock_skew             20 auth-service:clock_skew:revision
task_expert                 25 redis-cache:connection_pool_exhausted:process
                               auth-service:bad_deployment:revision
task_expert_long_horizon    50 postgres-db:slow_query:revision order-service:memory_leak:process
"""

seeds = pytest.mark.parametrize("seed", range(8))


def test_the_suite_holds_the_sixteen_tasks():
    catalog, words = open_catalog(), []
    for task in map(catalog.task, catalog.suite("classic").tasks):
        words += [task.id, str(task.max_steps)]
        for cause in task.causes:
            fix = "query" if cause.confirm_by_query else cause.seat.name.lower()
            words.append(f"{cause.service}:{cause.fault_type}:{fix}")
    assert words == ANSWERS.split()


@seeds
def test_cpu_spike(script, seed):
    lines = ("check_metrics auth-service", "read_logs auth-service", "check_health auth-service")
    episode, (metrics, logs, health) = script("task_cpu_spike", *lines, seed=seed)
    assert "auth-service: CPU at 99%" in episode.alert
    assert (metrics.data["cpu_pct"], metrics.data["threads_active"]) == (99, 200)
    assert metrics.data["error_rate"] >= 0.9
    assert "200/200 threads active" in logs.message
    assert "JWTValidator" in logs.message
    assert health.data["status"] == "degraded"


@seeds
def test_connection_leak(script, seed):
    lines = ("check_metrics order-service", "read_logs order-service", "run_db_query postgres-db")
    _, (metrics, logs, query) = script("task_db_connection_leak", *lines, seed=seed)
    assert metrics.data["active_connections"] == metrics.data["max_connections"]
    assert "postgres-db" in logs.message
    held = {client["service"]: client["idle_in_transaction"] for client in query.data["clients"]}
    assert held == {"order-service": 90, "auth-service": 0, "notification-service": 0}


@seeds
def test_eviction_makes_the_database_look_worse_than_the_cache(script, seed):
    lines = ("check_metrics redis-cache", "check_metrics postgres-db")
    _, (cache, database) = script("task_redis_memory_eviction", *lines, seed=seed)
    assert cache.data["cache_miss_rate"] > 0.8
    assert cache.data["error_rate"] == 0
    assert database.data["latency_p99_ms"] > 5 * database.data["usual"]["latency_p99_ms"]


@seeds
def test_deadlock(script, seed):
    lines = ("read_logs postgres-db", "read_logs order-service", "run_db_query postgres-db")
    _, (own, victims, query) = script("task_deadlock_order_service", *lines, seed=seed)
    assert "deadlock detected" in own.message
    assert "deadlock detected" in victims.message
    assert query.data["deadlocks_per_min"] > 100


@seeds
def test_a_recent_release_shows_in_logs_and_health(script, seed):
    lines = ("check_health order-service", "read_logs order-service", "check_metrics order-service")
    _, (health, logs, metrics) = script("task_canary_poison", *lines, seed=seed)
    release = health.data["release"]
    assert release["age_s"] < 900
    assert release["version"] in logs.data["lines"][0]
    failing = {row["version"]: row["error_rate"] > 0 for row in metrics.data["versions"]}
    assert failing == {release["previous"]: False, release["version"]: True}


@seeds
def test_the_long_horizon_task_unfolds_in_stages(script, seed):
    episode, _ = script("task_expert_long_horizon", seed=seed)

    def look(service, times=1):
        return [episode.step({"action_type": "check_metrics", "target": service}).data for _ in range(times)]

    assert all(
        metrics["memory_pct"] < 50 for metrics in look("order-service", 16)
    )  # hidden for as long as it takes
    episode.step({"action_type": "rollback_deployment", "target": "postgres-db"})
    relief = look("api-gateway", 3)[-1]
    assert relief["error_rate"] < 0.02
    assert relief["latency_p99_ms"] < 3 * relief["usual"]["latency_p99_ms"]
    assert look("order-service", 10)[-1]["memory_pct"] > 80
    relapse = look("api-gateway")[0]
    assert relapse["latency_p99_ms"] > 3 * relapse["usual"]["latency_p99_ms"]


def test_a_store_and_its_clients_agree(script):
    _, (query,) = script("task_db_connection_leak", "run_db_query postgres-db")
    sent, run = (sum(row["request_rate"] for row in query.data[rows]) for rows in ("clients", "statements"))
    assert sent == pytest.approx(run, rel=0.25)
