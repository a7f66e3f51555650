"""Pods have their own fates, on nodes that several services share."""

from copy import deepcopy

import pytest

from incident_env.catalog.loader import open_catalog
from incident_env.catalog.mechanism import Form, Seat
from incident_env.episode.arguments import Arguments
from incident_env.episode.episode import Episode
from incident_env.kube.kubelet.usage import SYSTEM_USE
from incident_env.rules.ledger import Event
from tests.fixtures.desks import struck
from tests.fixtures.worlds import hurt_ticks

NOISY = {
    "kinds": ["service"],
    "seats": ["process"],
    "levers": {"cpu_work": 2},
    "peer": {"kinds": ["service"], "side": "neighbour", "levers": {"stall": 0.35, "cpu_burn": 0.4}},
}


def hurts_after(here, *lines):
    """Whether users are still hurt, on a copy, some minutes after these commands."""
    twin = deepcopy(here)
    for line in lines:
        twin.run(
            line
        )  # Pods on a lost node never finish terminating, so a command that waits for them fails.
    twin.let_pass(12)
    return hurt_ticks(twin.scene) > 0


def millicores(here, service):
    return {row[0]: int(row[1][:-1]) for row in here.rows(f"top pods -l name={service}")}


def service_of(pod):
    return pod.rsplit("-", 2)[0]


def workers(here):
    return [row[0] for row in here.rows("get nodes -l '!node-role.kubernetes.io/control-plane'")]


def on_node(here, node):
    return [pod for pod in here.pods().values() if pod.node == node]


@pytest.mark.parametrize("place", range(3))
def test_deleting_a_pod_replaces_that_pod_alone(socks, place):
    before = socks.pods()
    gone = sorted(socks.pods("front-end"))[place]
    socks(f"delete pod {gone}")
    after = socks.pods()
    (new,) = after.keys() - before.keys()
    assert before.keys() - after.keys() == {gone}
    assert (new[:-5], after[new].age) == (gone[:-5], "60s")
    assert all(after[name][5:] == pod[5:] for name, pod in before.items() if name != gone)
    assert [row[2] for row in socks.rows(f"get events --field-selector involvedObject.name={gone}")] == [
        "Killing"
    ]


def test_a_leak_in_every_pod_is_not_cured_by_deleting_one():
    def play(count):
        episode = Episode(Arguments(task_id="task_memory_leak", interface="shell"), 0)

        def shell(command):
            return episode.step({"action_type": "shell", "command": f"kubectl -n shop {command}"})

        shell("logs deploy/notification-service")
        pods = shell("top pods -l app=notification-service --no-headers").data["stdout"].split()[::3]
        rewards = [shell(f"delete pod {pod}").reward for pod in pods[:count]]
        episode.step({"action_type": "declare_rca", "target": "notification-service"})
        return rewards, episode.result

    (rewards, one), (all_rewards, both) = play(1), play(2)
    assert (rewards, one.recovered) == ([0], False)
    assert (all_rewards, both.recovered) == ([0, 0.3], True)
    assert one.score <= 0.5 < both.score == 1


@pytest.mark.parametrize(
    ("fault_type", "complaint", "cpu"),
    [
        ("cpu_spike", "without yielding", (3, 5)),
        ("thread_pool_exhausted", "blocked", (0, 0.2)),
        ("network_loss", "write response", (0.8, 1.2)),
    ],
)
def test_one_bad_pod_stands_out_and_only_its_deletion_helps(fault_type, complaint, cpu):
    (form,) = (each for each in open_catalog().mechanism(fault_type).forms if each.pods == "one")
    here = struck(form, "catalogue", form.seats[0])
    used = millicores(here, "catalogue")
    (bad,) = (pod for pod in used if complaint in here(f"logs {pod} --since=5m"))
    good = min(used.keys() - {bad})
    assert cpu[0] <= used[bad] / used[good] <= cpu[1]
    assert {pod.ready for pod in here.pods("catalogue").values()} == {"1/1"}
    assert hurts_after(here, f"delete pod {good}")
    assert not hurts_after(here, f"delete pod {bad}")


def test_nodes_are_shared(socks):
    nodes = workers(socks)
    assert {pod.node for pod in socks.pods().values()} == {*nodes}
    for node in nodes:
        pods = [pod.name for pod in on_node(socks, node)]
        assert len({*map(service_of, pods)}) > 1
        assert [row[0] for row in socks.rows(f"get pods --field-selector spec.nodeName={node}")] == pods
        described = socks(f"describe node {node}")
        assert [name for name in socks.pods() if name in described] == pods
    by_node, by_pod = (deepcopy(socks).rows(f"top {kind}") for kind in ("nodes", "pods -A"))
    assert sum(int(row[1][:-1]) - 1000 * SYSTEM_USE.cores for row in by_node) == pytest.approx(
        sum(int(row[2][:-1]) for row in by_pod), abs=len(by_pod)
    )


@pytest.mark.parametrize("place", range(4))
def test_a_cordon_keeps_new_pods_off_a_node_and_a_drain_empties_it(socks, place):
    node, before = workers(socks)[place], socks.pods()
    residents = {pod.name for pod in on_node(socks, node)}
    socks(f"cordon {node}")
    assert socks.pods().keys() == before.keys()
    rolled = deepcopy(socks)
    rolled("rollout restart deploy")
    rolled("scale deploy front-end carts --replicas 7")
    assert not on_node(rolled, node)
    socks(f"drain {node} --ignore-daemonsets")
    after = socks.pods()
    assert not on_node(socks, node)
    assert before.keys() - after.keys() == residents
    assert sorted(map(service_of, after)) == sorted(map(service_of, before))
    socks(f"uncordon {node}")
    assert not on_node(socks, node)
    socks("scale deploy front-end carts user --replicas 7")
    assert on_node(socks, node)


def test_a_pod_that_cannot_pull_its_image_stays_on_its_node_until_it_is_evicted(socks):
    def stuck():
        return {pod.name: pod.node for pod in socks.pods("carts").values() if pod.ready == "0/1"}

    socks("set image deploy/carts *=carts:latest")
    before = stuck()
    socks(f"delete pod {' '.join(socks.pods('carts').keys() - before)}")
    assert stuck() == before
    name, node = min(before.items())
    socks(f"drain {node} --ignore-daemonsets")
    assert not {name, node} & {*stuck(), *stuck().values()}


def test_with_every_node_cordoned_a_new_pod_has_nowhere_to_go(socks):
    socks("cordon -l kubernetes.io/os")
    socks("delete pods -l name=carts")
    assert {(pod.status, pod.node) for pod in socks.pods("carts").values()} == {("Pending", "<none>")}
    assert "FailedScheduling" in socks("get events")


@pytest.fixture
def lost():
    """All of catalogue is pinned to a node that is lost, and one pod of carts is there too."""
    here = struck("pod_failure", "catalogue", Seat.NODE, bystanders=["carts"])
    (node,) = (row[0] for row in here.rows("get nodes") if row[1] == "NotReady")
    return here, node


def test_a_lost_node_takes_the_pods_of_every_service_on_it(lost):
    here, node = lost
    down = [pod for pod in here.pods().values() if pod.ready == "0/1"]
    assert down == on_node(here, node)
    assert [service_of(pod.name) for pod in down] == ["carts", "catalogue", "catalogue"]
    assert [node, *4 * ["<unknown>"]] in here.rows("top nodes")
    for pod in down:
        output = here.run(f"logs {pod.name}")
        assert (output.status, output.stdout) == (1, "")
        assert f"dial tcp {node[3:].replace('-', '.')}:10250: i/o timeout" in output.stderr


@pytest.mark.parametrize("line", ["rollout restart deploy/catalogue", "delete pods -l name=catalogue", ""])
def test_a_restart_does_not_free_a_service_that_keeps_to_a_lost_node(lost, line):
    here, node = lost
    before = here.pods("catalogue")
    here.run(line) if line else here.act("restart_service", "catalogue")
    new = [pod for name, pod in here.pods("catalogue").items() if name not in before]
    assert {(pod.status, pod.node) for pod in new} == {("Pending", node)}
    assert hurts_after(here)
    assert not hurts_after(here, f"cordon {node}", "rollout restart deploy/catalogue")


def test_draining_a_lost_node_brings_all_its_pods_back(lost):
    here, node = lost
    assert hurts_after(here, f"cordon {node}")
    assert not hurts_after(here, f"drain {node} --ignore-daemonsets")
    here.run(f"drain {node} --ignore-daemonsets")
    assert dict(here.step.gist.remedies)["carts"] == Event.RELIEF
    assert {pod.ready for pod in here.pods().values() if pod.node != node} == {"1/1"}
    assert {pod.status for pod in on_node(here, node)} == {"Terminating"}


def test_a_bad_node_slows_the_pods_on_it_and_no_others():
    here = struck("cpu_stress", "catalogue", Seat.NODE, bystanders=["carts"])
    (node,) = {pod.node for pod in here.pods("catalogue").values()}
    used = millicores(here, "carts")
    away, beside = sorted(here.pods("carts").values(), key=lambda pod: pod.node == node)
    assert (beside.node, away.node != node) == (node, True)
    assert used[beside.name] > 2 * used[away.name]
    assert hurts_after(here, "rollout restart deploy/catalogue")
    here(f"drain {node} --ignore-daemonsets")
    assert not hurts_after(here)
    assert max(millicores(here, "carts").values()) < 1.5 * used[away.name]


def test_a_noisy_neighbour_hurts_a_service_that_it_never_calls():
    here = struck(Form.model_validate(NOISY), "shipping", Seat.PROCESS, peer="catalogue")
    (node,) = {pod.node for pod in here.pods("catalogue").values()}
    residents = {pod.name for pod in on_node(here, node)}
    busiest = next(row[0] for row in here.rows("top pods --sort-by cpu") if row[0] in residents)
    assert service_of(busiest) == "shipping"
    assert hurts_after(here, "rollout restart deploy/catalogue")
    assert not hurts_after(here, f"delete pod {busiest}")
    assert not hurts_after(here, f"cordon {node}", "rollout restart deploy/catalogue")
