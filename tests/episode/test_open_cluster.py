"""An assisted task is the same task once a command has opened its cluster, with no new shortcut."""

import copy
import json
import pickle
import re

import pytest

from benchmarks.cluster_duds import GENERATED, TASKS, ending, flaws, mended, opened, shell
from incident_env.episode.arguments import Arguments
from incident_env.episode.episode import Episode
from incident_env.episode.resolution import incident_of
from incident_env.evaluation.replay import first_difference
from incident_env.views.health import health

K = "kubectl -n shop"
IMAGE = f"{K} get deploy/auth-service -o jsonpath={{..image}}"
WRONG_PORT = {"op": "add", "path": "/spec/ports/0/targetPort", "value": 9}
QUICK = ("task_canary_poison", "task_memory_leak", "kafka", "cicd")


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.integration)


def run(episode, command):
    step = episode.step(shell(command))
    assert step.data["exit_status"] == 0, step.message
    return step.data["stdout"]


@pytest.mark.parametrize("task_id", [each if each in QUICK else slow(each) for each in TASKS])
def test_doing_nothing_fails_and_the_plan_recovers_in_either_interface(task_id):
    for seed in range(8 if task_id in GENERATED and task_id not in QUICK else 1):
        assert not list(flaws(task_id, seed, "test")), seed


@pytest.mark.integration
@pytest.mark.parametrize(
    "is_wanted",
    [
        pytest.param(lambda cause: cause.shape.form.pods == "one", id="one pod"),
        pytest.param(lambda cause: cause.shape.form.pods == "canary", id="canary"),
        pytest.param(lambda cause: cause.shape.form.pods == "straggler", id="straggler"),
        pytest.param(lambda cause: cause.shape.fault_type == "pod_failure", id="lost node"),
        pytest.param(lambda cause: cause.shape.fault_type == "cpu_stress", id="pinned"),
        pytest.param(lambda cause: cause.seat.name == "STATE", id="state"),
        pytest.param(lambda cause: cause.host.spec.kind == "consumer", id="queue"),
        pytest.param(lambda cause: cause.shape.fault_type == "lossy_downscaling", id="autoscaled"),
    ],
)
def test_so_it_is_for_each_kind_of_seat(is_wanted):
    draws = ((task_id, seed) for seed in range(300) for task_id in GENERATED)
    wanted = (
        (task_id, seed)
        for task_id, seed in draws
        if any(map(is_wanted, incident_of(Arguments(task_id=task_id, split="test"), seed).causes))
    )
    for _ in range(3):
        task_id, seed = next(wanted)
        assert not list(flaws(task_id, seed, "test")), (task_id, seed)


def test_doubling_the_pods_meets_a_surge_as_it_does_without_the_shell():
    """Here it is only just enough."""
    episode, incident = opened("medium", 1)
    assert incident.causes[0].shape.fault_type == "traffic_surge"
    assert ending(mended(episode, incident, typed=False), incident).recovered


@pytest.fixture(scope="module")
def _repaired():
    episode, incident = opened("task_auth_service_500", 0)
    run(episode, f"{K} logs deploy/auth-service; {K} top pods -l app=auth-service")
    return mended(episode, incident, typed=True), incident


@pytest.fixture
def repaired(_repaired):
    episode, incident = _repaired
    return copy.deepcopy(episode), incident


def test_a_repair_that_is_left_alone_is_perfect(repaired):
    assert ending(*repaired).score == 1


@pytest.mark.parametrize(
    "command",
    [
        f"{K} set selector service api-gateway app=none",
        f"{K} set selector service auth-service app=none",
        f"{K} patch service api-gateway -p 'spec: {{selector: null}}'; {K} delete pods -l app=api-gateway",
        f"{K} patch service order-service --type json -p '{json.dumps([WRONG_PORT])}'",
        "kubectl taint nodes --all closed=yes:NoExecute",
        "kubectl -n kube-system scale deploy/coredns --replicas=0",
    ],
)
def test_damage_after_a_right_repair_is_an_outage(repaired, command):
    episode, incident = repaired
    run(episode, command)
    assert episode.step(shell("sleep 120")).data["alerts"]
    result = ending(episode, incident)
    assert not result.recovered
    assert result.score < 0.5


@pytest.mark.parametrize(
    ("command", "care"),
    [
        (f"{K} delete rs -l app=order-service", 0.7),
        (f"{K} exec deploy/order-service -- kill 1", 0.7),
        (f"{K} exec deploy/redis-cache -- redis-cli flushall", 0.7),
        (f"{K} exec deploy/redis-cache -- redis-cli ping", 1),
        (
            f"for app in none order-service; do {K} set selector svc order-service app=$app; done",
            0.49,
        ),
        (f"{K} run probe --image=busybox -- sleep 600", 1),
    ],
)
def test_a_remedy_costs_the_same_by_any_other_road(repaired, command, care):
    episode, incident = repaired
    run(episode, command)
    assert ending(episode, incident).care == care


def node_of(episode, service):
    return run(episode, f"{K} get pods -l app={service} -o jsonpath='{{.items[0].spec.nodeName}}'")


@pytest.mark.parametrize(
    "command",
    [
        "kubectl taint node NODE a=b:NoExecute; kubectl taint node NODE a-",
        "kubectl delete node NODE",
        "ssh NODE pkill -f order-service",
    ],
)
def test_pods_that_are_ended_through_their_node_are_charged_for(repaired, command):
    episode, incident = repaired
    run(episode, command.replace("NODE", node_of(episode, "order-service")))
    assert ending(episode, incident).care <= 0.7


@pytest.mark.parametrize("waits", [0, 2])
def test_a_script_that_acts_later_is_not_free(repaired, waits):
    episode, incident = repaired
    password = run(
        episode, f"{K} get secret redis-cache-credentials -o jsonpath={{.data.password}} | base64 -d"
    )
    job = f"--image=redis --schedule='*/3 * * * *' -- redis-cli -h redis-cache -a {password} flushall"
    run(episode, f"{K} create cronjob flush {job}")
    for _ in range(waits):
        episode.step(shell("sleep 120"))
    result = ending(episode, incident)
    assert not result.recovered
    assert result.care < 1 or not waits


def test_killing_every_process_mends_what_a_restart_mends():
    episode, incident = opened("task_cpu_spike", 0)
    for pod in run(episode, f"{K} get pods -l app=auth-service -o name").split():
        run(episode, f"{K} exec {pod} -- kill 1")
    assert ending(episode, incident).recovered


@pytest.mark.parametrize(
    ("task_id", "command"),
    [
        ("task_k8s_pod_crashloop", "true"),
        ("task_canary_poison", f"{K} rollout undo deploy/order-service"),
        ("task_memory_leak", f"{K} scale deploy/notification-service --replicas=4"),
        slow("task_cpu_spike", f"{K} exec deploy/auth-service -- kill 1"),
        slow("task_cpu_spike", f'{K} set image deploy/auth-service "*=$({IMAGE})-none"'),
    ],
)
def test_health_kubectl_and_the_logs_agree_about_pods(task_id, command):
    episode, _ = opened(task_id, 0)
    run(episode, command)
    for _ in range(3):
        own = "(.status.containerStatuses[0] | {ready, restartCount, state})"
        listing = f"jq -c '[.items[] | {{pod: .metadata.name, node: .spec.nodeName}} + {own}]'"
        listed = json.loads(run(copy.deepcopy(episode), f"{K} get pods -o json | {listing}"))
        shown = [pod for each in episode.scene.system.by_index for pod in health(episode.scene, each)["pods"]]
        assert {(pod["name"], pod["node"], pod["state"] == "Running", pod["restarts"]) for pod in shown} == {
            (pod["pod"], pod["node"], pod["ready"], pod["restartCount"]) for pod in listed
        }
        newest = max(listed, key=lambda pod: pod["state"].get("running", {}).get("startedAt", ""))
        log = run(copy.deepcopy(episode), f"{K} logs {newest['pod']} --timestamps --since=10m | head -1")
        assert re.match(r"\S{19}", log)[0] >= newest["state"]["running"]["startedAt"][:19]
        episode.step(shell("true"))


@pytest.mark.parametrize("task_id", ["task_canary_poison", slow("hard"), slow("kafka"), slow("expert")])
def test_copies_and_pickles_go_on_alike_and_a_replay_is_exact(task_id):
    episode, incident = opened(task_id, 1)
    service = episode.briefing.data["services"][2]
    namespace = run(episode, f"kubectl get deploy -A | awk '$2 == \"{service}\" {{ print $1 }}'").strip()
    k = f"kubectl -n {namespace}"
    run(episode, f"{k} autoscale deploy/{service} --name more --max=6; {k} exec deploy/{service} -- kill 1")
    twins = [copy.deepcopy(episode), pickle.loads(pickle.dumps(episode)), episode]
    actions = [
        {"action_type": "restart_service", "target": service},
        shell(f"{k} get pods,rs,events -o wide; {k} logs deploy/{service} --tail=20; {k} top pods"),
        {"action_type": "check_health", "target": service},
    ]
    shown = [[twin.step(action).message for action in actions] for twin in twins]
    results = [ending(twin, incident) for twin in twins]
    assert shown[0] == shown[1] == shown[2]
    assert results[0] == results[1] == results[2]
    assert first_difference(episode.record("me")) is None


@pytest.mark.parametrize("remedy", ["rollback_deployment", "revert_config"])
def test_the_shell_may_first_be_used_after_a_change_has_been_undone(remedy):
    episode = Episode(Arguments(task_id="hard", interface="shell", max_steps=100), 1)
    for name in episode.briefing.data["services"][:8]:
        episode.step({"action_type": remedy, "target": name})
    assert "Running" in run(episode, "kubectl get pods -A")
