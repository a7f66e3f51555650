import shlex

import pytest

from incident_env.catalog.vocabulary import Lever
from incident_env.kube.software.state import set_datastore, set_offset
from incident_env.kube.state.software import Offset, Session

CLIENTS = {
    "astronomy-db": "psql -At -c",
    "catalogue-db": "mysql -N -e",
    "carts-db": "mongosh --quiet --eval",
    "session-db": "xargs redis-cli <<<",
}
GROUPS = "kafka-consumer-groups.sh --bootstrap-server localhost:9092 --group accounting"


@pytest.fixture
def site(request, store):
    return request.getfixturevalue("demo" if store == "astronomy-db" else "shop")


def ask(site, store, statement):
    output = site.exec(store, f"{CLIENTS[store]} {shlex.quote(statement)}")
    assert not output.status, output
    return output.stdout


@pytest.mark.parametrize(
    ("store", "harm", "repair"),
    [
        ("astronomy-db", "ALTER ROLE app NOLOGIN", "alter user app with login"),
        ("astronomy-db", "DROP USER app", "CREATE USER app PASSWORD '{}'; GRANT ALL ON SCHEMA public TO app"),
        (
            "astronomy-db",
            "ALTER SYSTEM SET default_transaction_read_only = on",
            "ALTER SYSTEM RESET default_transaction_read_only; SELECT pg_reload_conf()",
        ),
        ("catalogue-db", "ALTER USER 'app'@'%' IDENTIFIED BY 'a;b'", "SET PASSWORD FOR app = '{}'"),
        ("catalogue-db", "REVOKE ALL ON app.* FROM app", "GRANT ALL ON *.* TO 'app'@'%'; FLUSH PRIVILEGES"),
        ("catalogue-db", "ALTER USER app ACCOUNT LOCK", "ALTER USER app ACCOUNT UNLOCK"),
        (
            "catalogue-db",
            "SET GLOBAL require_secure_transport = ON",
            "SET @@global.require_secure_transport=0",
        ),
        ("carts-db", "db.dropUser('app')", "db.createUser({{user: 'app', pwd: '{}', roles: ['readWrite']}})"),
        (
            "carts-db",
            "db.adminCommand({setUserWriteBlockMode: 1, global: true})",
            "db.getSiblingDB('admin').runCommand({{setUserWriteBlockMode: 1, global: false}})",
        ),
        ("session-db", "CONFIG SET requirepass other", "CONFIG SET requirepass {}"),
        ("session-db", "ACL SETUSER default off", "ACL SETUSER default on"),
    ],
)
def test_a_change_in_a_store_fails_its_clients_until_it_is_undone(site, store, harm, repair):
    before, scene = site.store(store), site.cluster.scene
    calls = [call for each in site.component(store).clients.values() for call in each]
    ask(site, store, harm)
    site.wait(10)
    assert max(scene.call(scene.tick, call).error for call in calls) > 0.5
    ask(site, store, repair.format(*(each.password for each in before.accounts.values())))
    site.wait(10)
    assert max(scene.call(scene.tick, call).error for call in calls) < 0.05
    assert not site.store(store).settings


@pytest.mark.parametrize(
    ("store", "listing", "killing"),
    [
        (
            "astronomy-db",
            "SELECT pid, usename, now() - query_start, left(query, 9) FROM pg_stat_activity",
            "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE age(xact_start) > interval '5 min'",
        ),
        ("catalogue-db", "SHOW FULL PROCESSLIST", "KILL 777"),
        ("carts-db", "db.currentOp({active: true})", "db.killOp(777)"),
        ("session-db", "CLIENT LIST", "CLIENT KILL ID 777"),
    ],
)
def test_a_session_is_listed_among_others_and_killed(site, store, listing, killing):
    session = Session(777, "analyst", "10.1.1.1", "LOCK TABLE orders", -400, ((Lever.LOCK_WAIT, 2.0),))
    set_datastore(site.cluster, site.component(store), site.store(store)._replace(sessions=(session,)))
    listed = ask(site, store, listing)
    assert "analyst" in listed
    assert "app" in listed or "default" in listed
    assert "lock_wait" not in listed.lower()
    ask(site, store, killing)
    assert not site.store(store).sessions


@pytest.mark.parametrize(
    ("store", "statement"),
    [
        ("astronomy-db", "TRUNCATE orders"),
        ("catalogue-db", "DROP DATABASE app"),
        ("carts-db", "db.dropDatabase()"),
    ],
)
def test_destroyed_data_is_recorded(site, store, statement):
    ask(site, store, statement)
    assert site.store(store).wiped


def test_a_flushed_cache_misses_for_a_while(shop):
    scene, cache = shop.cluster.scene, shop.component("session-db")
    before = scene.group_frames(cache, scene.tick)[0].hit_rate
    ask(shop, "session-db", "FLUSHALL")
    shop.wait(30)
    assert scene.group_frames(cache, scene.tick)[0].hit_rate < before / 2
    assert not shop.store("session-db").wiped
    assert not any(pull.lever is Lever.FLUSH for pulls in shop.cluster.pulls.values() for pull in pulls)


def test_a_client_from_elsewhere_needs_its_password_and_is_no_administrator(demo):
    password, psql = demo.store("astronomy-db").accounts["app"].password, "psql -h astronomy-db -U app -At"
    assert "password authentication failed" in demo.exec("accounting", f"{psql} -c 'SELECT 1'").stderr
    assert demo.exec("accounting", f"PGPASSWORD={password} {psql}", "SELECT 1;\n").stdout == "1\n"
    assert (
        "permission denied"
        in demo.exec("accounting", f"PGPASSWORD={password} {psql} -c 'DROP ROLE app'").stderr
    )
    assert demo.exec("accounting", "pg_isready -h astronomy-db -p 1").status == 2


@pytest.mark.parametrize(
    "statement",
    [
        "SELECT * FROM orders",
        "SELECT random()",
        "SELECT datetime('now')",
        "SELECT * FROM pragma_database_list",
        "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT count(*) FROM n",
        "WITH a AS (SELECT 1) DELETE FROM pg_roles",
        "SELECT count(*) FROM " + ", ".join(["pg_settings"] * 12),
        "VACUUM",
    ],
)
def test_a_query_can_only_read_the_stores_own_tables_for_a_while(demo, statement):
    assert "not supported" in demo.exec("astronomy-db", "psql", statement).stderr


def test_a_consumer_is_moved_past_a_message_that_it_is_stuck_on(demo):
    consumer = demo.component("accounting")
    set_offset(demo.cluster, consumer, Offset(poison=((Lever.STUCK, 1.0),)))
    seen = []
    for _ in range(2):
        demo.wait(30)
        rows = [each.split() for each in demo.exec("kafka", f"{GROUPS} --describe").stdout.splitlines()[2:]]
        ((_, _, partition, *figures, _, _, _),) = [row for row in rows if row[5] != "0"]
        seen.append(list(map(int, figures)))
    assert seen[0][0] == seen[1][0]
    assert 0 < seen[0][2] < seen[1][2]
    reset = f"{GROUPS} --reset-offsets --topic orders"
    assert "No action" in demo.exec("kafka", f"{reset} --shift-by 1").stderr
    demo.exec("kafka", f"{reset}:{partition} --to-offset {seen[0][0] + 1} --execute")
    assert demo.cluster.offsets[consumer.index] == Offset(skipped=1)
    demo.exec("kafka", f"{reset} --to-latest --execute")
    assert demo.cluster.physics.backlog(consumer.index) == 0


def test_a_queue_is_listed_and_purged(shop):
    set_offset(shop.cluster, shop.component("queue-master"), Offset(poison=((Lever.STUCK, 1.0),)))
    shop.wait(30)
    assert int(shop.exec("rabbitmq", "rabbitmqctl list_queues").stdout.split()[-1]) > 0
    output = shop.exec("rabbitmq", "rabbitmqctl purge_queue queue-master; rabbitmqctl list_queues")
    assert output.stdout.endswith("queue-master\t0\n")


def test_psql_takes_the_queries_that_operators_know_by_heart(demo):
    def psql(query):
        return demo.exec("astronomy-db", "psql --csv -t", query).stdout

    size = demo.exec("astronomy-db", "df /var/lib/postgresql/data").stdout.split()[-4]
    assert int(psql("SELECT pg_database_size(current_database())")) // 1024 == int(size)
    assert (
        psql("SELECT date_trunc('minute', interval '90 s'), count(*) FROM pg_stat_replication")
        == "00:01:00.000,0\n"
    )


def test_a_loop_of_statements_is_stopped_after_a_few_hundred(demo):
    said = demo.exec("astronomy-db", "while :; do yes 'SELECT 1;' 2>&- | head -50 | psql -At; done")
    assert said.status == 124
    assert 200 <= len(said.stdout.split()) <= 300
