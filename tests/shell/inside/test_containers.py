import math

import pytest

from incident_env.catalog.vocabulary import Lever
from incident_env.kube.api.quantities import amount
from incident_env.kube.api.status import ApiError
from incident_env.kube.connection import Connection
from incident_env.shell.bash import running
from incident_env.shell.bash.scripts import run_script
from incident_env.shell.inside.containers import run_in_container

HOST = "front-end.sock-shop.example"


@pytest.mark.parametrize(
    ("script", "status", "shown"),
    [
        ("cat /etc/resolv.conf", 0, "search sock-shop.svc.cluster.local"),
        ("echo $UPSTREAM_CARTS $HOSTNAME", 0, "carts:80 orders-"),
        ("nslookup carts", 0, "Name:\tcarts.sock-shop.svc.cluster.local"),
        ("nslookup cart", 1, "NXDOMAIN"),
        ("nslookup carts 8.8.8.8", 1, "NXDOMAIN"),
        ("dig carts", 0, "status: NXDOMAIN"),
        ("dig +search carts", 0, "status: NOERROR"),
        ("nc -zv carts 80", 0, "succeeded"),
        ("nc -zv -w 2 carts 81", 1, "timed out"),
        ("nc -l -p 9000", 1, "not supported"),
        ("ping -c 2 carts", 1, "100% packet loss"),
        ("curl -s -o /dev/null -w '%{http_code}' carts/health", 0, "200"),
        ("curl -fsS carts/nothing", 22, "returned error: 404"),
        ("curl cart", 6, "Could not resolve host: cart"),
        ("curl localhost:81", 7, "Connection refused"),
        ("curl orders-db:27017", 52, "Empty reply"),
        ("curl https://carts:80", 35, "wrong version number"),
        (f"curl https://{HOST}/catalogue", 0, "OK"),
        ("wget -qO- carts/nothing", 1, "404 Not Found"),
        ("/app/orders", 1, "address already in use"),
        ("while true; do sleep 5; done", 124, "still running"),
        ("echo 1 > /etc/resolv.conf", 1, "Read-only file system"),
        ("kubectl get pods", 127, "not found"),
        ("chroot /host ls", 1, "not supported"),
    ],
)
def test_a_command_answers_from_the_cluster(shop, script, status, shown):
    output = shop.exec("orders", script)
    assert output.status == status
    assert shown in output.stdout + output.stderr


def test_a_missing_program_is_the_runtimes_error(shop):
    with pytest.raises(ApiError, match="executable file not found"):
        Connection(shop.cluster).execute(*shop.pod("orders").key, "", ["tcpdump"], "")


def test_connections_follow_the_objects(shop):
    shop.kubectl(["patch", "service", "carts", "-p", '{"spec": {"selector": {"name": "none"}}}'])
    assert shop.exec("orders", "curl carts/health").status == 7
    shop.kubectl(["-n", "kube-system", "scale", "deployment/coredns", "--replicas=0"])
    assert "no servers could be reached" in shop.exec("orders", "nslookup user").stdout


def test_a_script_waits_until_its_service_is_there(shop):
    run = shop.start("waiter", "until nslookup later; do sleep 2; done")
    assert run.containers[0].process.loops
    shop.kubectl(["create", "service", "clusterip", "later", "--tcp=80"])
    shop.wait(30)
    assert run.phase == "Succeeded"


@pytest.mark.parametrize(
    "script", ["nc -lk -p 9000", "python -m http.server 9000", "httpd -p 9000; sleep inf"]
)
def test_a_pods_own_command_can_listen(shop, script):
    run = shop.start("server", script)
    assert not shop.exec("server", f"nc -z {run.address} 9000").status
    assert shop.exec("server", f"nc -z {run.address} 9001").status


def test_a_script_can_go_on_to_the_images_program(shop):
    run = shop.pod("orders")
    container = run.containers[0]
    container.process = None
    words = ["sh", "-c", "echo hi; sleep 3; exec /app/orders; echo never"]
    ran = run_in_container(shop.cluster, run, container, {}, words, "")
    assert (ran.launched, ran.lasts_s, ran.output.stdout) == (True, 3, "hi\n")
    assert run_in_container(shop.cluster, run, container, {}, ["sleep", "infinity"], "").lasts_s == math.inf


def test_files_last_until_the_container_restarts(shop):
    shop.exec("payment", "echo kept > /tmp/note")
    assert shop.exec("payment", "cat /tmp/note").stdout == "kept\n"
    shop.exec("payment", "kill 1")
    shop.wait(20)
    assert shop.pod("payment").containers[0].restarts == 1
    assert "No such file" in shop.exec("payment", "cat /tmp/note").stderr


def test_a_stressor_takes_the_cpu_until_it_is_killed_or_times_out(shop):
    run = shop.pod("payment")
    shop.exec("payment", "nohup stress-ng --cpu 2 > /dev/null 2>&1 &")
    shop.exec("payment", "stress --vm 1 --vm-bytes 50M --timeout 20s")
    assert [hog.levers[0][0] for hog in run.tampering.hogs] == [Lever.CPU_BURN, Lever.MEMORY_HELD]
    shop.wait(30)
    assert shop.exec("payment", "ps -eo comm --sort=-%cpu").stdout.split() == ["COMM", "stress-ng", "payment"]
    assert not shop.exec("payment", "kill -9 $(pgrep stress)").status
    assert not run.tampering.hogs


def test_delay_and_dropped_addresses_have_their_effect(shop):
    address = shop.exec("orders", "dig +short +search payment").stdout.strip()
    shop.exec(
        "orders", f"iptables -A OUTPUT -d {address} -j DROP; tc qdisc add dev eth0 root netem delay 80ms"
    )
    assert shop.exec("orders", "curl -m 1 payment/health").status == 28
    assert "time=80." in shop.exec("orders", f"ping -c 1 {shop.pod('user').address}").stdout
    assert f"-d {address}/32 -j DROP" in shop.exec("orders", "iptables -S").stdout
    shop.exec("orders", "iptables -D OUTPUT 1; tc qdisc del dev eth0 root")
    assert not any(shop.pod("orders").tampering)


def test_kubectl_in_a_pod_has_its_accounts_rights(shop):
    shop.start("tool", "sleep inf", image="bitnami/kubectl")
    assert (
        '"system:serviceaccount:sock-shop:default" cannot list'
        in shop.exec("tool", "kubectl get pods").stderr
    )
    shop.kubectl(
        ["create", "rolebinding", "look", "--clusterrole=view", "--serviceaccount=sock-shop:default"]
    )
    assert "carts-db-0" in shop.exec("tool", "kubectl get pods").stdout


def test_a_new_certificate_is_served_and_checked(shop):
    secret = shop.kubectl(["get", "ingress", "front-end", "-o", "jsonpath={.spec.tls[0].secretName}"]).stdout
    output = shop.terminal(
        "openssl req -x509 -nodes -newkey rsa:2048 -days 1 -subj /CN=other -keyout k -out c"
        f" && kubectl delete secret {secret} && kubectl create secret tls {secret} --cert c --key k"
        f" && openssl s_client -connect {HOST}:443 | openssl x509 -noout -subject -checkend 90000"
    )
    assert output.stdout.endswith("subject=CN = other\nCertificate will expire\n"), output
    assert "no alternative certificate subject name" in shop.exec("orders", f"curl https://{HOST}").stderr
    shop.machine("orders").clock_offset_s = 2 * 86_400
    assert "expired" in shop.exec("orders", f"curl https://{HOST}").stderr


@pytest.mark.parametrize(
    "environment",
    [
        {},
        {"A": "1", "A1": "two words", "A_": "", "a.b": "x\ny"},
        {"USER": "app", "PWD": "/app", "HOME": "/h", "HOSTNAME": "other", "PATH": "/opt", "IFS": ":"},
    ],
)
def test_env_prints_without_the_interpreter_what_it_prints_with_it(environment, monkeypatch):
    place = {"files": {}, "tools": {}, "now_unix_s": 0.0, "hostname": "web"}
    direct = run_script(["env"], "", environment={"HOSTNAME": "web"} | environment, **place)
    monkeypatch.setattr(running, "listed_environment", lambda job, host: None)
    assert direct == run_script(["env"], "", environment={"HOSTNAME": "web"} | environment, **place)


def test_the_kernels_files_agree_with_the_pod(shop):
    container = shop.pod("orders").application
    limit, used = map(int, shop.exec("orders", "cat /sys/fs/cgroup/memory.{max,current}").stdout.split())
    assert 0 < used < limit == amount(container.spec["resources"]["limits"]["memory"])
    environment = shop.exec("orders", "tr '\\0' '\\n' < /proc/1/environ")
    assert environment[1:] == ("", 0)
    assert (
        dict(each.split("=", 1) for each in environment.stdout.splitlines()) == container.process.environment
    )
    for run in (shop.exec, shop.ssh):
        said = run(
            "orders", "free -k | awk '/Mem/ { print $2 }'; awk '/MemTotal/ { print $2 }' /proc/meminfo"
        )
        assert (len(set(said.stdout.split())), said.stderr) == (1, "")


def test_a_container_knows_its_address_and_its_ports(shop):
    run = shop.pod("orders")
    assert shop.exec("orders", "hostname; hostname -i").stdout.split() == [run.key[1], run.address]
    assert f"0.0.0.0:{run.application.process.ports[0]} " in shop.exec("orders", "ss -tlnp").stdout
    assert "use `nc -z`" in shop.exec("orders", "echo > /dev/tcp/carts/80").stderr


def test_a_pod_is_debugged_from_within(shop):
    run = shop.pod("orders")
    debug = ["debug", run.key[1], "-it", "--image=busybox", "--"]
    assert shop.kubectl([*debug, "hostname", "-i"]).stdout == f"{run.address}\n"
    assert "there is no terminal" in shop.kubectl([*debug, "sh"]).stderr
