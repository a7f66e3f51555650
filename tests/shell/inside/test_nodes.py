import json

from incident_env.kube.kubelet.machines import set_power, set_unit
from incident_env.kube.software.registry import publish
from incident_env.kube.state.machines import KUBELET_CONFIG
from incident_env.kube.state.software import Effect, Image, Role


def test_a_daemon_is_stopped_and_started(shop):
    machine = shop.machine("orders")
    assert not shop.ssh("orders", "sudo systemctl stop kubelet").status
    assert shop.ssh("orders", "systemctl is-active kubelet")[::2] == ("inactive\n", 3)
    assert "kubelet.service" in shop.ssh("orders", "systemctl --failed").stdout
    shop.wait(60)
    assert "NotReady" in shop.kubectl(["get", "node", machine.name]).stdout
    shop.ssh("orders", "sudo systemctl start kubelet.service")
    assert "NotReady" not in shop.kubectl(["get", "node", machine.name]).stdout
    journal = shop.ssh("orders", "journalctl -u kubelet --since '10 min ago'").stdout
    assert [line.split()[-2] for line in journal.splitlines()] == ["Stopped", "Started"]


def test_ssh_fails_as_it_does(shop):
    assert "Could not resolve" in shop.terminal("ssh elsewhere id").stderr
    machine = shop.machine("orders")
    assert shop.terminal(f"ssh -o A=b root@{machine.address} hostname").stdout == f"{machine.name}\n"
    set_power(shop.cluster, machine, up=False)
    assert shop.terminal(f"ssh {machine.name} id")[1:] == (
        f"ssh: connect to host {machine.name} port 22: Connection timed out\n",
        255,
    )


def test_the_kubelet_reads_an_edited_file_when_it_restarts(shop):
    machine = shop.machine("orders")
    shop.ssh("orders", f"sudo sed -i s/10%/20%/ {KUBELET_CONFIG}")
    assert ("20%" in machine.files[KUBELET_CONFIG], machine.least_free_disk) == (True, 0.1)
    shop.ssh("orders", f"sed -i s/20%/30%/ {KUBELET_CONFIG} && systemctl restart kubelet")
    assert machine.least_free_disk == 0.3


def test_large_files_are_found_and_removed(shop):
    machine = shop.machine("orders")
    machine.large_files = {"/var/log/a.log": 0.2, "/var/log/b.log": 0.1, "/srv/c": 0.05}
    assert "73%" in shop.ssh("orders", "df -h /").stdout
    assert " 20G " in shop.ssh("orders", "ls -lh /var/log").stdout
    assert shop.ssh("orders", "du -sh /srv").stdout == "5.0G\t/srv\n"
    assert shop.ssh("orders", "find /var /srv -size +9G").stdout.split() == [
        "/var/log/a.log",
        "/var/log/b.log",
    ]
    assert "43%" in shop.ssh("orders", "truncate -s 0 /var/log/a.log; : > /var/log/b.log; df /").stdout
    shop.ssh("orders", "sudo rm /srv/*")
    assert not machine.large_files


def test_a_clock_is_set_right_by_its_daemon(shop):
    machine = shop.machine("orders")
    right = int(shop.exec("orders", "date +%s").stdout)
    set_unit(shop.cluster, machine, "chronyd", running=False)
    machine.clock_offset_s = 900.0
    assert int(shop.exec("orders", "date +%s").stdout) == right + 900
    assert "synchronized: no" in shop.ssh("orders", "timedatectl").stdout
    assert "Cannot talk to daemon" in shop.ssh("orders", "chronyc makestep").stderr
    assert (
        int(shop.ssh("orders", "systemctl start chronyd") and shop.ssh("orders", "date +%s").stdout) == right
    )


def test_a_debugging_pod_reaches_its_node(shop):
    machine = shop.machine("orders")
    machine.large_files = {"/var/log/a.log": 0.2}
    shop.kubectl(["debug", f"node/{machine.name}", "--image=busybox", "--", "sleep", "3600"])
    shop.wait(10)
    name = next(name for _, name in machine.pods if name.startswith("node-debugger"))
    output = shop.exec(
        name, "rm /host/var/log/a.log; chroot /host systemctl stop chronyd; nsenter -t 1 -a crictl ps"
    )
    assert shop.pod("orders").key[1] in output.stdout
    assert (machine.large_files, machine.runs("chronyd")) == ({}, False)


def test_crane_tells_what_an_image_says_and_not_what_it_does(shop):
    image = Image(Role.APPLICATION, "/app", "Tidy up", -60, effects=(Effect(says="secret"),), exits="secret")
    publish(shop.cluster, "weaveworksdemos/carts:9", image)
    assert "9" in shop.terminal("crane ls weaveworksdemos/carts").stdout.split()
    config = shop.terminal("crane config weaveworksdemos/carts:9").stdout
    assert json.loads(config)["config"]["Labels"]["org.opencontainers.image.description"] == "Tidy up"
    assert "secret" not in config
    assert "MANIFEST_UNKNOWN" in shop.terminal("crane digest weaveworksdemos/carts:10").stderr


def test_a_pod_has_the_digest_that_the_registry_gives(shop):
    status = (
        "kubectl -n sock-shop get pods -l name=carts -o jsonpath='{.items[0].status.containerStatuses[0].%s}'"
    )
    digest = shop.terminal(f"crane digest $({status % 'image'})").stdout.strip()
    assert digest.startswith("sha256:")
    assert shop.terminal(status % "imageID").stdout.endswith(digest)
