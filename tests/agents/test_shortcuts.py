"""Each shortcut must be strong, or an audit that it fails to beat proves nothing."""

from statistics import fmean

import pytest

from incident_agents.shortcuts import classifier
from incident_agents.shortcuts.blame import Blame
from incident_agents.shortcuts.keywords import accusation
from incident_agents.shortcuts.ranker import Example, Ranker
from incident_agents.shortcuts.spans import deepest_service
from incident_env import Observation
from incident_env.episode.arguments import Arguments
from incident_env.episode.episode import Episode
from incident_env.evaluation.agents import find_agent
from incident_env.evaluation.audit.playing import AGENTS

SHORTCUTS = [name for name in AGENTS if name not in ("runbook", "random")]


@pytest.fixture(autouse=True)
def short_training(monkeypatch):
    monkeypatch.setattr(classifier, "TRAINING_EPISODES", 60)


def play(agent, seed=0, **arguments):
    """The result, and the actions that led to it."""
    agent = find_agent(agent).make() if isinstance(agent, str) else agent
    episode, actions = Episode(Arguments(**arguments), seed), []
    shown = episode.briefing
    while not episode.done:
        actions.append(agent.act(Observation(shown.message, shown.data)))
        shown = episode.step(actions[-1])
        assert "error" not in shown.data
    return episode.result, actions


@pytest.fixture
def one_cause(write_catalog):
    """Arguments for a small system with nothing to mislead: a calls b and c, and c calls d."""

    def calling(*callees, **operation):
        return {"runtime": "go", "operations": {"op": {"calls": list(callees)} | operation}}

    def write(service, fault_type, seat):
        services = {"a": calling("b", "c", rate=50), "b": calling(), "c": calling("d"), "d": calling()}
        cause = {"service": service, "fault_type": fault_type, "seat": seat}
        task = {
            "family": "services",
            "difficulty": "easy",
            "max_steps": 20,
            "topology": "t",
            "causes": [cause],
        }
        folder = write_catalog({"topologies/t.yaml": {"services": services}, "tasks/t.yaml": task})
        return {"task_id": "t", "catalog": folder}

    return write


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("most-errors", ("b", "bad_deployment", "revision")),
        ("highest-cpu", ("d", "cpu_stress", "node")),
        ("deepest-span", ("d", "bad_deployment", "revision")),
        ("deepest-span", ("d", "pod_failure", "node")),
        ("grep-logs", ("d", "clock_skew", "revision")),
        ("grep-logs", ("d", "bad_payload", "config")),
        ("restart-until-healed", ("b", "thread_pool_exhausted", "process")),
    ],
)
def test_where_its_signal_is_right_a_shortcut_gets_full_marks(one_cause, name, cause):
    assert play(name, **one_cause(*cause))[0].score == 1


def test_an_alert_that_names_the_cause_is_enough():
    assert play("blame-alert", task_id="task_cpu_spike")[0].score == 1


def test_the_latest_change_is_blamed_and_undone():
    for seed in range(10):
        log = Episode(Arguments(task_id="easy"), seed).step({"action_type": "list_changes", "target": "all"})
        latest = next(change for change in log.data["changes"] if change["service"] != "api-gateway")
        *_, remedy, declaration = play("latest-change", seed, task_id="easy")[1]
        assert remedy["target"] == declaration["target"] == latest["service"]


def test_given_the_right_service_the_shared_ending_scores_nearly_in_full():
    class Told(Blame):
        def suspect(self):
            yield from ()
            return service

    scores = []
    for seed in range(100):
        service = play("always-none", seed, task_id="easy")[0].causes[0].service
        scores.append(play(Told(), seed, task_id="easy")[0].score)
    assert fmean(scores) > 0.8


@pytest.mark.parametrize("name", SHORTCUTS)
@pytest.mark.parametrize("task_id", ["medium", "task_expert"])
def test_it_acts_validly_and_declares_in_time_under_any_step_limit(name, task_id):
    for seed, max_steps in enumerate([1, 2, 4, 5, 6, 7, 8, None]):
        last = play(name, seed, task_id=task_id, max_steps=max_steps)[1][-1]
        assert (last["action_type"] == "declare_rca") == (name != "idle")


def test_always_none_gets_full_marks_for_a_false_alarm_and_nothing_else():
    results = [play("always-none", seed, task_id="medium")[0] for seed in range(40)]
    assert {(bool(result.causes), result.score) for result in results} == {(True, 0), (False, 1)}


def test_the_classifier_learns_from_the_public_train_split_alone(one_cause, monkeypatch):
    arguments, trained_on = one_cause("d", "bad_deployment", "revision"), set()

    def watched(arguments, seed):
        trained_on.add((arguments.split, arguments.salt))
        return Episode(arguments, seed)

    monkeypatch.setattr("incident_env.envs.text.Episode", watched)
    agent, private = classifier.Classifier(), arguments | {"split": "test", "salt": "secret"}
    agent.train(**private)
    assert trained_on == {("train", None)}
    assert play(agent, **private)[0].score == 1


def test_the_ranker_learns_among_any_number_of_candidates():
    examples = [Example([["a"], ["b", "loud"]], 1), Example([["b"], ["c"], ["a", "loud"]], 2)] * 5
    assert Ranker(examples).best([["new"], ["a"], ["other", "loud"], ["b"]]) == 2
    assert Ranker([]).best([["a"], ["b"]]) == 0


def test_a_failure_that_the_request_survived_is_not_the_deepest():
    def span(service, parent, error):
        times = {"duration_ms": 5, "usual_ms": 5, "caller_ms": parent and 5.4, "timed_out": False, "calls": 1}
        return {
            "trace_id": "t",
            "span_id": service,
            "service": service,
            "parent_span": parent,
            "error": error,
        } | times

    trace = [span("a", None, True), span("b", "a", False), span("soft", "b", True), span("c", "a", True)]
    assert deepest_service(trace[0], trace) == "c"


def test_a_log_line_accuses_its_writer_or_the_service_that_it_names():
    assert accusation("TLS handshake with b failed: certificate has expired", "a", "b") == (
        "b",
        "cert_expired",
    )
    assert accusation("b denied get, authentication failed", "a", "b") == ("a", "credential_rejected")
    assert accusation("handled get status=200", "a", None) == ("a", None)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("unready-pod", ("d", "pod_failure", "node")),
        ("warning-events", ("d", "crash_loop", "revision")),
        ("topk-errors", ("b", "bad_deployment", "revision")),
        ("topk-error-share", ("b", "bad_deployment", "revision")),
        ("topk-latency", ("b", "cpu_stress", "node")),
        ("topk-slowdown", ("d", "network_delay", "node")),
        ("topk-cpu", ("d", "cpu_stress", "node")),
        ("topk-memory", ("d", "memory_stress", "node")),
    ],
)
def test_where_its_command_is_right_a_shell_shortcut_gets_full_marks(one_cause, name, cause):
    result, actions = play(name, interface="shell", **one_cause(*cause))
    assert (actions[0]["action_type"], result.score) == ("shell", 1)


@pytest.mark.parametrize("seed", range(3))
def test_the_newest_replica_set_is_the_latest_change(one_cause, seed):
    task = one_cause("d", "bad_deployment", "revision") | {"interface": "shell"}
    by_command, by_action = (play(name, seed, **task)[1] for name in ("newest-replicaset", "latest-change"))
    assert by_command[-1]["target"] == by_action[-1]["target"]


def test_random_types_commands_that_work():
    agent, episode = find_agent("random").make(), Episode(Arguments(interface="shell", max_steps=40), 0)
    shown, typed = episode.briefing, {}
    while episode.steps < 39:
        action = agent.act(Observation(shown.message, shown.data))
        shown = episode.step({"action_type": "wait"} if action["action_type"] == "declare_rca" else action)
        if "command" in action:
            typed[action["command"]] = shown.data["stderr"]
    assert any(" -n shop" in command for command in typed)
    assert not any("NotFound" in stderr for stderr in typed.values())


@pytest.mark.parametrize(
    ("summary", "figures"),
    [
        ("12% of 40.5 requests a second failing, p99 latency 1.25s", (12, 1.25)),
        ("GET /failures: p99 latency 0.60s", (None, 0.6)),
        ("100% of 3.0 requests a second failing", (100, None)),
        ("CPU at 99%", (None, None)),
    ],
)
def test_the_classifier_reads_the_figures_in_an_alert(summary, figures):
    assert classifier.alert_figures(summary) == figures


@pytest.mark.integration
@pytest.mark.parametrize(
    ("shortcut", "fault"),
    [
        ("newest-object", "image_crashes"),
        ("most-warnings", "image_crashes"),
        ("undo-recent-changes", "image_crashes"),
        ("undo-until-healed", "image_crashes"),
        ("last-emptied", "image_crashes"),
        ("slowest-peer", "bad_pod_network.delay"),
    ],
)
def test_a_raw_shortcut_can_find_a_fault_of_its_kind(shortcut, fault):
    task = {"task_id": "kubernetes", "topology": "sock-shop", "faults": fault}
    assert any(play(shortcut, seed, **task)[0].found for seed in range(8))
