"""Commands that work, with words and characters changed at random. None may raise."""

import random
import shlex

import pytest

from incident_env.kube import loop
from incident_env.raw.incident import fork
from incident_env.shell.inside.containers import run_in_container
from incident_env.shell.inside.nodes import run_on_node
from incident_env.shell.inside.terminal_tools import tools_of

ODD = [
    *"'\"\\;(){}[]-=:/@%*. \n\0",
    "",
    "--",
    "²",
    "٣",
    "é",
    "\ud800",
    "9" * 30,
    "-1",
    "0",
    "1e999",
    "x" * 3000,
]
IN_PODS = {
    "orders": """
        nslookup carts 10.96.0.10 | dig @10.96.0.10 +short carts | getent hosts carts | nc -zv -w 2 carts 80
        ping -c 3 127.0.0.1 | curl -m 2 -H Host:a -o f -w %{http_code} http://carts:80/health
        wget -T 1 carts:80/a
        curl -k https://front-end.sock-shop.example/cart | httpd -f -p 81 | python -m http.server 81 | df -h /
        tc qdisc replace dev eth0 root netem delay 5ms loss 1% | iptables -A OUTPUT -d 10.0.0.9 -j DROP
        iptables -D OUTPUT 1 | stress --cpu 1 --vm 1 --vm-bytes 1M -t 5 | ps -eo pid,etime --sort=-rss
        top -bn1 | host carts | ss -tln | hostname -i | df -hT | curl -D - carts
        kill -s TERM 77 | pkill -f stress | free -h | id -u | sudo -u a id | nsenter -t 1 id | chroot /host id
        openssl req -x509 -days 2 -subj /CN=a -addext DNS:b -out - | openssl s_client -connect carts:80
        psql postgresql://a:b@orders-db:1/c -c a
        mongosh mongodb://app:a@orders-db:27017 --eval db.version()""",
    "catalogue-db": """
        mysql -t -e "SELECT user, @@version FROM mysql.user" | mysql -e "SHOW VARIABLES LIKE 'max%'"
        mysqladmin ping
        mysql -P 3306 -e "CREATE USER 'a'@'%' IDENTIFIED BY 'b'; KILL 5"
        mysql -e "SET GLOBAL max_connections = 90"
        mysql -e "SHOW GRANTS FOR app\\G" """,
    "carts-db": """
        mongosh --eval "db.currentOp({secs_running: {$gt: 3}}).inprog; db.killOp(4)"
        mongosh --eval db.getUser(1)
        mongosh --eval "db.updateUser('app', {pwd: 'a', roles: []})"
        mongosh --eval "db.runCommand({ping: 1})" """,
    "session-db": """
        redis-cli -p 6379 INFO memory | redis-cli ACL SETUSER a on >b | redis-cli CLIENT KILL ID 4
        redis-cli CONFIG SET maxclients 90 | redis-cli CONFIG GET max* | redis-cli ACL GETUSER a""",
    "rabbitmq": "rabbitmqctl list_queues name | rabbitmqctl purge_queue queue-master",
    "astronomy-db": """
        psql -x -c "SELECT age(query_start), pg_blocking_pids(pid), 1e9 * 2 FROM pg_stat_activity"
        psql -c \\\\du
        psql -c "ALTER ROLE app PASSWORD 'a' LOGIN; SHOW ssl"
        psql -c "ALTER SYSTEM SET max_connections = 90"
        psql -A -c "SELECT pg_cancel_backend(4), current_setting('ssl')"
        pg_isready -h astronomy-db -p 5432""",
    "kafka": """
        kafka-topics.sh --bootstrap-server kafka:9092 --list
        kafka-consumer-groups --bootstrap-server :9092 --all-groups --reset-offsets --all-topics --shift-by 2
        """,
}
ON_NODES = """
    systemctl status kubelet | systemctl restart chronyd | journalctl -u kubelet -n 5 --since "5 min ago"
    crictl ps
    chronyc tracking | timedatectl set-ntp on | du -d 1 /var | ls -lh /var | find /var -size +1G
    truncate -s 0 a
    stress --cpu 1 -t 1 | ps aux | nc -z localhost 22 | ping -c 1 carts"""
IN_TERMINAL = "ssh -p 22 a@b id | crane config redis:7 | crane ls redis | openssl x509 -in a -checkend 5"
ROUNDS = 4


def variants(commands, seed):
    draws = random.Random(seed)
    for command in commands.strip().replace("\n", "|").split("|"):
        for _ in range(ROUNDS):
            name, *words = shlex.split(command)
            place, odd = draws.randrange(len(words)), draws.choice(ODD)
            word, cut = words[place], draws.randrange(len(words[place]) + 1)
            changed = [
                [],
                [odd],
                [word[:cut]],
                [word[:cut] + odd + word[cut + 1 :]],
                [word, draws.choice(words)],
            ]
            words[place : place + 1] = draws.choice(changed)
            yield [name, *words], draws.choice(["", "", odd])


@pytest.mark.parametrize("service", IN_PODS)
def test_no_command_in_a_pod_raises(request, service):
    site = request.getfixturevalue("demo" if service in ("astronomy-db", "kafka") else "shop")
    run = site.pod(service)
    for words, stdin in variants(IN_PODS[service], service):
        assert run_in_container(site.cluster, run, run.containers[0], {}, words, stdin).found
    site.wait(5)


READING_TELEMETRY = {
    "astronomy-db": [
        f"psql -c 'SELECT * FROM {table}'"
        for table in ("pg_stat_activity", "pg_stat_statements", "pg_stat_database", "pg_locks")
    ],
    "kafka": [
        "kafka-consumer-groups.sh --bootstrap-server :9092 --all-groups --describe",
        "kafka-topics.sh --bootstrap-server :9092 --describe",
    ],
    "catalogue-db": ["mysql -e 'SHOW PROCESSLIST; SHOW STATUS'"],
    "carts-db": ["mongosh --eval 'db.currentOp(); db.serverStatus()'"],
    "session-db": ["redis-cli INFO", "redis-cli CLIENT LIST"],
    "rabbitmq": ["rabbitmqctl list_queues"],
    "orders": ["free", "top -bn1"],
}


@pytest.mark.parametrize("service", READING_TELEMETRY)
def test_a_script_in_a_pod_works_on_a_copy_that_keeps_no_history(request, service):
    """A CronJob's does, while a repair is scored."""
    site = request.getfixturevalue("demo" if service in ("astronomy-db", "kafka") else "shop")
    copy = fork(site.cluster)
    loop.advance(copy, 3000)
    run = copy.runs[site.pod(service).key]
    for command in READING_TELEMETRY[service]:
        output = run_in_container(copy, run, run.containers[0], {}, ["sh", "-c", command], "").output
        assert (output.status, bool(output.stdout)) == (0, True), output.stderr


def test_such_a_copy_has_no_monitoring(shop):
    copy = fork(shop.cluster)
    loop.advance(copy, 20)
    run, words = (
        copy.runs[shop.pod("orders").key],
        ["curl", "-f", "prometheus.monitoring:9090/api/v1/query?query=up"],
    )
    assert "503" in run_in_container(copy, run, run.containers[0], {}, words, "").output.stderr


def test_no_command_on_a_node_or_in_the_terminal_raises(shop):
    for words, stdin in variants(ON_NODES, 1):
        assert 0 <= run_on_node(shop.cluster, shop.machine("orders"), words, stdin).status < 256
    for (name, *words), stdin in variants(IN_TERMINAL, 2):
        assert 0 <= tools_of(shop.cluster)[name](words, stdin).status < 256
    shop.wait(5)


@pytest.mark.parametrize(
    "script",
    [
        "rm -rf /",
        "rm -rf /etc /var; echo > /etc; echo > /var",
        "rm /etc/hosts; mkdir /etc/hosts; >/etc/hosts/a",
    ],
)
def test_commands_still_run_after_the_files_are_wrecked(shop, script):
    for run in (shop.exec, shop.ssh):
        run("orders", f"{script}; df; du /; ls -l /")
        assert run("orders", "df > /dev/null; echo fine").stdout == "fine\n"
