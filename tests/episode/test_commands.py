"""A shell command as a step: what it counts as, and that it is as safe and repeatable as any other."""

import copy
import json
import pickle
import socket
import subprocess
import sys
from datetime import datetime

import gymnasium
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from incident_env import InputError
from incident_env.envs.spaces import PlainText
from incident_env.episode.actions import MAX_COMMAND_CHARS, read_action
from incident_env.episode.arguments import Arguments
from incident_env.episode.episode import Episode
from incident_env.episode.resolution import incident_of
from incident_env.episode.sandbox import Sandbox
from incident_env.evaluation.replay import first_difference
from incident_env.views.changes import changes

N = "-n NAMESPACE"
LOGS, TOP = f"kubectl logs deploy/auth-service {N}", f"kubectl top pods {N} | grep auth-service"
PODS, UNDO = f"kubectl get pods {N}", f"kubectl rollout undo deploy/auth-service {N}"
DECLARE = {"action_type": "declare_rca", "target": "auth-service"}


def shell(command):
    return {"action_type": "shell", "command": command}


def play(*steps, task_id="task_auth_service_500", **arguments):
    """A step is a command or an action. Gives the episode and its transitions."""
    episode = Episode(Arguments(task_id=task_id, interface="shell", **arguments), 0)
    namespace = episode._game.cluster.site.namespace
    actions = [
        shell(each.replace("NAMESPACE", namespace)) if isinstance(each, str) else each for each in steps
    ]
    return episode, [episode.step(action) for action in actions]


def care(*steps, **arguments):
    return play(*steps, DECLARE, **arguments)[0].result.care


def test_commands_earn_what_their_actions_do():
    episode, steps = play(TOP, LOGS, UNDO, DECLARE)
    assert [step.reward for step in steps[:3]] == [0.08, 0.10, 0.30]
    assert episode.result.score == 1
    assert steps[2].data.keys() == {"stdout", "stderr", "exit_status", "alerts"}
    assert "rolled back" in steps[2].message


def test_one_command_may_take_two_kinds_of_look():
    episode, steps = play(f"{TOP}; {LOGS}", UNDO, DECLARE)
    assert (steps[0].reward, episode.result.care, episode.steps) == (0.18, 1, 3)


def test_looks_at_many_services_are_one_kind():
    assert care(PODS, f"kubectl top pods {N}", UNDO) == 0.5
    assert care(PODS, LOGS, UNDO) == 1


@pytest.mark.parametrize(
    "unseen", [f"{PODS} | grep -v auth-service", f"{PODS} | wc -l", f"{PODS} >/dev/null", f"{TOP} >/dev/null"]
)
def test_what_was_not_shown_is_no_evidence(unseen):
    assert care(unseen, LOGS, UNDO) == 0.5


@pytest.mark.parametrize(
    ("logs", "expected"),
    [
        (f"{LOGS} | tail -1", 1),
        (f'x=$({LOGS}); echo "$x"', 1),
        (f"{LOGS} > f; sleep 1; cat f", 1),
        (f"{LOGS} > f", 0.5),
        (f"{LOGS} | wc -l", 0.5),
    ],
)
def test_a_look_counts_by_what_the_whole_command_shows(logs, expected):
    assert care(TOP, logs, UNDO) == expected


def test_files_last_for_the_episode_and_curl_uses_them():
    query = "curl -s -d @query -o answer $PROMETHEUS_URL/api/v1/query"
    times = "jq '.data.result[0]' answer; date +%s; sleep 1; date +%s"
    episode, _ = play("echo 'query=time()' > query", query)
    for each in (copy.deepcopy(episode), pickle.loads(pickle.dumps(episode)), episode):
        asked, now, later = map(float, each.step(shell(times)).data["stdout"].split())
        assert (now - asked, later - now) == (30, 120)


def test_looks_do_not_excuse_a_remedy_in_the_same_command():
    assert care(f"{TOP}; {LOGS}; {UNDO}") == 0.5


def test_only_the_same_command_is_a_repeat():
    _, steps = play(LOGS, f"{LOGS} --tail=3", LOGS, "sleep 5", LOGS)
    assert [step.reward for step in steps] == [0.10, 0, -0.08, 0, 0]


def test_an_edit_of_capacity_is_charged_once_and_each_service_is_charged():
    resources = f"kubectl set resources deploy/order-service {N} --limits=cpu=600m,memory=600Mi"
    assert care(TOP, LOGS, UNDO, resources) == 0.7
    assert care(TOP, LOGS, UNDO, f"kubectl autoscale deploy/auth-service {N} --min=2 --max=5") == 0.8
    assert care(TOP, LOGS, UNDO, f"kubectl rollout restart deploy order-service api-gateway {N}") == 0.49


def test_one_edit_that_tries_several_remedies_pays_for_each():
    patch = '{"spec": {"replicas": 5, "template": {"metadata": {"labels": {"a": "b"}}}}}'
    assert care(TOP, LOGS, UNDO, f"kubectl patch deploy auth-service {N} -p '{patch}'") == 0.64


def test_a_log_of_no_lines_is_no_evidence():
    assert care(TOP, f"{LOGS} --tail=0", UNDO) == 0.5


def test_a_command_reads_the_logs_of_four_services_at_most():
    three = f"kubectl logs -l 'app in (auth-service,order-service,api-gateway)' {N}"
    fourth, fifth = (f"kubectl logs deploy/{name} {N}" for name in ("redis-cache", "postgres-db"))
    _, steps = play(f"{three}; {fourth}; {LOGS}", f"{three}; {fourth}; {fifth}")
    assert [step.data["exit_status"] for step in steps] == [0, 1]
    assert "at most 4 services" in steps[1].data["stderr"]


def test_scaling_a_deleted_deployment_brings_it_back(task_on_shop):
    surge = task_on_shop("order-service", "traffic_surge", "demand")
    scale = {"action_type": "scale_service", "target": "order-service", "replicas": 2}
    pods = f"{PODS} | grep -c order-service"
    _, steps = play(f"kubectl delete deploy order-service {N}", pods, scale, pods, **surge)
    assert [step.data["stdout"] for step in steps[1::2]] == ["0\n", "2\n"]


def test_scaling_to_zero_and_back_gives_fresh_processes():
    down, up = (f"kubectl scale deploy/auth-service {N} --replicas={count}" for count in (0, 3))
    names = f"{PODS} -o name | grep auth-service"
    episode, steps = play(names, down, up, names, DECLARE, task_id="task_cpu_spike")
    before, after = (set(steps[place].message.split()) for place in (0, 3))
    assert (len(after), before & after, episode.result.recovered) == (3, set(), True)
    assert len({name.rpartition("-")[0] for name in before | after}) == 1  # of the same replica set


def test_more_cores_meet_demand_as_more_pods_do(task_on_shop):
    surge = task_on_shop("order-service", "traffic_surge", "demand")
    larger = f"kubectl set resources deploy/order-service {N} --limits=cpu=1,memory=600Mi"
    episode, steps = play(larger, {"action_type": "give_up"}, **surge)
    assert "updated" in steps[0].message
    assert (episode.result.care, episode.result.score) == (1, 0)


def test_larger_pods_leave_room_for_fewer(task_on_shop):
    surge = task_on_shop("order-service", "traffic_surge", "demand")
    scale = {"action_type": "scale_service", "target": "order-service", "replicas": 100}
    _, steps = play(f"kubectl set resources deploy/order-service {N} --limits=cpu=1", scale, **surge)
    assert (play(scale, **surge)[1][0].data["replicas"], steps[1].data["replicas"]) == (12, 6)


def test_a_later_call_sees_what_an_earlier_one_did_and_time_passes_for_each():
    replicas = f"kubectl get deploy auth-service {N} -o jsonpath='{{.spec.replicas}}'"
    episode, _ = play()
    began_s = episode._game.scene.now_s
    episode, steps = play(f"kubectl scale deploy/auth-service {N} --replicas=5; sleep 1; {replicas}", "true")
    assert steps[0].data["stdout"].endswith("scaled\n5")
    assert episode._game.scene.now_s - began_s == 60 + 120 + 30


def test_a_fifth_call_is_not_run():
    episode, steps = play("; ".join([LOGS] * 4 + [UNDO]), DECLARE)
    assert steps[0].data["exit_status"] == 2
    assert "4 times" in steps[0].data["stderr"]
    assert not episode.result.recovered


def test_the_last_step_may_be_a_command():
    episode, steps = play(LOGS, LOGS, max_steps=2)
    assert (steps[1].truncated, steps[1].reward, episode.result.score) == (True, -0.4, 0)


def test_the_judge_reads_what_a_command_amounted_to():
    wrong = f"kubectl rollout restart deploy/order-service {N}"
    episode, _ = play("nosuch", "echo", TOP, LOGS, wrong, UNDO, "sleep 60", PODS, DECLARE)
    assert [step.judge_feedback for step in episode.record("me").steps[:-1]] == [
        "Wasted a step on a command that failed.",
        "This command showed nothing of any service's state.",
        *["Gathered a new kind of evidence on a cause, by looking at auth-service."] * 2,
        "Disturbed order-service, which was not a cause.",
        "Cleared the cause in auth-service, on good evidence.",
        "Gave a remedy time.",
        "Checked on many services after a remedy.",
    ]


def test_copies_pickles_and_records_go_on_alike():
    episode, _ = play(f"kubectl set env deploy/order-service {N} Mode=\u201cOn\u201d", UNDO)
    twins = [episode, copy.deepcopy(episode), pickle.loads(pickle.dumps(episode))]
    shown = {
        twin.step(shell("kubectl get deploy order-service -A -o yaml; kubectl get rs -A")).message
        for twin in twins
    }
    assert len(shown) == 1
    episode.step(DECLARE)
    assert first_difference(episode.record("me")) is None


def test_a_sandbox_plays_commands_as_an_episode_does():
    episode, steps = play(UNDO, f"sleep 1; {PODS}")
    sandbox = Sandbox(incident_of(episode.arguments, 0).simulation)
    assert [sandbox.play(action).message for action in episode._actions] == [step.message for step in steps]


def test_a_command_keeps_its_case_lines_and_quotes():
    typed = {"Action_Type": " Shell", "COMMAND": "echo \u201cA\u201d\r\necho\tB\x1b\ud800 "}
    assert read_action(typed).as_dict() == shell("echo \u201cA\u201d\necho\tB")
    step = play(typed)[1][0]
    assert (step.data["stdout"], step.message) == ("\u201cA\u201d\nB\n", "\\u201cA\\u201d\nB")


@pytest.mark.parametrize("command", [None, " ", ["kubectl"], "#" * (MAX_COMMAND_CHARS + 1)])
def test_a_missing_or_long_command_is_refused(command):
    episode, steps = play(shell(command), DECLARE)
    assert "a command" in steps[0].data["error"]
    assert first_difference(episode.record("me")) is None


def test_only_the_shell_interface_has_one():
    episode = Episode(Arguments(), 0)
    assert "kubectl" not in episode.briefing.message
    assert "interface='shell'" in episode.step(shell("kubectl get pods")).data["error"]
    with pytest.raises(InputError, match="the array form has no shell"):
        gymnasium.make("IncidentResponseArray-v0", interface="shell")


@pytest.mark.integration
def test_a_json_episode_loads_none_of_the_tools():
    program = """import sys, gymnasium
env = gymnasium.make("incident_env:IncidentResponse-v0")
env.reset(seed=0), env.step({"action_type": "shell", "command": "true"})
tools = tuple(f"incident_env.{name}." for name in ("backends", "kube", "shell"))
print(*sorted(name for name in sys.modules if name.startswith(tools)))"""
    ran = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True)
    assert (
        ran.stdout == "incident_env.backends.registry incident_env.backends.web\n"
    )  # These hold only names.


def test_the_briefing_names_the_tools_and_not_the_conventions():
    episode, _ = play(task_id="medium", topology="sock-shop")
    assert episode.briefing.data["prometheus_url"] in episode.briefing.message
    assert "kubectl" in episode.briefing.message
    assert "sock-shop" not in episode.briefing.message


WORDS = [
    *("kubectl get pods -A", "kubectl", "describe", "logs", "deploy/auth-service", "rollout undo", "scale"),
    *("curl $PROMETHEUS_URL/api/v1/query?query=up", "grep", "sort", "cut", "head", "tail", "uniq", "wc"),
    *("sleep", "echo", "cat", "export", "A=", "-n", "-k", "-f", "-c", "-d", "-E", "-P", "-ow", "-A", "-o"),
    *("--", "-", "9" * 30, "0", "<<E\n", "\nE\n", "<<<", "2>&1", "&&", "||", "$A", "${", "$'", "[:"),
    *"|||;&<>()[]{}'\"\\$`#*^,\n1\u00b2",
]
commands = st.lists(st.sampled_from(WORDS) | st.text(max_size=3), max_size=14)


@settings(max_examples=150)
@given(commands, st.sampled_from(["", " ", " "]))
@example(["echo a | head -\u00b2 | cut -c 1-0 | sort -k 99999999999"], "")
def test_no_command_raises(words, gap):
    step = play(gap.join(words))[1][0]
    assert step.message in PlainText(100_000)
    assert "error" in step.data or type(step.data["exit_status"]) is int


def test_it_starts_no_process_and_opens_no_file_or_socket(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "notes").write_text("query=up")
    events, listening = [], []
    outward = ("open", "os.", "subprocess.", "socket.", "ctypes.", "shutil.", "urllib.")
    sys.addaudithook(lambda event, _: listening and event.startswith(outward) and events.append(event))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        own = f"http://127.0.0.1:{listener.getsockname()[1]}"
        typed = [
            f"{PODS} -o yaml | grep -i name | sort | uniq -c | head; {LOGS}; {UNDO}",
            f"curl {own}/api/v1/query?query=up -o out.json; curl -d @notes {own}/api/v1/query",
            f"curl file://{tmp_path}/notes; kubectl --server {own} get pods",
            "kubectl apply -f notes; kubectl --kubeconfig notes get pods; kubectl exec auth-service -- ls",
            "cat notes; grep a notes; echo a > notes; wc < notes; bash -c ls; ./notes",
        ]
        play(*typed)  # which imports and compiles all that they need
        listening.append(True)
        play(*typed)
        assert (tmp_path / "notes").read_text() == "query=up"
        listening.clear()
    assert events == ["open"]  # the test's own


def test_a_look_and_a_command_show_the_same_moment():
    looked, typed = (Episode(Arguments(task_id="task_memory_leak", interface="shell"), 0) for _ in range(2))
    paged = looked.briefing.data["time"]
    assert looked.step({"action_type": "read_logs", "target": "api-gateway"}).data["time"] == paged
    command = "curl -s $PROMETHEUS_URL/api/v1/query?query=time%28%29"
    (_, now_s) = json.loads(typed.step({"action_type": "shell", "command": command}).data["stdout"])["data"][
        "result"
    ]
    assert float(now_s) == datetime.fromisoformat(paged).timestamp()
    assert looked.scene.tick == typed.scene.tick


def test_a_rollouts_history_says_what_the_change_log_says():
    episode = Episode(Arguments(task_id="task_auth_service_500", interface="shell"), 0)
    latest = changes(episode.scene, episode.scene.system.components["auth-service"])["changes"][0]
    shown = episode.step(
        {"action_type": "shell", "command": "kubectl -n shop rollout history deploy/auth-service"}
    )
    assert shown.data["stdout"].rstrip().endswith(latest["summary"])
